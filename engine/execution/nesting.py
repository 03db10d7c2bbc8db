"""Runs a pack's function within a step, so that its failure does not end the step."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from ...clients.targets import Effect
from ..outcome import Outcome
from ..workers.background_failures import acting_as
from .context import Context
from .session import Session
from .step_state import CurrentStep, StepState

T = TypeVar("T")


class Failed(BaseException):
    """A nested function has failed or was blocked. A pack's `except Exception` cannot hide it."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.message)
        self.outcome = outcome


class Nesting:
    """For a step that tries many things, and decides its own outcome from how they end."""

    def __init__(self, ctx: Context) -> None:
        self.session: Session = ctx._session  # pyright: ignore[reportPrivateUsage]
        self.state: StepState = ctx._state  # pyright: ignore[reportPrivateUsage]

    def call(
        self,
        function: Callable[[Context], T],
        *,
        only_reads: bool = False,
        judges_absence: bool = True,
    ) -> T:
        """Its result. Raises `Failed` where a step with this function would not pass."""
        outer = self.state
        outer.require_access()
        inner = StepState(outer.step, outer.number, outer.deadline, outer.evidence, lambda _, x: x)
        inner.revoked, inner.thread = outer.revoked, outer.thread
        inner.retries, inner.cited = outer.retries, outer.cited
        inner.allowed = Effect.OBSERVE if only_reads else Effect.PROVISION
        value: Any = None
        try:
            with acting_as(inner):
                # What it leaves for later, such as a call's `verify`, may keep this context.
                value = function(Context(self.session, cast(StepState, CurrentStep(inner))))
            outcome = inner.outcome or (inner.outputs.unproven() if judges_absence else None)
        except Failed:
            raise
        except BaseException as error:
            outer.require_access()
            outcome = inner.outcome or inner.outcome_of(error)
            if outcome is None:
                raise
        if outcome:
            raise Failed(outcome)
        return value

    def note(self, text: str) -> None:
        """Add a line to the step's evidence."""
        self.state.evidence.note(text)

    def sleep(self, seconds: float) -> None:
        """Wait as a poll does."""
        self.state.revoked.wait(seconds * self.session.machine.wait_scale)
        self.state.require_access()
