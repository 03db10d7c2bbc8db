"""Keeps hold of every process that a run starts, however it detaches."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

from ...clients.targets import Process
from ...clients.targets.processes import list_processes, stop_processes

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36

workers_alive: set[int] = set()
"""The children whose exit status a `Worker` is still to collect."""


class Descendants:
    """The processes that descend from this one, apart from its children of before this moment.

    On Linux this process becomes a child subreaper, so an orphan becomes its child whatever its
    session, environment or title. That is the supervisor's job and not a worker's: a worker could
    not reap orphans without also taking the exit status of a pack's own `subprocess` call.
    """

    def __init__(self) -> None:
        _prctl(_PR_SET_CHILD_SUBREAPER, 1)
        self._inherited = {process.pid for process in _children()}

    def reap(self) -> None:
        """Collect orphans that have exited. To a product, a zombie looks like a live daemon."""
        if sys.platform == "linux":
            with suppress(ChildProcessError):
                while (child := _exited_child()) and child.si_pid not in workers_alive:
                    os.waitpid(child.si_pid, 0)

    def stop(self, is_kept: Callable[[Process], bool] = lambda _: False) -> list[Process]:
        """End them, and return those that survive."""
        own = os.getpid()

        def is_ours(process: Process) -> bool:
            is_new_child = process.parent == own and process.pid not in self._inherited
            return is_new_child and not is_kept(process)

        survivors = stop_processes(is_ours) if _children() else []
        self.reap()
        return survivors


def die_with_parent(parent: int) -> None:
    """On Linux, have the kernel kill this process with its parent, even if it is stuck in C."""
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


def _children() -> list[Process]:
    if sys.platform == "linux":
        try:
            _exited_child()
        except ChildProcessError:
            return []  # the usual case, which needs no look at the process table
    return [process for process in list_processes() if process.parent == os.getpid()]


def _exited_child() -> "os.waitid_result | None":
    return os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))
