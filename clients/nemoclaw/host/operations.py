"""What an operator does to a sandbox after onboarding, through `nemoclaw NAME ...`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ...targets import CommandResult, Target, mutates
from ..instance import Instance

_REPAIR_SECONDS = 600
"""The product itself waits five minutes for a sandbox to become Ready."""


@dataclass(frozen=True)
class StatusText:
    result: CommandResult
    fields: dict[str, str]
    """The first value of each `Label: value` line."""

    def __str__(self) -> str:
        return self.result.summary(30)


class OperationsClient:
    def __init__(self, target: Target, instance: Instance) -> None:
        self.target = target
        self._command = ("nemoclaw", instance.sandbox)

    @mutates
    def stop(self) -> CommandResult:
        return self._run("stop")

    @mutates
    def start(self) -> CommandResult:
        return self._run("start", timeout=_REPAIR_SECONDS)

    @mutates
    def recover(self) -> CommandResult:
        return self._run("recover", timeout=_REPAIR_SECONDS)

    @mutates  # it repairs the gateway, the agent and the forwards
    def status(self) -> StatusText:
        result = self._run("status", timeout=_REPAIR_SECONDS)
        lines = re.findall(r"(?m)^ *([A-Z][\w ]*): +(\S.*?) *$", result.output)
        return StatusText(result, dict(reversed(lines)))

    @mutates  # so does this
    def connect(self, typed: str) -> CommandResult:
        """Open the sandbox's shell, type a line, and leave."""
        argv = [*self._command, "connect"]
        return self.target.run(argv, stdin=f"{typed}\nexit\n", timeout=_REPAIR_SECONDS)

    @mutates  # it turns the audit log on
    def logs(self, lines: int) -> CommandResult:
        return self._run("logs", "--tail", str(lines))

    @mutates
    def follow_logs(self, into: str) -> int:
        """Start `logs --follow` with its output in that file, and return its process ID."""
        script = 'file=$1; shift; "$@" > "$file" 2>&1 < /dev/null & echo $!'
        argv = [*self._command, "logs", "--follow", "--tail", "1000"]
        return int(self.target.run(["sh", "-c", script, "sh", into, *argv]).succeeded().stdout)

    @mutates
    def rebuild(self, env: Mapping[str, str], timeout: float) -> CommandResult:
        return self.target.run([*self._command, "rebuild", "--yes"], env=env, timeout=timeout)

    def _run(self, *arguments: str, timeout: float = 240) -> CommandResult:
        return self.target.run([*self._command, *arguments], timeout=timeout)
