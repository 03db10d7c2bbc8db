"""Lists and stops this machine's processes. Remote targets reuse the parsing and the stopping."""

import math
import os
import re
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from . import clock
from .errors import TransportError
from .models import MARK_VARIABLE, Process

GRACE_SECONDS = 2.0
"""How long a process gets to exit after each of SIGTERM and SIGKILL."""

PS_COLUMNS = ("-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "stat=", "-o", "command=")

_PS_ROW = re.compile(r"(?m)^ *(\d+) +(\d+) +(\d+) +(\S+) *(.*)")
_STAT = re.compile(r" (\w) (\d+) -?\d+ (-?\d+) ")
_PROC = Path("/proc")
_MARK = re.compile(rf"(?:^|[\0 ]){MARK_VARIABLE}=([^\0 ]*)")
_RLIMIT_LOCKS = 10
"""A limit that Linux has not enforced since 2.4, and that every descendant inherits."""
_LIMIT_PREFIX = 0x5EA7

_sessions: dict[int, str] = {}
"""The mark of each command that has exited while processes of its session went on."""


@contextmanager
def mark_descendants(token: str) -> Generator[None]:
    """On Linux, mark every process started in this block with `token`, of ten hex digits.

    The mark is a resource limit. Unlike a variable, it survives `env -i` and a new process title.
    """
    if sys.platform != "linux":
        yield
        return
    before = resource.getrlimit(_RLIMIT_LOCKS)
    with suppress(ValueError):  # the hard limit is lower
        resource.setrlimit(_RLIMIT_LOCKS, (int(f"{_LIMIT_PREFIX:x}{token}", 16), before[1]))
    try:
        yield
    finally:
        resource.setrlimit(_RLIMIT_LOCKS, before)


def remember_session(leader: int, mark: str) -> None:
    """Note the mark of a finished command's children, since macOS may hide their environment."""
    if _group_exists(leader):
        _sessions[leader] = mark


def list_processes() -> list[Process]:
    """Live processes, without this one and its ancestors."""
    found = {p.pid: p for p in (_from_proc() if (_PROC / "self/stat").exists() else _from_ps())}
    leaders = {process.leader for process in found.values()}
    for leader in list(_sessions):
        if leader in found or (leader not in leaders and not _group_exists(leader)):
            _sessions.pop(leader, None)  # its number is free, or already another process's
    pid = os.getpid()
    while pid in found:
        pid = found.pop(pid).parent
    return [p if p.mark else replace(p, mark=_hidden_mark(p)) for p in found.values()]


def _group_exists(leader: int) -> bool:
    try:
        os.killpg(leader, 0)
    except OSError:
        return False
    return True


def _hidden_mark(process: Process) -> str:
    if mark := _sessions.get(process.leader):
        return mark
    if sys.platform == "linux":
        with suppress(OSError):  # it is another user's, or has ended
            prefix, token = divmod(resource.prlimit(process.pid, _RLIMIT_LOCKS)[0], 16**10)
            return f"{token:010x}." if prefix == _LIMIT_PREFIX else ""
    return ""


def _kill(pids: Iterable[int], number: signal.Signals) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def stop_processes(
    is_ours: Callable[[Process], bool],
    read_table: Callable[[], list[Process]] = list_processes,
    kill: Callable[[Iterable[int], signal.Signals], None] = _kill,
) -> list[Process]:
    """End the matching processes and their descendants, and return those that survive."""
    known: set[int] = set()

    def remaining() -> list[Process]:
        # Read afresh each round: a dying process may fork, and an orphan loses its parent.
        table = read_table()
        known.intersection_update(process.pid for process in table)
        known.update(process.pid for process in table if is_ours(process))
        while children := {p.pid for p in table if p.parent in known} - known:
            known.update(children)
        return [process for process in table if process.pid in known]

    for number in (signal.SIGTERM, signal.SIGKILL):
        signalled: set[int] = set()
        deadline = math.inf  # a slow listing must not use up the time before any signal is sent
        while (alive := remaining()) and clock.now() < deadline:
            if pids := known - signalled:
                kill(pids, number)
            deadline = min(deadline, clock.now() + GRACE_SECONDS)
            signalled |= known
            time.sleep(0.01)
        if not alive:
            return []
    return remaining()


def has_mark(mark: str) -> Callable[[Process], bool]:
    """A test for the processes whose mark starts with `mark`."""
    if not mark:
        raise ValueError("an empty mark would match every process")
    return lambda process: process.mark.startswith(mark)


def parse_stat(pid: int, stat: str, command_line: str, mark: str) -> Process | None:
    """Parse a process's files in /proc. None if it has ended."""
    fields = _STAT.match(stat.rpartition(")")[2])
    if fields is None or fields[1] == "Z":
        return None
    arguments = command_line.replace("\0", " ").strip()
    return Process(pid, int(fields[2]), arguments, mark, leader=int(fields[3]))


def parse_ps(plain: str, with_environments: str) -> list[Process]:
    """Parse two listings of `PS_COLUMNS`, the second with each process's environment."""
    marks = {row[0]: _mark_in(row[4]) for row in _PS_ROW.findall(with_environments)}
    return [
        Process(int(pid), int(parent), arguments, marks.get(pid, ""), leader=int(group))
        for pid, parent, group, state, arguments in _PS_ROW.findall(plain)
        if not state.startswith("Z")
    ]


def _mark_in(environment: str) -> str:
    found = MARK_VARIABLE in environment and _MARK.search(environment)
    return found[1] if found else ""


def _from_proc() -> Iterable[Process]:
    def read(pid: str, name: str) -> str:
        try:
            with open(f"{_PROC}/{pid}/{name}", "rb", buffering=0) as file:  # noqa: PTH123 (slow)
                return file.read().decode(errors="replace")
        except OSError:
            return ""  # it is another user's, or has just ended

    for pid in filter(str.isdigit, os.listdir(_PROC)):  # noqa: PTH208
        mark = _mark_in(read(pid, "environ"))
        if process := parse_stat(int(pid), read(pid, "stat"), read(pid, "cmdline"), mark):
            yield process


def _from_ps() -> Iterable[Process]:
    return parse_ps(_ps("axww"), _ps("axwwe"))


def _ps(options: str) -> str:
    argv = ["ps", options, *PS_COLUMNS]
    try:
        listing = subprocess.run(argv, capture_output=True, check=True, timeout=30).stdout
    except (OSError, subprocess.SubprocessError) as error:
        raise TransportError(f"cannot list processes: {error}") from error
    return listing.decode(errors="replace")
