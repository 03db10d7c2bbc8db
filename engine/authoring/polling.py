"""Waits for something to become ready. A poll observes; it never repeats a change."""

from dataclasses import dataclass

from ..errors import PlanError


@dataclass(frozen=True, kw_only=True)
class PollPolicy:
    """How often `ctx.poll` may look, and how many seconds it waits between two looks.

    `id`, `operation` and `owner` name it in the retry inventory. List it in the step's `policies`.
    """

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
