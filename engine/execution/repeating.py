"""The part of `ctx` that repeats things: retries and polls."""

import json
import linecache
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import TypeVar

from ...clients.targets import Unreachable, clock
from ..authoring.polling import Polled, PollOutcome, PollPolicy
from ..authoring.retry import (
    Attempts,
    FailureClass,
    Idempotence,
    RetryLog,
    RetryOutcome,
    RetryPolicy,
)
from ..authoring.steps import Policy
from ..enums import Cause, Kind
from ..journal.events import RetryScheduled
from ..machine.environment import is_ci
from ..outcome import Outcome
from .expecting.assertions import FailedAssertion, refuse_if_always_true
from .expecting.values import show_observed
from .polls import run_poll
from .session import Session
from .step_state import StepState

T = TypeVar("T")

Classify = Callable[[T], FailureClass | None]

_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 1.0


class Repeating:
    """The retries and polls of a `Context`."""

    def __init__(self, session: Session, state: StepState) -> None:
        self._session = session
        self._state = state

    @property
    def in_ci(self) -> bool:
        """Whether the run is in CI, by the variables `CI` and `GITHUB_ACTIONS`."""
        return is_ci(self._session.machine.user_shell)

    def retry(
        self,
        policy: RetryPolicy,
        attempt: Callable[[], T],
        classify: Classify[T],
        *,
        reconcile: Callable[[], bool] | None = None,
        describe: Callable[[T], str] = str,
        wait: Callable[[T], float | None] | None = None,
    ) -> T:
        """Call `attempt` until `classify` finds no failure, and return that value.

        The step fails when the policy allows no more attempts. `wait` gives the seconds that the
        other side asked for, in place of the policy's delay.
        """
        ended = self.attempt(policy, attempt, classify, reconcile=reconcile, wait=wait)
        return self.conclude(ended, describe=describe)

    def attempt(
        self,
        policy: RetryPolicy,
        attempt: Callable[[], T],
        classify: Classify[T],
        *,
        reconcile: Callable[[], bool] | None = None,
        wait: Callable[[T], float | None] | None = None,
        attempts: int | None = None,
    ) -> Attempts[T]:
        """As `retry`, but leaves the verdict to a later check, which must call `conclude`.

        `attempts` is a number from 1 to 10 that the user has chosen in some other way.
        """
        self._require_declared(policy)
        policy = replace(policy, attempts=attempts or self._attempts_allowed(policy))
        log = RetryLog(policy)
        try:
            while True:
                value, failure = self._once(log, attempt, classify)
                if not log.add(failure, reconcile):
                    break
                self._back_off(policy, len(log.attempts), wait(value) if wait else None)
        except BaseException:
            self._record(log)
            raise
        ended = Attempts(value, failure, log)
        if self._state.step.kind is not Kind.ACTION:
            self._state.unconcluded.append(log)
        return ended

    def conclude(
        self, ended: Attempts[T], *, describe: Callable[[T], str] = str, message: str = ""
    ) -> T:
        """Record the attempts on this step, and fail it unless the last attempt passed."""
        log, policy = ended.log, ended.log.policy
        self._record(log)
        if ended.failure is None:
            return ended.value
        external = ended.failure is FailureClass.TRANSIENT_EXTERNAL
        repeated = log.outcome is RetryOutcome.EXHAUSTED and len(log.attempts) > 1
        tries = f" after {len(log.attempts)} attempts" if repeated else ""
        summary = f"{policy.id} ended {log.outcome}{tries}: {ended.failure}"
        self._state.fail(
            Cause.EXTERNAL if external else Cause.PRODUCT,
            f"{message} ({summary})" if message else summary,
            expected=f"{policy.operation} succeeds",
            observed=describe(ended.value),
        )

    def poll(
        self,
        policy: PollPolicy,
        probe: Callable[[], T],
        ready: Callable[[T], bool],
        *,
        terminal: Callable[[T], bool] | None = None,
        abort: Callable[[], bool] | None = None,
    ) -> T:
        """Call `probe` until its value is ready, and return that value.

        The step fails if the policy allows no more probes, or a value is `terminal`. If `abort`
        returns true first, the step is NOT_EXECUTED. Each probe's value is kept as a file.
        """
        ended = self.observe(policy, probe, ready, terminal=terminal, abort=abort)
        if ended.ready:
            return ended.value
        after = f"after {ended.attempts} attempts in {ended.seconds:.0f} s"
        if ended.outcome is PollOutcome.ABORTED:
            self._state.end(Outcome.not_executed("aborted", f"{policy.id} was aborted {after}"))
        message = (
            f"{policy.id} reached a state from which it cannot become ready"
            if ended.outcome is PollOutcome.TERMINAL
            else f"{policy.id} was not ready {after}"
        )
        self._state.fail(Cause.PRODUCT, message, policy.operation, observed=str(ended.value))

    def observe(
        self,
        policy: PollPolicy,
        probe: Callable[[], T],
        ready: Callable[[T], bool],
        *,
        terminal: Callable[[T], bool] | None = None,
        abort: Callable[[], bool] | None = None,
    ) -> Polled[T]:
        """As `poll`, but returns how the poll ended, and leaves the verdict to the caller."""
        self._require_declared(policy)

        def judge(value: T) -> PollOutcome | None:
            if terminal and terminal(value):
                return PollOutcome.TERMINAL
            if ready(value):
                return PollOutcome.READY
            return PollOutcome.ABORTED if abort and abort() else None

        return run_poll(self._state, policy, probe, judge, self._session.machine.wait_scale)

    def wait_until(self, condition: Callable[[], T], timeout: float = 10, what: str = "") -> T:
        """Call `condition` until its value is true, and return that. It counts as an expectation.

        A false `assert` in it, or a server that does not answer, means "not yet". The step fails
        after `timeout` seconds. `what` names the condition in that failure.
        """
        state = self._state
        if not callable(condition):
            state.misuse("wait_until() takes a function, such as `lambda: size() == 3`")
        if not what:
            file, _, line = state.current_source().rpartition(":")
            what = f"`{linecache.getline(file, int(line or 0)).strip() or 'the condition'}`"
        value = self._wait(condition, timeout, f"{what} was still not true")
        state.expectation_met(what)
        state.expectations += 1
        return value

    def _wait(
        self,
        condition: Callable[[], T],
        timeout: float,
        failure: str,
        describe: Callable[[], str] | None = None,
    ) -> T:
        state, began, pause = self._state, clock.now(), _FIRST_PAUSE
        # A little less than the step has, so that the last look is not cut short.
        limit = min(timeout, state.deadline.budget(float("inf")) * 0.9)
        while True:
            expected = "a true value"
            try:
                with state.only_reading():
                    value = condition()
                if value:
                    refuse_if_always_true(state, value, "the condition")
                    return value
                observed = show_observed(state, value)
            except FailedAssertion as error:
                expected, observed = error.outcome.expected, error.outcome.observed
            except (Unreachable, ConnectionError) as error:
                observed = str(error)
            if (left := began + limit - clock.now()) <= 0:
                why = f", which is all that {state.deadline} allowed" * (limit < timeout)
                message = f"{failure} after {limit:.3g} s{why}"
                state.fail(Cause.PRODUCT, message, expected, describe() if describe else observed)
            if state.revoked.wait(min(pause, left)):
                state.require_access()
            pause = min(pause * 1.5, _LONGEST_PAUSE)

    def _attempts_allowed(self, policy: RetryPolicy) -> int:
        if key := policy.attempts_setting:
            if key not in self._session.settings:
                self._state.misuse(f"{policy.id} names the setting {key}, which no pack declares")
            if isinstance(chosen := self._session.settings[key], int) and chosen:
                return chosen
        return policy.attempts_in_ci if policy.attempts_in_ci and self.in_ci else policy.attempts

    def _once(
        self, log: RetryLog, attempt: Callable[[], T], classify: Classify[T]
    ) -> tuple[T, FailureClass | None]:
        read_only = log.policy.idempotence is Idempotence.READ_ONLY
        try:
            with self._state.only_reading() if read_only else nullcontext():
                value = attempt()
            failure = classify(value)
            failure = None if failure is None else FailureClass(failure)
        except BaseException:
            log.add(FailureClass.DETERMINISTIC)
            raise
        is_last = len(log.attempts) + 1 == log.policy.attempts
        if failure and is_last and self._state.step.kind is Kind.CLEANUP:
            return value, FailureClass.CLEANUP
        return value, failure

    def _record(self, log: RetryLog) -> None:
        state = self._state
        state.unconcluded = [other for other in state.unconcluded if other is not log]
        state.retries.append(log.record())
        if name := log.policy.evidence_file:
            state.cited += state.evidence.write_beside(name, json.dumps(log.record(), indent=2))

    def _require_declared(self, policy: Policy) -> None:
        if policy not in self._state.step.policies:
            self._state.misuse(f"{policy.id} is not among this step's declared policies")

    def _back_off(self, policy: RetryPolicy, attempt: int, asked: float | None) -> None:
        delay = policy.delay_after(attempt) if asked is None else asked
        self._state.evidence.note(f"{policy.id}: attempt {attempt} failed with a transient error")
        self._session.journal.append(
            RetryScheduled(
                scenario=self._session.record.scenario,
                number=self._state.number,
                operation=policy.id,
                attempt=attempt + 1,
                attempts=policy.attempts,
                delay=delay * self._session.machine.wait_scale,
            )
        )
        if self._state.revoked.wait(delay * self._session.machine.wait_scale):
            self._state.require_access()
