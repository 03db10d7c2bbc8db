"""How a step ends."""

from dataclasses import dataclass
from typing import Self

from .enums import Cause, Verdict

MISSING_SHARD = "missing-shard"
UNATTENDED = "unattended"


@dataclass(frozen=True)
class Outcome:
    """A step's verdict, with the reason for it."""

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
    location: str = ""
    """The `file:line` of the expectation or the `ctx.fail` that failed. An error has none."""
    source: str = ""
    """For any failure, the `path:line` in the pack's code, from the run's working folder."""
    diff: str = ""
    """How two texts or structures differ."""

    @classmethod
    def not_executed(cls, reason: str, message: str, follows: str = "") -> Self:
        """The outcome of a step that did not run, or did not finish."""
        return cls(Verdict.NOT_EXECUTED, message, reason=reason, follows=follows)

    @classmethod
    def blocked(cls, reason: str, message: str, remedy: str) -> Self:
        """The outcome of a step that this target cannot run."""
        return cls(Verdict.BLOCKED, message, reason=reason, remedy=remedy)

    @classmethod
    def failed(cls, cause: Cause, message: str, expected: str = "", observed: str = "") -> Self:
        """The outcome of a step that failed."""
        return cls(Verdict.FAIL, message, cause, expected=expected, observed=observed)

    @property
    def passed(self) -> bool:
        return self.verdict is Verdict.PASS


class StepEnded(BaseException):
    """Unwinds a step that has its outcome. `except Exception` in a check does not catch it."""
