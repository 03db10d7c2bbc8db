"""Runs steps within their deadlines, and journals how they end."""

import contextvars
import inspect
import os
from collections.abc import Callable, Iterable
from dataclasses import replace

from .context import Context
from .deadline import Deadline
from .events import StepFinished, StepStarted
from .evidence import Evidence
from .outcome import Outcome
from .prints import printing_to
from .relay import Relay
from .retry import FailureClass, Idempotence, RetryLog, RetryPolicy
from .session import Session
from .steps import Step
from .stray_failures import step_began, step_returned
from .tally import Tally
from .vocabulary import Cause, Json, Kind, Verdict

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


class Executor:
    def __init__(
        self, session: Session, deadline: Deadline, stopped: Callable[[], Outcome | None]
    ) -> None:
        self._session = session
        self._deadline = deadline
        self._stopped = stopped
        self._has_failed = False
        self._outcomes: dict[int, Outcome] = {}
        self.finished: dict[int, Tally] = {}
        """The requirements that have run, by number."""

    def run(self, steps: Iterable[tuple[int, Step]]) -> dict[int, Outcome]:
        """Run numbered steps in order. Neighbours that only read may overlap."""
        self._outcomes = {}
        Relay(self, steps).run()
        return self._outcomes

    def skip(self, number: int, outcome: Outcome, inherited: str = "") -> Outcome:
        scenario = self._session.site.scenario
        self._session.journal.append(
            StepFinished(scenario=scenario, number=number, inherited=inherited, **vars(outcome))
        )
        return outcome

    def _unattended(self, step: Step) -> Outcome | None:
        if not step.manual:
            return None
        message = f"it needs a tester: seatrial checklist {self._session.site.scenario}"
        return Outcome.not_executed("unattended", message)

    def _out_of_time(self) -> Outcome | None:
        if not self._deadline.spent:
            return None
        message = f"no time was left of {self._deadline}"
        if self._has_failed:
            return Outcome.not_executed("deadline", message)
        self._has_failed = True  # running out of time is a failure, and is reported once
        return Outcome.failed(Cause.HARNESS, message)

    def begin(self, number: int, step: Step) -> Tally | None:
        if refusal := self._stopped() or self._unattended(step) or self._out_of_time():
            self._outcomes[number] = self.skip(number, refusal)
            return None
        session = self._session
        scenario = session.site.scenario
        file = f"{scenario}/evidence/{number:02}-{step.id}.log"
        evidence = Evidence(session.journal, file)
        deadline = self._deadline.nest(step.timeout, step.id)
        tally = Tally(step, number, deadline, evidence, self._record)
        session.machine.begin(step.id)
        session.journal.append(StepStarted(scenario=scenario, number=number, evidence=[file]))
        return tally

    def work(self, tally: Tally) -> None:
        with printing_to(tally.evidence, tally.outputs.without_unkept):
            # In an empty context, so that no step inherits variables from its thread's last one.
            contextvars.Context().run(_perform, Context(self._session, tally), tally)

    def objection(self, tally: Tally) -> Outcome | None:
        if (stop := self._stopped()) or not tally.deadline.expired:
            return stop
        return Outcome.failed(Cause.HARNESS, f"it was still running at {tally.deadline}")

    def finish(self, tally: Tally) -> None:
        tally.revoke()
        self._outcomes[tally.number] = tally.conclude()
        if tally.step.kind is Kind.REQUIREMENT:
            self.finished[tally.number] = tally

    def _record(self, tally: Tally, outcome: Outcome) -> Outcome:
        if tally.outputs.has_unkept:
            texts = ("message", "expected", "observed", "remedy")
            hide = tally.outputs.without_unkept
            outcome = replace(outcome, **{name: hide(getattr(outcome, name)) for name in texts})
        retries = list(tally.retries)
        if not outcome.passed:
            outcome = self._with_lost_listener(tally.step, outcome)
            self._has_failed |= outcome.verdict is Verdict.FAIL
            if tally.step.kind is Kind.CLEANUP and outcome.verdict is not Verdict.NOT_EXECUTED:
                outcome = self._failed_cleanup(outcome)
                if not any(r["attempts"][-1].get("failureClass") == "cleanup" for r in retries):
                    retries.append(_cleanup_record())
            tally.evidence.note(f"{outcome.verdict}: {outcome.message}", _comparison(outcome))
        tally.evidence.close()
        self._session.journal.append(
            StepFinished(
                scenario=self._session.site.scenario,
                number=tally.number,
                expectations=tally.expectations,
                evidence=list(dict.fromkeys(tally.evidence.paths + tally.cited)),
                retries=retries,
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
        message = f"{what}, after a port that seatrial served there had closed: {lost}"
        return Outcome.failed(Cause.TRANSPORT, message, outcome.expected, outcome.observed)

    def _failed_cleanup(self, outcome: Outcome) -> Outcome:
        cause = outcome.cause or Cause.HARNESS
        if self._session.keeps_output:
            return Outcome.failed(cause, outcome.message, outcome.expected, outcome.observed)
        hidden = "it failed. Why is not shown, since the run's secrets are not at hand to redact"
        return Outcome.failed(cause, hidden)


def _perform(ctx: Context, tally: Tally) -> None:
    worker = os.getpid()
    step_began(tally, ctx)
    try:
        returned = tally.step.function(ctx)
        step_returned(tally)
        outcome = _completed(tally, returned)
    except BaseException as error:
        step_returned(tally)
        outcome = tally.outcome_of(error)
    if os.getpid() != worker:
        os._exit(0 if outcome and outcome.passed else 1)  # a fork must not run the later steps too
    if outcome and not tally.revoked.is_set():
        tally.settle(outcome)


def _completed(tally: Tally, returned: object) -> Outcome:
    if tally.outcome is not None:
        return tally.outcome
    if returned is False:
        return Outcome.failed(Cause.HARNESS, "it returned False; use ctx.expect(...) to judge")
    if returned is not None and (
        inspect.isawaitable(returned)
        or inspect.isgenerator(returned)
        or inspect.isasyncgen(returned)
    ):
        getattr(returned, "close", lambda: None)()
        return Outcome.failed(Cause.HARNESS, "its body never ran: write it with no async or yield")
    if tally.unmatched:
        return Outcome.failed(Cause.HARNESS, "ctx.expect(...) was given no matcher, such as equals")
    if tally.unconcluded:
        return Outcome.failed(Cause.HARNESS, "ctx.attempt(...) was not followed by ctx.conclude")
    if tally.step.kind is Kind.CHECK and not tally.expectations:
        return Outcome.failed(Cause.HARNESS, "it made no expectation, so it proved nothing")
    return tally.outputs.unproven() or _PASSED


def _comparison(outcome: Outcome) -> str:
    if not (outcome.expected or outcome.observed):
        return outcome.remedy
    return f"expected: {outcome.expected}\nobserved: {outcome.observed}"


def _cleanup_record() -> Json:
    log = RetryLog(_CLEANUP_ONCE)
    log.add(FailureClass.CLEANUP)
    return log.record()
