"""Deadlines that nest: a command ends within its step's, and a step within its phase's."""

from dataclasses import dataclass

from ...clients.targets import clock

_LONGEST_RESERVE = 5.0


@dataclass(frozen=True)
class Deadline:
    """The moment by which something must have ended, with the limit and its owner for messages."""

    ends: float
    seconds: float
    owner: str

    @classmethod
    def after(cls, seconds: float, owner: str) -> "Deadline":
        """A deadline this many seconds from now."""
        return cls(clock.now() + seconds, seconds, owner)

    def nest(self, seconds: float, owner: str) -> "Deadline":
        """A deadline this many seconds from now, or this one if that is sooner."""
        inner = Deadline.after(seconds, owner)
        return inner if inner.ends <= self.ends else self

    @property
    def expired(self) -> bool:
        return clock.now() >= self.ends

    @property
    def spent(self) -> bool:
        """Whether too little time is left to start anything."""
        return self.budget(float("inf")) == 0

    def budget(self, wanted: float) -> float:
        """The seconds that a command may take, leaving some time to record how it ended."""
        reserve = min(_LONGEST_RESERVE, self.seconds / 10)
        return max(0.0, min(wanted, self.ends - reserve - clock.now()))

    def __str__(self) -> str:
        return f"the {self.seconds:g} s deadline of {self.owner}"
