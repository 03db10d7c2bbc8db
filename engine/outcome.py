"""How a step ends."""

from dataclasses import dataclass
from typing import Self

from .enums import Cause, Verdict

MISSING_SHARD = "missing-shard"


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    message: str = ""
    cause: Cause | None = None
    reason: str = ""
    """A code that scripts can match, for a step that was blocked or not executed."""
    remedy: str = ""
    expected: str = ""
    observed: str = ""
    follows: str = ""
    """The earlier step whose failure or block kept this one from running."""

    @classmethod
    def not_executed(cls, reason: str, message: str, follows: str = "") -> Self:
        return cls(Verdict.NOT_EXECUTED, message, reason=reason, follows=follows)

    @classmethod
    def blocked(cls, reason: str, message: str, remedy: str) -> Self:
        return cls(Verdict.BLOCKED, message, reason=reason, remedy=remedy)

    @classmethod
    def failed(cls, cause: Cause, message: str, expected: str = "", observed: str = "") -> Self:
        return cls(Verdict.FAIL, message, cause, expected=expected, observed=observed)

    @property
    def passed(self) -> bool:
        return self.verdict is Verdict.PASS


class Ended(BaseException):
    """Unwinds a step whose outcome is settled. `except Exception` in a check does not stop it."""
