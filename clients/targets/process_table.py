"""Finds and ends processes: on this machine, unless told how to reach another."""

import math
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from .errors import TransportError
from .messages import MARK_VARIABLE, Process

GRACE_SECONDS = 2.0
"""How long a process has to heed each of SIGTERM and SIGKILL."""

PS_COLUMNS = ("-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "stat=", "-o", "command=")

_PS_ROW = re.compile(r"(?m)^ *(\d+) +(\d+) +(\d+) +(\S+) *(.*)")
_STAT = re.compile(r" (\w) (\d+) -?\d+ (-?\d+) ")
_PROC = Path("/proc")
_MARK = re.compile(rf"(?:^|[\0 ]){MARK_VARIABLE}=([^\0 ]*)")


def list_processes() -> list[Process]:
    """Live processes, without this one and its ancestors."""
    found = {p.pid: p for p in (_from_proc() if (_PROC / "self/stat").exists() else _from_ps())}
    pid = os.getpid()
    while pid in found:
        pid = found.pop(pid).parent
    return list(found.values())


def _send(pids: Iterable[int], number: signal.Signals) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def stop_processes(
    is_ours: Callable[[Process], bool],
    look: Callable[[], list[Process]] = list_processes,
    send: Callable[[Iterable[int], signal.Signals], None] = _send,
) -> list[Process]:
    """End the matching processes and their descendants, and return those that survive."""
    known: set[int] = set()

    def remaining() -> list[Process]:
        # Read afresh each round: a dying process may fork, and an orphan loses its parent.
        table = look()
        known.intersection_update(process.pid for process in table)
        known.update(process.pid for process in table if is_ours(process))
        while children := {p.pid for p in table if p.parent in known} - known:
            known.update(children)
        return [process for process in table if process.pid in known]

    for number in (signal.SIGTERM, signal.SIGKILL):
        signalled: set[int] = set()
        give_up = math.inf  # a slow listing must not use up the time before any signal is sent
        while (alive := remaining()) and time.monotonic() < give_up:
            if pids := known - signalled:
                send(pids, number)
            give_up = min(give_up, time.monotonic() + GRACE_SECONDS)
            signalled |= known
            time.sleep(0.01)
        if not alive:
            return []
    return remaining()


def parse_stat(pid: int, stat: str, command_line: str, mark: str) -> Process | None:
    """From a process's files in /proc. None if it has ended."""
    fields = _STAT.match(stat.rpartition(")")[2])
    if fields is None or fields[1] == "Z":
        return None
    arguments = command_line.replace("\0", " ").strip()
    return Process(pid, int(fields[2]), arguments, mark, leader=int(fields[3]))


def parse_ps(plain: str, with_environments: str) -> list[Process]:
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
            return ""  # it is another user's, or ended while we looked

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
