"""Waits for something to become ready. A poll observes; it never repeats a change."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from ..errors import PlanError

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class PollPolicy:
    """How often `ctx.poll` may look, and how many seconds it waits between two looks."""

    id: str
    operation: str
    owner: str
    signature: str
    """What counts as not ready yet."""
    attempts: int
    delay: float

    def __post_init__(self) -> None:
        if self.attempts < 1 or not 0 <= self.delay < float("inf"):
            raise PlanError(f"Poll {self.id}: give it at least one attempt and a finite delay.")

    @property
    def bound(self) -> str:
        """The limits in words."""
        return f"{self.attempts} probes, {self.delay:g} s apart"


@dataclass(frozen=True)
class Polled(Generic[T]):
    """How a poll ended, and the last value that it saw."""

    value: T
    probes: int
    ended: Literal["ready", "terminal", "exhausted"]


def poll(
    policy: PollPolicy,
    probe: Callable[[], T],
    ready: Callable[[T], bool],
    terminal: Callable[[T], bool] | None,
    sleep: Callable[[float], None],
) -> Polled[T]:
    """Call `probe` until its value is ready or terminal, or the attempts are used up."""
    probes = 0
    while True:
        value, probes = probe(), probes + 1
        if terminal is not None and terminal(value):
            return Polled(value, probes, "terminal")
        if ready(value):
            return Polled(value, probes, "ready")
        if probes == policy.attempts:
            return Polled(value, probes, "exhausted")
        sleep(policy.delay)
