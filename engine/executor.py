"""Runs steps within their deadlines, and journals how they end."""

import contextvars
import traceback
from collections.abc import Callable, Iterable

from ..clients.targets import Cancelled, ProbeError, TimedOut, TransportError
from .context import Context
from .deadline import Deadline
from .events import StepFinished, StepStarted
from .evidence import Evidence
from .outcome import Ended, Outcome
from .prints import printing_to
from .relay import Relay
from .retry import FailureClass, Idempotence, RetryLog, RetryPolicy
from .session import Session
from .steps import Step
from .tally import Tally
from .vocabulary import Cause, Json, Kind, Verdict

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
        tally = Tally(step, number, self._deadline.nest(step.timeout, step.id), evidence)
        session.machine.begin(step.id)
        session.journal.append(StepStarted(scenario=scenario, number=number, evidence=[file]))
        return tally

    def work(self, tally: Tally) -> None:
        with printing_to(tally.evidence):
            # In an empty context, so that no step inherits variables from its thread's last one.
            contextvars.Context().run(_perform, Context(self._session, tally), tally)

    def objection(self, tally: Tally) -> Outcome | None:
        if (stop := self._stopped()) or not tally.deadline.expired:
            return stop
        return Outcome.failed(Cause.HARNESS, f"it was still running at {tally.deadline}")

    def finish(self, tally: Tally) -> None:
        tally.revoke()
        outcome = tally.outcome or Outcome.failed(Cause.HARNESS, "it ended with no outcome")
        outcome = self._with_lost_listener(tally.step, outcome)
        self._has_failed |= outcome.verdict is Verdict.FAIL
        retries = list(tally.retries)
        if tally.step.kind is Kind.CLEANUP and outcome.verdict in (Verdict.FAIL, Verdict.BLOCKED):
            outcome = self._failed_cleanup(outcome)
            if not any(r["attempts"][-1].get("failureClass") == "cleanup" for r in retries):
                retries.append(_cleanup_record())
        if not outcome.passed:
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
        self._outcomes[tally.number] = outcome

    def _with_lost_listener(self, step: Step, outcome: Outcome) -> Outcome:
        """A product that cannot reach an endpoint of ours is not to blame for what follows."""
        lost = next(filter(None, (listener.lost for listener in self._session.listeners)), "")
        is_bad = outcome.verdict in (Verdict.FAIL, Verdict.BLOCKED)
        if not lost or step.kind is Kind.CLEANUP or not is_bad:
            return outcome
        what = outcome.message.rstrip(".")
        message = f"{what}, after a port that seatrial served there had closed: {lost}"
        return Outcome.failed(Cause.TRANSPORT, message, outcome.expected, outcome.observed)

    def _failed_cleanup(self, outcome: Outcome) -> Outcome:
        cause = outcome.cause or Cause.HARNESS
        if self._session.keeps_output:
            return Outcome.failed(cause, outcome.message, outcome.expected, outcome.observed)
        hidden = "it failed; export the run's secrets, so that they can be redacted, to see why"
        return Outcome.failed(cause, hidden)


def _perform(ctx: Context, tally: Tally) -> None:
    try:
        returned = tally.step.function(ctx)
    except (Ended, Cancelled):
        return
    except TimedOut as error:
        outcome = Outcome.failed(Cause.PRODUCT, str(error), "an answer in time", "none")
    except ProbeError as error:
        outcome = Outcome.failed(Cause.PRODUCT, str(error), error.expected, error.observed)
    except TransportError as error:
        outcome = Outcome.failed(Cause.TRANSPORT, str(error))
    except BaseException as error:
        tally.evidence.note("".join(traceback.format_exception(error)))
        outcome = Outcome.failed(Cause.HARNESS, f"it crashed: {type(error).__name__}: {error}")
    else:
        outcome = _completed(tally, returned)
    if not tally.revoked.is_set():
        tally.settle(outcome)


def _completed(tally: Tally, returned: object) -> Outcome:
    if tally.outcome is not None:
        return tally.outcome
    if returned is False:
        return Outcome.failed(Cause.HARNESS, "it returned False; use ctx.expect(...) to judge")
    if tally.unmatched:
        return Outcome.failed(Cause.HARNESS, "ctx.expect(...) was given no matcher, such as equals")
    if tally.unconcluded:
        return Outcome.failed(Cause.HARNESS, "ctx.attempt(...) was not followed by ctx.conclude")
    if tally.step.kind is Kind.CHECK and not tally.expectations:
        return Outcome.failed(Cause.HARNESS, "it made no expectation, so it proved nothing")
    return Outcome(Verdict.PASS)


def _comparison(outcome: Outcome) -> str:
    if not (outcome.expected or outcome.observed):
        return outcome.remedy
    return f"expected: {outcome.expected}\nobserved: {outcome.observed}"


def _cleanup_record() -> Json:
    log = RetryLog(_CLEANUP_ONCE)
    log.add(FailureClass.CLEANUP)
    return log.record()
