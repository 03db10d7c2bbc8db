"""Finds and ends processes on this machine."""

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

_PROC = Path("/proc")
_MARK = re.compile(rf"(?:^|[\0 ]){MARK_VARIABLE}=([^\0 ]*)")


def list_processes() -> list[Process]:
    """Live processes, without this one and its ancestors."""
    found = {p.pid: p for p in (_from_proc() if (_PROC / "self/stat").exists() else _from_ps())}
    pid = os.getpid()
    while pid in found:
        pid = found.pop(pid).parent
    return list(found.values())


def stop_processes(is_ours: Callable[[Process], bool]) -> list[Process]:
    """End the matching processes and their descendants, and return those that survive."""
    known: set[int] = set()

    def remaining() -> list[Process]:
        # Read afresh each round: a dying process may fork, and an orphan loses its parent.
        table = list_processes()
        known.intersection_update(process.pid for process in table)
        known.update(process.pid for process in table if is_ours(process))
        while children := {p.pid for p in table if p.parent in known} - known:
            known.update(children)
        return [process for process in table if process.pid in known]

    for number in (signal.SIGTERM, signal.SIGKILL):
        signalled: set[int] = set()
        give_up = time.monotonic() + GRACE_SECONDS
        while (alive := remaining()) and time.monotonic() < give_up:
            for pid in known - signalled:
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, number)
            signalled |= known
            time.sleep(0.01)
        if not alive:
            return []
    return remaining()


def _mark_in(environment: str) -> str:
    found = _MARK.search(environment)
    return found[1] if found else ""


def _from_proc() -> Iterable[Process]:
    for folder in _PROC.iterdir():
        if not folder.name.isdigit():
            continue
        try:
            state, parent = (folder / "stat").read_bytes().rpartition(b")")[2].split()[:2]
            arguments = (folder / "cmdline").read_bytes()
        except (OSError, ValueError):
            continue  # it ended while we looked
        if state == b"Z":
            continue
        environment = b""
        with suppress(OSError):  # another user's
            environment = (folder / "environ").read_bytes()
        yield Process(
            pid=int(folder.name),
            parent=int(parent),
            arguments=arguments.replace(b"\0", b" ").decode(errors="replace").strip(),
            mark=_mark_in(environment.decode(errors="replace")),
        )


def _from_ps() -> Iterable[Process]:
    with_environment = {pid: rest for pid, _, rest in _ps("axwwe")}
    for pid, parent, arguments in _ps("axww"):
        yield Process(pid, parent, arguments, _mark_in(with_environment.get(pid, "")))


def _ps(options: str) -> Iterable[tuple[int, int, str]]:
    argv = ["ps", options, "-o", "pid=", "-o", "ppid=", "-o", "stat=", "-o", "command="]
    try:
        listing = subprocess.run(argv, capture_output=True, check=True, timeout=30).stdout
    except (OSError, subprocess.SubprocessError) as error:
        raise TransportError(f"cannot list processes: {error}") from error
    for line in listing.decode(errors="replace").splitlines():
        if (row := re.fullmatch(r"\s*(\d+)\s+(\d+)\s+(\S+)\s*(.*)", line)) and row[3][0] != "Z":
            yield int(row[1]), int(row[2]), row[4]
