"""`breakpoint()` and `--pdb` in a worker, whose own standard streams lead nowhere."""

import os
import sys
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock
from types import FrameType, TracebackType
from typing import TYPE_CHECKING, Any, Self

from ...clients.targets import clock

if TYPE_CHECKING:
    from pdb import Pdb

_SUPERVISOR_LAG = 0.2
"""Seconds in which the supervisor prints the lines that come before the prompt."""
_one_at_a_time = Lock()


@dataclass(frozen=True)
class Debugger:
    """Copies of the user's stdin and stderr, on which a worker can run pdb."""

    stdin: int
    stderr: int
    on_failure: bool
    """Whether it also opens at each failure."""

    @classmethod
    def on_own_streams(cls, *, on_failure: bool) -> Self:
        """Call before the run diverts this process's streams."""
        copies = os.dup(0), os.dup(2)
        for descriptor in copies:
            os.set_inheritable(descriptor, True)  # for a worker that is not forked
        return cls(*copies, on_failure)

    def stop_at(self, frame: FrameType, announce: Callable[[bool], None]) -> None:
        """Open at this frame's next line. `announce` is told when the prompt opens or closes."""
        self._pdb(announce).set_trace(frame)

    def examine(self, trace: TracebackType, title: str, announce: Callable[[bool], None]) -> None:
        """Open on the frames of a failure."""
        pdb = self._pdb(announce, title)
        pdb.reset()
        pdb.interaction(None, trace)

    def _pdb(self, announce: Callable[[bool], None], title: str = "") -> "Pdb":
        from pdb import Pdb

        class Pausing(Pdb):
            def interaction(self, *arguments: Any, **options: Any) -> None:
                with _paused(announce):
                    if title:
                        self.message(title)
                    super().interaction(*arguments, **options)

        # Unbuffered, so that one prompt does not read ahead what is meant for the next.
        stdin = _Lines(self.stdin)
        stdout = open(self.stderr, "w", buffering=1, closefd=False)  # noqa: SIM115
        return Pausing(stdin=stdin, stdout=stdout, nosigint=True, readrc=False)  # pyright: ignore[reportArgumentType]


class _Lines:
    def __init__(self, descriptor: int) -> None:
        self._file = open(descriptor, "rb", buffering=0, closefd=False)  # noqa: SIM115

    def readline(self) -> str:
        return self._file.readline().decode(sys.getfilesystemencoding(), errors="replace")


@contextmanager
def _paused(announce: Callable[[bool], None]) -> Generator[None]:
    """No deadline passes while a person thinks."""
    with _one_at_a_time, clock.stopped():
        announce(True)
        time.sleep(_SUPERVISOR_LAG)
        try:
            yield
        finally:
            announce(False)
