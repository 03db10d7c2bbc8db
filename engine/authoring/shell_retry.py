"""A retry policy that a wrapped script can use."""

import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace

from ...clients.targets import CommandResult
from ..errors import PlanError
from .parts import Frozen
from .retry import MAX_ATTEMPTS, FailureClass, RetryPolicy


@dataclass(frozen=True)
class ShellRetry(Frozen):
    """A Bash function that runs its arguments under a retry policy, for `shell_check(retries=)`.

    The function prints the last attempt's output, and returns its exit status. `classify` gets
    each attempt, with both of its streams as stdout.
    """

    function: str
    policy: RetryPolicy
    classify: Callable[[CommandResult], FailureClass | None]
    _: KW_ONLY
    attempts_variable: str = ""
    """A variable with which the script can choose from 1 to 10 attempts."""
    refused_options: Sequence[str] = ()
    """Options with which the function runs no command, and fails the check."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in (self.function, self.attempts_variable or "unset"):
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                raise PlanError(f"Shell retry {self.policy.id}: {name!r} is no name for a shell.")
        if self.attempts_variable:
            replace(self.policy, attempts=MAX_ATTEMPTS)  # refuses a wait that would be too long
