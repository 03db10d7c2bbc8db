"""Waits for something to become ready. A poll observes; it never repeats a change."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, Literal, TypeVar

from ..errors import PlanError

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class PollPolicy:
    """How long `ctx.poll` may keep probing, and how many seconds it waits between two probes.

    Give it `attempts`, a `deadline`, or both. `id`, `operation` and `owner` name it in the retry
    inventory. List it in the step's `policies`.
    """

    id: str
    operation: str
    owner: str
    signature: str
    """What counts as not ready yet."""
    delay: float
    attempts: int | None = None
    """The most probes that it makes."""
    deadline: float | None = None
    """The seconds after which it starts no new probe."""
    backoff: Literal["fixed", "linear"] = "fixed"
    longest_delay: float | None = None
    """The limit for a delay that grows."""

    def __post_init__(self) -> None:
        bounds = [bound for bound in (self.attempts, self.deadline) if bound is not None]
        if not bounds or not all(0 < bound < math.inf for bound in bounds):
            raise PlanError(f"Poll {self.id}: give it at least one attempt, or a finite deadline.")
        if not 0 <= self.delay_after(1) <= self.delay < math.inf:
            raise PlanError(f"Poll {self.id}: its delay must be finite, and not negative.")
        if self.attempts is None and not self.delay_after(1):
            raise PlanError(f"Poll {self.id}: with only a deadline, it needs a delay above 0.")

    def delay_after(self, attempt: int) -> float:
        """The seconds to wait after this probe."""
        delay = self.delay * (attempt if self.backoff == "linear" else 1)
        return delay if self.longest_delay is None else min(delay, self.longest_delay)

    @property
    def bound(self) -> str:
        """The limits in words."""
        limit = f"{self.attempts} probes" if self.attempts else "Probes"
        limit += f" within {self.deadline:g} s" if self.deadline else ""
        if self.backoff == "fixed":
            return f"{limit}, {self.delay:g} s apart"
        longest = "" if self.longest_delay is None else f" up to {self.longest_delay:g} s"
        return f"{limit}, linear {self.delay:g} s{longest}"


class PollOutcome(StrEnum):
    """How a poll ended."""

    READY = "ready"
    """The thing became ready."""
    TERMINAL = "terminal"
    """It saw a state from which the thing cannot become ready."""
    ABORTED = "aborted"
    """It was told to stop before it knew."""
    EXHAUSTED = "exhausted"
    """It reached its last attempt or its deadline."""


@dataclass(frozen=True)
class Polled(Generic[T]):
    """What `ctx.observe` returns: how a poll ended, and what it last saw."""

    outcome: PollOutcome
    value: T
    """From the last probe."""
    attempts: int
    seconds: float

    @property
    def ready(self) -> bool:
        """Whether the outcome is `ready`."""
        return self.outcome is PollOutcome.READY
