"""The part of a step's context that tries again, and that waits."""

import json
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import TypeVar

from .environment import is_ci
from .events import RetryScheduled
from .outcome import Outcome
from .polling import PollPolicy, poll
from .retry import Attempts, FailureClass, Idempotence, RetryLog, RetryOutcome, RetryPolicy
from .session import Session
from .steps import Policy
from .tally import Tally
from .vocabulary import Cause, Kind

T = TypeVar("T")

Classify = Callable[[T], FailureClass | None]


class Trying:
    def __init__(self, session: Session, tally: Tally) -> None:
        self._session = session
        self._tally = tally

    @property
    def in_ci(self) -> bool:
        return is_ci(self._session.machine.operator_shell)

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
        """The first value that `classify` finds no failure in. With none, the step fails.

        `wait` gives the seconds that the other side asked for, in place of the policy's.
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
    ) -> Attempts[T]:
        """The first half of `retry`, for an action whose result a later check must `conclude`."""
        self._require_declared(policy)
        if policy.attempts_in_ci and self.in_ci:
            policy = replace(policy, attempts=policy.attempts_in_ci)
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
        if self._tally.step.kind is not Kind.ACTION:
            self._tally.unconcluded.append(log)
        return ended

    def conclude(
        self, ended: Attempts[T], *, describe: Callable[[T], str] = str, message: str = ""
    ) -> T:
        """Put the attempts on this step's record, and fail it unless the last one passed."""
        log, policy = ended.log, ended.log.policy
        self._record(log)
        if ended.failure is None:
            return ended.value
        external = ended.failure is FailureClass.TRANSIENT_EXTERNAL
        repeated = log.outcome is RetryOutcome.EXHAUSTED and len(log.attempts) > 1
        tries = f" after {len(log.attempts)} attempts" if repeated else ""
        summary = f"{policy.id} ended {log.outcome}{tries}: {ended.failure}"
        self._tally.end(
            Outcome.failed(
                Cause.EXTERNAL if external else Cause.PRODUCT,
                f"{message} ({summary})" if message else summary,
                f"{policy.operation} succeeds",
                describe(ended.value),
            )
        )

    def poll(
        self,
        policy: PollPolicy,
        probe: Callable[[], T],
        ready: Callable[[T], bool],
        *,
        terminal: Callable[[T], bool] | None = None,
    ) -> T:
        """The first observation that is ready. With none inside the bound, the step fails."""
        self._require_declared(policy)
        with self._tally.only_reading():
            polled = poll(policy, probe, ready, terminal, self._sleep)
        if polled.ended != "ready":
            message = f"{policy.id} ended {polled.ended} at probe {polled.probes}"
            self._tally.end(
                Outcome.failed(Cause.PRODUCT, message, policy.operation, str(polled.value))
            )
        return polled.value

    def _once(
        self, log: RetryLog, attempt: Callable[[], T], classify: Classify[T]
    ) -> tuple[T, FailureClass | None]:
        read_only = log.policy.idempotence is Idempotence.READ_ONLY
        try:
            with self._tally.only_reading() if read_only else nullcontext():
                value = attempt()
            failure = classify(value)
            failure = None if failure is None else FailureClass(failure)
        except BaseException:
            log.add(FailureClass.DETERMINISTIC)
            raise
        is_last = len(log.attempts) + 1 == log.policy.attempts
        if failure and is_last and self._tally.step.kind is Kind.CLEANUP:
            return value, FailureClass.CLEANUP
        return value, failure

    def _record(self, log: RetryLog) -> None:
        tally = self._tally
        tally.unconcluded = [other for other in tally.unconcluded if other is not log]
        tally.retries.append(log.record())
        if name := log.policy.evidence_file:
            tally.cited += tally.evidence.write_beside(name, json.dumps(log.record(), indent=2))

    def _require_declared(self, policy: Policy) -> None:
        if policy not in self._tally.step.policies:
            self._tally.misuse(f"{policy.id} is not among this step's declared policies")

    def _back_off(self, policy: RetryPolicy, attempt: int, asked: float | None) -> None:
        delay = policy.delay_after(attempt) if asked is None else asked
        self._tally.evidence.note(f"{policy.id}: attempt {attempt} met a transient failure")
        self._session.journal.append(
            RetryScheduled(
                scenario=self._session.site.scenario,
                number=self._tally.number,
                operation=policy.id,
                attempt=attempt + 1,
                attempts=policy.attempts,
                delay=delay * self._session.machine.pace,
            )
        )
        self._sleep(delay)

    def _sleep(self, seconds: float) -> None:
        if self._tally.revoked.wait(seconds * self._session.machine.pace):
            self._tally.require_access()
