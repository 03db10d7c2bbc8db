"""Deadlines that nest: a part never outlasts the whole that it belongs to."""

from dataclasses import dataclass

from ...clients.targets import clock

_LONGEST_RESERVE = 5.0


@dataclass(frozen=True)
class Deadline:
    ends: float
    seconds: float
    owner: str

    @classmethod
    def after(cls, seconds: float, owner: str) -> "Deadline":
        return cls(clock.now() + seconds, seconds, owner)

    def nest(self, seconds: float, owner: str) -> "Deadline":
        inner = Deadline.after(seconds, owner)
        return inner if inner.ends <= self.ends else self

    @property
    def expired(self) -> bool:
        return clock.now() >= self.ends

    @property
    def spent(self) -> bool:
        """Too little is left to start anything."""
        return self.budget(float("inf")) == 0

    def budget(self, wanted: float) -> float:
        """What a command or request may take, so that there is still time to record its end."""
        reserve = min(_LONGEST_RESERVE, self.seconds / 10)
        return max(0.0, min(wanted, self.ends - reserve - clock.now()))

    def __str__(self) -> str:
        return f"the {self.seconds:g} s deadline of {self.owner}"
