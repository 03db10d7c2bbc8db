"""Another machine's process table, read with one command."""

import re

from ..errors import TransportError
from ..models import MARK_VARIABLE, Process
from ..processes import PS_COLUMNS, parse_ps, parse_stat
from .limit_marks import KnownMarks

_SEPARATOR = "--seatrial-processes--"

LIST = f"""
PATH=$PATH:/usr/bin:/bin
next() {{ printf '\\n%s\\n' "$1"; }}
separator={_SEPARATOR}$$; next "$separator"
if cd /proc 2>/dev/null && [ -e self/stat ]; then
  grep -as '' /dev/null [0-9]*/stat; next "$separator"
  grep -aso '{MARK_VARIABLE}=[[:graph:]]*' /dev/null [0-9]*/environ; next "$separator"
  grep -as '^Max file locks  *[0-9]' /dev/null [0-9]*/limits; next "$separator"
  head -c 4000000 /dev/null [0-9]*/cmdline 2>/dev/null
else
  ps axww {" ".join(PS_COLUMNS)} || exit; next "$separator"
  ps axwwe {" ".join(PS_COLUMNS)} || exit
fi
next "$separator"
"""


def parse_listing(listing: str, known: KnownMarks) -> list[Process]:
    """Parse the output of `LIST`, leaving out the processes that made it."""
    separator, _, rest = listing.lstrip("\n").partition("\n")
    *parts, _ = rest.split(f"\n{separator}\n")
    found = _from_proc(known, *parts) if len(parts) == 4 else parse_ps(*parts)
    own = {p.leader for p in found if p.pid == int(separator.removeprefix(_SEPARATOR))}
    if not own:  # an empty list must not look like a clean machine
        raise TransportError("cannot list processes: the listing is incomplete")
    return [process for process in found if process.leader not in own]


def _from_proc(
    known: KnownMarks, stats: str, environments: str, limits: str, command_lines: str
) -> list[Process]:
    marks = dict(re.findall(rf"(?m)^(\d+)/environ:{MARK_VARIABLE}=(.*)", environments))
    for pid, limit in re.findall(r"(?m)^(\d+)/limits:Max file locks +(\d+)", limits):
        if not marks.get(pid, "").startswith(mark := known.find(int(limit))):
            marks[pid] = mark
    pieces = re.split(r"\n==> (\d+)/cmdline <==\n", command_lines)
    arguments = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    # A line break in a program's name puts its status on two lines, and the last has the fields.
    rows = dict(re.findall(r"(?m)^(\d+)/stat:(.*)", stats))
    return [
        process
        for pid, stat in rows.items()
        if (process := parse_stat(int(pid), stat, arguments.get(pid, ""), marks.get(pid, "")))
    ]
