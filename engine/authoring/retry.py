"""Repeats an operation, only as far as a declared policy allows."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Generic, Literal, TypeVar

from ..enums import Json
from ..errors import PlanError

T = TypeVar("T")

MAX_ATTEMPTS = 10
MAX_DELAY = 300
_IDENTIFIER = re.compile(r"[a-z0-9][a-z0-9._-]{0,127}")


class FailureClass(StrEnum):
    """Why an attempt failed. Only the first may be tried again."""

    TRANSIENT_EXTERNAL = "transient-external"
    AUTHENTICATION = "authentication"
    AUTHORIZATION = "authorization"
    POLICY_DENIAL = "policy-denial"
    MALFORMED_INPUT = "malformed-input"
    DETERMINISTIC = "deterministic"
    AMBIGUOUS_MUTATION = "ambiguous-mutation"
    CLEANUP = "cleanup"


class Idempotence(StrEnum):
    """Why an operation is safe to repeat."""

    READ_ONLY = "read-only"
    IDEMPOTENT = "idempotent"
    RECONCILED_MUTATION = "reconciled-mutation"


class RetryOutcome(StrEnum):
    """How the attempts at an operation ended."""

    PASSED_FIRST_ATTEMPT = "passed-first-attempt"
    """The first attempt passed."""
    PASSED_AFTER_RETRY = "passed-after-retry"
    """A later attempt passed."""
    FAILED_NO_RETRY = "failed-no-retry"
    """An attempt failed in a way that may not be retried. A failed cleanup always ends so."""
    EXHAUSTED = "exhausted"
    """Every attempt failed, so the check fails with the cause `external`."""


@dataclass(frozen=True, kw_only=True)
class RetryPolicy:
    """Which failures of an operation `ctx.retry` may repeat, how often, and why that is safe."""

    id: str
    operation: str
    owner: str
    signature: str
    """The narrow set of failures that count as transient."""
    basis: str
    """Why the operation is safe to repeat."""
    idempotence: Idempotence
    attempts: int
    delay: float = 0
    backoff: Literal["fixed", "linear"] = "fixed"
    attempts_in_ci: int | None = None
    """The number of attempts in CI, if it differs."""
    attempts_setting: str = ""
    """A setting of the kind `attempts`, with which users may choose another number."""
    evidence_file: str = ""
    """A file beside the step's evidence that also gets the record. Later ones are numbered."""
    disposition: str = ""

    def __post_init__(self) -> None:
        for name in (self.id, self.owner):
            if not _IDENTIFIER.fullmatch(name):
                raise PlanError(
                    f"Retry policy {self.id}: write {name!r} with a-z, 0-9, '.', '_' and '-' only."
                )
        settable = MAX_ATTEMPTS if self.attempts_setting else 1
        most = max(self.attempts, self.attempts_in_ci or 1, settable)
        if self.evidence_file and not _IDENTIFIER.fullmatch(self.evidence_file):
            raise PlanError(f"Retry policy {self.id}: evidence_file must be a plain file name.")
        if self.attempts < 1 or (self.attempts_in_ci or 1) < 1 or most > MAX_ATTEMPTS:
            raise PlanError(f"Retry policy {self.id}: attempts must be 1 to {MAX_ATTEMPTS}.")
        if not 0 <= self.delay_after(max(1, most - 1)) <= MAX_DELAY:
            raise PlanError(f"Retry policy {self.id}: each delay must be 0 to {MAX_DELAY} s.")
        if not (self.signature.strip() and self.basis.strip()):
            raise PlanError(f"Retry policy {self.id}: state its signature and its basis.")
        object.__setattr__(self, "idempotence", Idempotence(self.idempotence))

    def delay_after(self, attempt: int) -> float:
        """The seconds to wait after this attempt."""
        return self.delay * (attempt if self.backoff == "linear" else 1)

    @property
    def bound(self) -> str:
        """The limits in words."""
        in_ci = f" ({self.attempts_in_ci} in CI)" if self.attempts_in_ci else ""
        settable = f", or 1 to {MAX_ATTEMPTS} by {self.attempts_setting}" * bool(
            self.attempts_setting
        )
        if self.attempts == 1 and not in_ci and not settable:
            return "1 attempt"
        noun = "attempt" if self.attempts == 1 else "attempts"
        return f"{self.attempts} {noun}{in_ci}{settable}, {self.backoff} {self.delay:g} s"


@dataclass(frozen=True)
class NoRetry:
    """An operation that a reader of the inventory may look for, and that is never repeated."""

    id: str
    operation: str
    why: str
    performed: bool = False


@dataclass
class RetryLog:
    """The attempts at one operation, and the rule for whether another may follow."""

    policy: RetryPolicy
    attempts: list[Json] = field(default_factory=list[Json])
    outcome: RetryOutcome = RetryOutcome.FAILED_NO_RETRY

    def add(
        self, failure: FailureClass | None, reconcile: Callable[[], bool] | None = None
    ) -> bool:
        """Record an attempt, and return whether to make another."""
        number = len(self.attempts) + 1
        entry: Json = {"attempt": number, "outcome": "passed" if failure is None else "failed"}
        self.attempts.append(entry)
        again = False
        try:
            if failure is None:
                late = number > 1
                self.outcome = (
                    RetryOutcome.PASSED_AFTER_RETRY if late else RetryOutcome.PASSED_FIRST_ATTEMPT
                )
                return False
            entry["failureClass"] = FailureClass(failure).value
            if failure != FailureClass.TRANSIENT_EXTERNAL:
                return False
            if number == self.policy.attempts:
                self.outcome = RetryOutcome.EXHAUSTED
                return False
            if self.policy.idempotence is Idempotence.RECONCILED_MUTATION:
                entry["reconciled"] = False  # stands if reconciling raises
                entry["reconciled"] = reconcile is not None and reconcile() is True
            again = entry.get("reconciled", True)
            return again
        finally:
            entry["retryScheduled"] = again

    def record(self) -> Json:
        """A step's `retries` has a record for each operation that ran under a retry policy.

        A record has `schemaVersion`, `operation`, `owner`, `idempotence`, `maxAttempts`, `outcome`
        and `attempts`. Each attempt has `attempt`, `outcome` and `retryScheduled`, and may have
        `failureClass` and `reconciled`. The record holds no output, error text or time.
        """
        return {
            "schemaVersion": 1,
            "operation": self.policy.id,
            "owner": self.policy.owner,
            "idempotence": self.policy.idempotence.value,
            "maxAttempts": self.policy.attempts,
            "outcome": self.outcome.value,
            "attempts": self.attempts,
        }


@dataclass(frozen=True)
class Attempts(Generic[T]):
    """What `ctx.attempt` returns: how an operation ended, before any step has a verdict from it."""

    value: T
    """From the last attempt."""
    failure: FailureClass | None
    log: RetryLog
