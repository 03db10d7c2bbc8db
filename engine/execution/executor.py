"""Runs steps within their deadlines, and journals how they end."""

import contextvars
import inspect
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from ...clients.targets import clock
from ..authoring.retry import FailureClass, Idempotence, RetryLog, RetryPolicy
from ..authoring.steps import Step
from ..enums import Cause, Json, Kind, Verdict
from ..journal.events import StepFinished, StepPrinted, StepStarted
from ..outcome import UNATTENDED, Outcome
from ..workers.background_failures import step_began, step_returned
from ..workers.stdio import printing_to
from ..workers.worker import report_deadline
from .context import Context
from .deadline import Deadline
from .debugging import debug_failure
from .evidence import Evidence, OutputLog
from .services import note_last_output
from .session import Session
from .source_lines import source_of
from .step_state import StepState

_PASSED = Outcome(Verdict.PASS)
_CLEANUP_ONCE = RetryPolicy(
    id="cleanup",
    operation="A cleanup step",
    owner="seatrial",
    signature="none",
    basis="never repeated within a run",
    idempotence=Idempotence.IDEMPOTENT,
    attempts=1,
)


MOST_AT_ONCE = 8
"""Read-only steps."""
_TICK = 0.05


class Executor:
    """Runs numbered steps in order, each within its deadline, and journals how they end.

    Each step runs in a thread, so that a late one can be abandoned: it loses its access to the
    target, and its commands are killed. The thread that ends a step begins the next one, since
    waking another costs as much as a quick check. The caller's thread only watches the deadlines.
    Neighbouring read-only steps overlap.
    """

    def __init__(
        self, session: Session, deadline: Deadline, stopped: Callable[[], Outcome | None]
    ) -> None:
        """`stopped` gives the outcome for all unfinished steps, once the run is to stop."""
        self.finished: dict[int, StepState] = {}
        """The requirements that have run, by number."""
        self._session = session
        self._deadline = deadline
        self._stopped = stopped
        self._has_failed = False
        self._outcomes: dict[int, Outcome] = {}
        self._waiting: deque[tuple[int, Step]] = deque()
        self._running: list[StepState] = []
        self._lock = threading.Lock()
        self._is_over = threading.Event()
        self._error: BaseException | None = None

    def run(self, steps: Iterable[tuple[int, Step]]) -> dict[int, Outcome]:
        """Run the steps, and return each one's outcome by its number."""
        try:
            with self._lock:
                self._outcomes, self._waiting = {}, deque(steps)
                self._is_over.clear()
                self._start_threads(self._begin_next())
            while not self._is_over.wait(_TICK):
                with self._lock:
                    self._abandon_late_steps()
        finally:
            self._is_over.set()
            with self._lock:
                while self._running:
                    self._running.pop().revoke()
        if self._error:
            raise self._error
        return self._outcomes

    def skip(self, number: int, outcome: Outcome, inherited: str = "") -> Outcome:
        """Record an outcome for a step that does not run."""
        scenario = self._session.record.scenario
        self._session.journal.append(
            StepFinished(scenario=scenario, number=number, inherited=inherited, **vars(outcome))
        )
        return outcome

    def _begin_next(self) -> list[StepState]:
        before = len(self._running)
        while self._waiting and not self._is_over.is_set() and self._may_join(self._waiting[0][1]):
            if state := self._begin(*self._waiting.popleft()):
                self._running.append(state)
        if not self._running:
            self._is_over.set()
        report_deadline(min((each.deadline.ends for each in self._running), default=clock.now()))
        return self._running[before:]

    def _may_join(self, step: Step) -> bool:
        running = self._running
        if not running:
            return True
        return step.read_only and running[0].step.read_only and len(running) < MOST_AT_ONCE

    def _start_threads(self, begun: Iterable[StepState]) -> None:
        for state in begun:
            threading.Thread(target=self._run_steps, args=[state], daemon=True).start()

    def _run_steps(self, state: StepState | None) -> None:
        try:
            while state:
                echo = partial(self._echo, state) if self._session.shows_prints else None
                with printing_to(OutputLog(state.evidence, echo), state.outputs.without_unkept):
                    # In an empty context, so that no step inherits its thread's variables.
                    contextvars.Context().run(_call_step, self._session, state)
                with self._lock:
                    state = self._next_after(state)
        except BaseException as error:  # a bug in the engine, which the caller must see
            self._error = self._error or error
            self._is_over.set()

    def _echo(self, state: StepState, text: str) -> None:
        if not state.revoked.is_set():
            scenario = self._session.record.scenario
            self._session.journal.append(
                StepPrinted(scenario=scenario, number=state.number, text=text)
            )

    def _next_after(self, state: StepState) -> StepState | None:
        if state not in self._running:
            return None  # it was abandoned
        self._finish(state)
        begun = self._begin_next()
        self._start_threads(begun[1:])
        return begun[0] if begun else None

    def _abandon_late_steps(self) -> None:
        late = {state: why for state in self._running if (why := self._reason_to_abandon(state))}
        for state, outcome in late.items():  # all first, so that their commands die together
            state.set_outcome(outcome)
            state.revoked.set()
        for state in late:
            self._finish(state)
        self._start_threads(self._begin_next())

    def _unattended(self, step: Step) -> Outcome | None:
        if not step.manual:
            return None
        message = f"it needs a tester: seatrial checklist {self._session.record.scenario}"
        return Outcome.not_executed(UNATTENDED, message)

    def _out_of_time(self) -> Outcome | None:
        if not self._deadline.spent:
            return None
        message = f"{self._deadline} had passed before it began"
        if self._has_failed:
            return Outcome.not_executed("deadline", message)
        self._has_failed = True  # running out of time is a failure, and is reported once
        return Outcome.failed(Cause.HARNESS, message)

    def _begin(self, number: int, step: Step) -> StepState | None:
        if refusal := self._stopped() or self._unattended(step) or self._out_of_time():
            self._outcomes[number] = self.skip(number, refusal)
            return None
        session = self._session
        scenario = session.record.scenario
        file = f"{scenario}/evidence/{number:02}-{step.id}.log"
        evidence = Evidence(session.journal, file)
        deadline = self._deadline.nest(step.timeout, step.id)
        state = StepState(step, number, deadline, evidence, self._record)
        state.expectations_met = {} if session.traces_expectations else None
        session.machine.start_faults(step.id)
        session.journal.append(StepStarted(scenario=scenario, number=number, evidence=[file]))
        return state

    def _reason_to_abandon(self, state: StepState) -> Outcome | None:
        if (stop := self._stopped()) or not state.deadline.expired:
            return stop
        late = Outcome.failed(Cause.HARNESS, f"it was still running at {state.deadline}")
        return replace(late, source=state.current_source())

    def _finish(self, state: StepState) -> None:
        self._running.remove(state)
        state.revoke()
        self._outcomes[state.number] = state.finish()
        if state.step.kind is Kind.REQUIREMENT:
            self.finished[state.number] = state

    def _record(self, state: StepState, outcome: Outcome) -> Outcome:
        if state.outputs.has_unkept:
            texts = ("message", "expected", "observed", "remedy", "diff")
            hide = state.outputs.without_unkept
            outcome = replace(outcome, **{name: hide(getattr(outcome, name)) for name in texts})
        retries = list(state.retries)
        if not outcome.passed:
            outcome = self._with_lost_listener(state.step, outcome)
            if outcome.verdict is Verdict.FAIL and not outcome.source:
                outcome = replace(outcome, source=source_of(state.step))
            self._has_failed |= outcome.verdict is Verdict.FAIL
            if state.step.kind is Kind.CLEANUP and outcome.verdict is not Verdict.NOT_EXECUTED:
                outcome = self._failed_cleanup(outcome)
                if not any(r["attempts"][-1].get("failureClass") == "cleanup" for r in retries):
                    retries.append(_cleanup_record())
            state.evidence.note(f"{outcome.verdict}: {outcome.message}", _comparison(outcome))
        state.evidence.close()
        failed = outcome.verdict is Verdict.FAIL
        self._session.journal.append(
            StepFinished(
                scenario=self._session.record.scenario,
                number=state.number,
                expectations=state.expectations,
                expectations_met=state.expectations_met or {},
                evidence=list(dict.fromkeys(state.evidence.paths + state.cited)),
                retries=retries,
                last_error=state.outputs.without_unkept(state.last_error) if failed else "",
                **vars(outcome),
            )
        )
        return outcome

    def _with_lost_listener(self, step: Step, outcome: Outcome) -> Outcome:
        """A product that cannot reach an endpoint of ours is not to blame for what follows."""
        lost = next(filter(None, (listener.lost for listener in self._session.listeners)), "")
        if not lost or step.kind is Kind.CLEANUP or outcome.verdict is Verdict.NOT_EXECUTED:
            return outcome
        what = outcome.message.rstrip(".")
        message = f"{what}, after seatrial had lost a port that it served on the target: {lost}"
        return Outcome.failed(Cause.TRANSPORT, message, outcome.expected, outcome.observed)

    def _failed_cleanup(self, outcome: Outcome) -> Outcome:
        cause = outcome.cause or Cause.HARNESS
        if self._session.keeps_output:
            return Outcome.failed(cause, outcome.message, outcome.expected, outcome.observed)
        hidden = "it failed. The details are hidden, because the run's secrets are not set here"
        return Outcome.failed(cause, hidden)


def _call_step(session: Session, state: StepState) -> None:
    worker, ctx, state.thread = os.getpid(), Context(session, state), threading.get_ident()
    step_began(state, ctx)
    try:
        returned = state.step.function(ctx)
        step_returned(state)
        outcome = _completed(state, returned)
    except BaseException as error:
        step_returned(state)
        outcome = state.outcome_of(error)
        if (ending := state.outcome or outcome) and ending.verdict is Verdict.FAIL:
            note_last_output(ctx, session.services)
        debug_failure(session, state, outcome, error)
    if os.getpid() != worker:
        os._exit(0 if outcome and outcome.passed else 1)  # a fork must not run the later steps too
    if outcome and not state.revoked.is_set():
        state.set_outcome(outcome)


def _completed(state: StepState, returned: object) -> Outcome:
    if state.outcome is not None:
        return state.outcome
    if returned is False:
        return Outcome.failed(Cause.HARNESS, "it returned False; use ctx.expect(...) to judge")
    if returned is not None and (
        inspect.isawaitable(returned)
        or inspect.isgenerator(returned)
        or inspect.isasyncgen(returned)
    ):
        getattr(returned, "close", lambda: None)()
        return Outcome.failed(Cause.HARNESS, "its body never ran: write it with no async or yield")
    if state.unmatched:
        return Outcome.failed(Cause.HARNESS, "ctx.expect(...) was given no matcher, such as equals")
    if state.unconcluded:
        return Outcome.failed(Cause.HARNESS, "ctx.attempt(...) was not followed by ctx.conclude")
    if state.step.kind is Kind.CHECK and not state.expectations:
        return Outcome.failed(Cause.HARNESS, "it made no expectation, so it proved nothing")
    return state.outputs.unproven() or _PASSED


def _comparison(outcome: Outcome) -> str:
    if not (outcome.expected or outcome.observed):
        return outcome.remedy
    return f"expected: {outcome.expected}\nobserved: {outcome.observed}\n{outcome.diff}"


def _cleanup_record() -> Json:
    log = RetryLog(_CLEANUP_ONCE)
    log.add(FailureClass.CLEANUP)
    return log.record()
