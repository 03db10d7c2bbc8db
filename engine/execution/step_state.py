"""The state of one running step."""

import inspect
import sys
import time
import traceback
from bdb import BdbQuit
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import replace
from threading import Event, RLock
from types import FrameType
from typing import Any, NoReturn

from ...clients.targets import Cancelled, Effect, ProbeError, TimedOut, TransportError, Unsupported
from ...clients.targets.output import is_cut
from ..authoring.retry import RetryLog
from ..authoring.steps import Step, source_location
from ..enums import Cause, Json, Kind, Verdict
from ..errors import suggest
from ..outcome import Outcome, StepEnded
from ..workers.background_failures import current_step
from .deadline import Deadline
from .evidence import Evidence
from .expecting.assertions import FailedAssertion
from .expecting.expectations import Expectation
from .output_tracking import OutputUse
from .source_lines import pack_frames, source_of

_SUPPORTED_RELEASE = "Upgrade seatrial, or test a release that it supports."

_DEBUGGER_QUIT = (
    "the debugger was quit, or had no input. To use it, run with --headless or --pdb in a terminal"
)
_KILL_SECONDS = 10
"""How long a step's commands are given to die once it has lost its access."""
_NOT_THE_PACK = ("seatrial.engine.", "threading")
_OUTLIVED = Outcome.failed(
    Cause.HARNESS, "a thread that it started was still using ctx after it had ended; join it"
)


class StepState:
    """A step's outcome so far, its expectations, and whether it may still use the target.

    The executor makes it as the step begins. Matchers and `ctx.fail` set its outcome. When the step
    returns or is late, the executor calls `revoke` and then `finish`, which journals the outcome.
    A failure in one of the step's threads can still overturn a pass after that.
    """

    def __init__(
        self,
        step: Step,
        number: int,
        deadline: Deadline,
        evidence: Evidence,
        record: Callable[["StepState", Outcome], Outcome],
    ) -> None:
        """`record` journals an outcome. It is called again for a failure that follows a pass."""
        self.step = step
        self.number = number
        self.deadline = deadline
        self.evidence = evidence
        self.revoked = Event()
        self.outcome: Outcome | None = None
        self.last_error = ""
        """How its last command or request ended, unless that succeeded."""
        self.expectations = 0
        self.expectations_met: dict[str, str] | None = None
        """If the run traces them: what each expectation that was met is about, by `file:line`."""
        self.unmatched: set[Expectation] = set()
        self.outputs = OutputUse()
        self.has_passed = False
        """It has ended, and is on record as a pass."""
        self.is_scenario_specific = False
        """It has looked at something of its scenario's own, such as its axes or its secrets."""
        self.build: Json = {}
        self.retries: list[Json] = []
        self.unconcluded: list[RetryLog] = []
        self.cited: list[str] = []
        self.in_cut_output: set[str] = set()
        """The secrets that were in an output which was too long to keep."""
        self.allowed = _allowed(step)
        self.thread = 0
        """The ID of the thread that runs its function."""
        self._record = record
        self._calls = 0
        self._lock = RLock()

    def count(self, expectation: Expectation) -> None:
        """Note that a matcher has been called."""
        self.require_access()
        self.unmatched.discard(expectation)
        self.expectations += 1

    def expectation_met(self, what: str) -> None:
        """Note where an expectation has held, if the run traces that."""
        if self.expectations_met is not None:
            self.expectations_met[self.location()] = what

    def set_outcome(self, outcome: Outcome) -> None:
        """Set the outcome. The first one stands, except that a failure replaces any other."""
        with self._lock:
            before = self.outcome
            if before is None or (outcome.verdict is Verdict.FAIL is not before.verdict):
                self.outcome = outcome

    def end(self, outcome: Outcome) -> NoReturn:
        """Set the outcome, and unwind the step's function."""
        self.require_access()
        if outcome.verdict is Verdict.FAIL:
            outcome = replace(outcome, source=self.current_source(inspect.currentframe()))
        self.fail_in_background(outcome)  # this may be another thread, as the step is ending
        raise StepEnded

    def outcome_of(self, error: BaseException, who: str = "it") -> Outcome | None:
        """The failure that an exception means. None if it only unwinds a step that has ended."""
        if isinstance(error, StepEnded | Cancelled):
            return None
        frames = pack_frames(self.step, traceback.walk_tb(error.__traceback__))
        outcome = self._meaning_of(error, who)
        if frames and isinstance(error, FailedAssertion):
            frame, line = frames[-1]
            module = frame.f_globals["__name__"]
            outcome = replace(outcome, location=source_location(module, frame.f_code, line))
        return replace(outcome, source=source_of(self.step, frames[-1:]))

    def _meaning_of(self, error: BaseException, who: str) -> Outcome:
        if isinstance(error, FailedAssertion):
            return error.outcome
        if isinstance(error, BdbQuit):
            return Outcome.failed(Cause.HARNESS, _DEBUGGER_QUIT)
        if isinstance(error, TimedOut):
            return Outcome.failed(Cause.PRODUCT, str(error), "an answer in time", "none")
        if isinstance(error, Unsupported):
            detail = f" (expected {error.expected}, found {error.observed})" * bool(error.expected)
            reason = f"seatrial does not support this release: {error}{detail}."
            return Outcome.blocked("unsupported-release", reason, _SUPPORTED_RELEASE)
        if isinstance(error, ProbeError):
            return Outcome.failed(Cause.PRODUCT, str(error), error.expected, error.observed)
        if isinstance(error, TransportError):
            return Outcome.failed(Cause.TRANSPORT, str(error))
        self.evidence.note(self.outputs.without_unkept("".join(traceback.format_exception(error))))
        message = f"{who} crashed: {type(error).__name__}: {error}"
        if isinstance(error, AttributeError) and type(error.obj).__module__.startswith("seatrial."):
            known = (name for name in dir(error.obj) if not name.startswith("_"))
            message += f". {suggest(error.name or '', known)}"
        return Outcome.failed(Cause.HARNESS, message)

    def crashed_in_background(self, error: BaseException, who: str) -> None:
        """A thread or a task of this step has raised, before or after the step ended."""
        if outcome := self.outcome_of(error, who):
            self.fail_in_background(outcome)

    def fail_in_background(self, outcome: Outcome) -> None:
        """Set the outcome, and journal it again if a pass is on record already."""
        with self._lock:
            self.set_outcome(outcome)
            if self.has_passed:
                self.has_passed = False
                self._record(self, outcome)

    def finish(self) -> Outcome:
        """Journal the step's outcome. A failure in another thread waits until that is done."""
        with self._lock:
            missing = "it ended with no outcome"
            outcome = self._record(self, self.outcome or Outcome.failed(Cause.HARNESS, missing))
            self.has_passed = outcome.passed
        return outcome

    def fail(self, cause: Cause, message: str, expected: str = "", observed: str = "") -> NoReturn:
        """End the step for something that the pack's code has found wrong, and note where."""
        self.end_here(Outcome.failed(cause, message, expected, observed))

    def end_here(self, failure: Outcome) -> NoReturn:
        """As `fail`, for a failure that is already made."""
        self.end(replace(failure, location=self.location()))

    def current_source(self, frame: FrameType | None = None) -> str:
        """The line of the pack's code that this frame, or else the step's own thread, is in."""
        frame = frame or sys._current_frames().get(self.thread)  # pyright: ignore[reportPrivateUsage]
        stack = traceback.walk_stack(frame) if frame else ()
        return source_of(self.step, pack_frames(self.step, stack)[:1])

    def location(self) -> str:
        """The line of the pack's code that has called the engine."""
        frame = inspect.currentframe()
        while frame and frame.f_globals.get("__name__", "").startswith(_NOT_THE_PACK):
            frame = frame.f_back
        if frame is None:  # as for a probe, whose expectation the engine makes
            return self.step.source or self.step.id
        return source_location(frame.f_globals.get("__name__", ""), frame.f_code, frame.f_lineno)

    def misuse(self, message: str) -> NoReturn:
        """Fail the step for a mistake of the pack's author."""
        self.end(Outcome.failed(Cause.HARNESS, message))

    def require_whole(self, dump: object) -> None:
        """Fail the step if this output was cut, since nothing can be shown absent from it."""
        if is_cut(dump):
            self.misuse(
                "the output was too long to keep, so it cannot show that something is absent"
            )

    def require_access(self) -> None:
        """Raise if the step has ended."""
        if self.revoked.is_set():
            if self.outcome and self.outcome.passed:
                self.fail_in_background(_OUTLIVED)
            raise Cancelled

    def permit(self, effect: Effect, what: str) -> None:
        """Fail the step if its kind does not allow this effect."""
        self.require_access()
        if effect <= self.allowed:
            return
        if effect is Effect.PROVISION:
            self.misuse(f"{what} installs or onboards, which only an action may do")
        self.misuse(f"{what} may change the target, but was called where only reading is allowed")

    @contextmanager
    def only_reading(self) -> Generator[None]:
        """Allow no changes to the target while this lasts."""
        before, self.allowed = self.allowed, Effect.OBSERVE
        try:
            yield
        finally:
            self.allowed = before

    def begin_call(self) -> None:
        """Count a use of the target, which `revoke` must wait for."""
        with self._lock:
            self.require_access()
            self._calls += 1

    def end_call(self) -> None:
        """Note that such a use has ended."""
        with self._lock:
            self._calls -= 1

    def revoke(self) -> None:
        """Take the step's access away, and wait for the commands that it is running to die."""
        with self._lock:
            self.revoked.set()
            if self._calls and self.outcome and self.outcome.passed:
                self.set_outcome(_OUTLIVED)
        give_up = time.monotonic() + _KILL_SECONDS
        while self._calls and time.monotonic() < give_up:
            time.sleep(0.005)


class CurrentStep:
    """Stands for the state of the running step, in a context that outlives its own step."""

    _latest: StepState

    def __init__(self, latest: StepState) -> None:
        self.fall_back_on(latest)

    def fall_back_on(self, latest: StepState) -> None:
        """Name the step for a pool's threads, which belong to none."""
        vars(self)["_latest"] = latest

    @property
    def step_state(self) -> StepState:
        """The state that it stands for now."""
        return current_step() or self._latest

    def __getattr__(self, name: str) -> Any:
        return getattr(self.step_state, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.step_state, name, value)


def _allowed(step: Step) -> Effect:
    if step.read_only:
        return Effect.OBSERVE
    return Effect.PROVISION if step.kind is Kind.ACTION else Effect.MUTATE
