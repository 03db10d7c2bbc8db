"""Opens the debugger in a step: at a `breakpoint()`, or with `--pdb` at a failure."""

import os
import sys
import traceback
from collections.abc import Callable
from types import TracebackType

from ..enums import Verdict
from ..journal.events import StepPaused
from ..outcome import Outcome
from ..workers.background_failures import current_step
from .session import Session
from .source_lines import pack_frames
from .step_state import StepState


def take_breakpoints(session: Session) -> None:
    """Handle `breakpoint()` for this session's steps, unless the user names another debugger."""

    def hook(*_: object, **__: object) -> None:
        if (state := current_step()) is None:
            return
        if session.debugger is None:
            state.misuse("it called breakpoint(), and this run has nobody to answer. Add --pdb")
        caller = sys._getframe(1)  # pyright: ignore[reportPrivateUsage]
        session.debugger.stop_at(caller, _announcer(session, state))

    if "PYTHONBREAKPOINT" not in os.environ:
        sys.breakpointhook = hook


def debug_failure(
    session: Session, state: StepState, outcome: Outcome | None, error: BaseException
) -> None:
    """With `--pdb`, let the user look at the frames of a step that has just failed."""
    debugger, outcome = session.debugger, state.outcome or outcome
    if not (debugger and debugger.on_failure and outcome and outcome.verdict is Verdict.FAIL):
        return
    trace: TracebackType | None = None
    for frame, line in reversed(pack_frames(state.step, traceback.walk_tb(error.__traceback__))):
        trace = TracebackType(trace, frame, frame.f_lasti, line)
    if trace and not state.revoked.is_set():
        state.set_outcome(outcome)  # nothing that the user tries at the prompt replaces it
        sides = f"\nexpected: {outcome.expected}\nobserved: {outcome.observed}"
        title = f"{state.step.id} failed: {outcome.message}{sides * bool(outcome.expected)}"
        debugger.examine(trace, state.evidence.redactor.redact(title), _announcer(session, state))


def _announcer(session: Session, state: StepState) -> Callable[[bool], None]:
    def announce(is_paused: bool) -> None:
        scenario = session.record.scenario
        session.journal.append(
            StepPaused(scenario=scenario, number=state.number, is_paused=is_paused)
        )

    return announce
