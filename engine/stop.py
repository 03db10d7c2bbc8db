"""A request that a run stop. The run still cleans up and writes its reports."""

import signal
import time
from collections.abc import Generator
from contextlib import contextmanager

from .outcome import Outcome
from .vocabulary import RunStatus

_ECHO_SECONDS = 1.0
"""A signal this soon after the first is the same one, passed on by make or a wrapper."""


class Stop:
    def __init__(self) -> None:
        self.status: RunStatus | None = None
        self.abandon_cleanup = False
        self._requested_at = 0.0

    def request(self, status: RunStatus = RunStatus.INTERRUPTED) -> None:
        """Safe in a signal handler. A second Ctrl-C leaves the cleanup to `seatrial clean`."""
        if self.status is None:
            self.status, self._requested_at = status, time.monotonic()
        elif status is RunStatus.INTERRUPTED:
            self.abandon_cleanup |= time.monotonic() - self._requested_at > _ECHO_SECONDS

    def outcome(self) -> Outcome | None:
        """What becomes of a step that has not finished, if the run is to stop."""
        if self.status is None:
            return None
        return Outcome.not_executed(self.status, f"the run was {self.status}")

    def cleanup_outcome(self) -> Outcome | None:
        left = Outcome.not_executed("interrupted", "abandoned; `seatrial clean` finishes it")
        return left if self.abandon_cleanup else None

    @contextmanager
    def on_signals(self) -> Generator[None]:
        def handle(number: int, _frame: object) -> None:
            self.request(RunStatus.INTERRUPTED if number == signal.SIGINT else RunStatus.TERMINATED)

        numbers = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # nohup means what it says
            numbers.append(signal.SIGHUP)
        before = {number: signal.signal(number, handle) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
