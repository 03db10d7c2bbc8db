"""What one running step has established, and whether it may still act."""

from collections.abc import Generator
from contextlib import contextmanager
from threading import Condition, Event
from typing import NoReturn

from ..clients.targets import Cancelled, Effect
from .deadline import Deadline
from .evidence import Evidence
from .expectations import Expectation, is_cut
from .outcome import Ended, Outcome
from .retry import RetryLog
from .steps import Step
from .vocabulary import Cause, Json, Kind, Verdict

_PATIENCE = 10
"""How long a step's commands are given to die once it has lost its access."""


class Tally:
    def __init__(self, step: Step, number: int, deadline: Deadline, evidence: Evidence) -> None:
        self.step = step
        self.number = number
        self.deadline = deadline
        self.evidence = evidence
        self.revoked = Event()
        self.outcome: Outcome | None = None
        self.expectations = 0
        self.unmatched: set[Expectation] = set()
        self.retries: list[Json] = []
        self.unconcluded: list[RetryLog] = []
        self.cited: list[str] = []
        self.in_cut_output: set[str] = set()
        """The secrets that were in an output which was too long to keep."""
        self.allowed = _allowed(step)
        self._calls = 0
        self._changed = Condition()

    def count(self, expectation: Expectation) -> None:
        self.require_access()
        self.unmatched.discard(expectation)
        self.expectations += 1

    def settle(self, outcome: Outcome) -> None:
        """The first outcome stands even if the step carries on, except that a failure wins."""
        with self._changed:
            before = self.outcome
            if before is None or (outcome.verdict is Verdict.FAIL is not before.verdict):
                self.outcome = outcome

    def end(self, outcome: Outcome) -> NoReturn:
        self.require_access()
        self.settle(outcome)
        raise Ended

    def misuse(self, message: str) -> NoReturn:
        self.end(Outcome.failed(Cause.HARNESS, message))

    def require_whole(self, dump: object) -> None:
        if is_cut(dump):
            self.misuse("the output was too long to keep, so nothing can be called absent from it")

    def require_access(self) -> None:
        if self.revoked.is_set():
            raise Cancelled

    def permit(self, effect: Effect, what: str) -> None:
        self.require_access()
        if effect <= self.allowed:
            return
        if effect is Effect.PROVISION:
            self.misuse(f"{what} installs or onboards, which only an action may do")
        self.misuse(f"{what} may change the target, but was called where only reading is allowed")

    @contextmanager
    def only_reading(self) -> Generator[None]:
        before, self.allowed = self.allowed, Effect.OBSERVE
        try:
            yield
        finally:
            self.allowed = before

    @contextmanager
    def call(self) -> Generator[None]:
        """Around a use of the target that `revoke` must wait for."""
        with self._changed:
            self.require_access()
            self._calls += 1
        try:
            yield
        finally:
            with self._changed:
                self._calls -= 1
                self._changed.notify_all()

    def revoke(self) -> None:
        """Take the step's access away, and wait for the commands that it is running to die."""
        with self._changed:
            self.revoked.set()
            if self._calls:
                self._changed.wait_for(lambda: self._calls == 0, _PATIENCE)


def _allowed(step: Step) -> Effect:
    if step.read_only:
        return Effect.OBSERVE
    return Effect.PROVISION if step.kind is Kind.ACTION else Effect.MUTATE
