"""A request that a run stop, and the signal settings that a run needs."""

import os
import signal
import time
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..enums import RunStatus
from ..outcome import Outcome

_ECHO_SECONDS = 1.0
"""A signal this soon after the first is the same one, passed on by make or a wrapper."""
_JOB_CONTROL = {signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU}


@dataclass
class Cancellation:
    """Whether the run has been asked to stop. It still cleans up and writes its reports."""

    status: RunStatus | None = None
    abandon_cleanup: bool = False
    _requested_at: float = field(default=0.0, compare=False)

    def request(self, status: RunStatus = RunStatus.INTERRUPTED) -> None:
        """Safe in a signal handler. A second Ctrl-C leaves the cleanup to `seatrial clean`."""
        if self.status is None:
            self.status, self._requested_at = status, time.monotonic()
        elif status is RunStatus.INTERRUPTED:
            self.abandon_cleanup |= time.monotonic() - self._requested_at > _ECHO_SECONDS

    def join(self, other: "Cancellation") -> None:
        """Take over what another process of the run has been asked."""
        if other.status and not self.status:
            self.request(other.status)
        self.abandon_cleanup |= other.abandon_cleanup

    def outcome(self) -> Outcome | None:
        """What becomes of a step that has not finished, if the run is to stop."""
        if self.status is None:
            return None
        return Outcome.not_executed(self.status, f"the run was {self.status}")

    def cleanup_outcome(self) -> Outcome | None:
        """What becomes of a cleanup that has not finished, after a second Ctrl-C."""
        left = Outcome.not_executed("interrupted", "abandoned; `seatrial clean` finishes it")
        return left if self.abandon_cleanup else None

    @contextmanager
    def on_signals(self) -> Generator[None]:
        """While this lasts, SIGINT, SIGTERM and SIGHUP request the stop."""
        owner = os.getpid()

        def handle(number: int, _frame: object) -> None:
            if os.getpid() != owner:  # a process that a pack has forked
                signal.signal(number, signal.SIG_DFL)
                signal.raise_signal(number)
            self.request(RunStatus.INTERRUPTED if number == signal.SIGINT else RunStatus.TERMINATED)

        numbers = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) not in (signal.SIG_IGN, _ignore):  # as under nohup
            numbers.append(signal.SIGHUP)
        before = {number: signal.signal(number, handle) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


def reset_signals() -> None:
    """Keep inherited signal settings from reaching the commands that this process starts.

    With SIGCHLD ignored, every command would seem to exit 0. Other ignored or blocked signals
    would be inherited by the product, which then could not stop its own processes.
    """
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number in signal.valid_signals() - {signal.SIGPIPE, signal.SIGXFSZ} - _JOB_CONTROL:
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, _ignore)


def _ignore(_number: int, _frame: object) -> None:
    """Unlike SIG_IGN, a handler is not inherited by a command."""
