"""What a user does with a sandbox after onboarding, through `nemoclaw NAME ...`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...openclaw import parse_answer
from ...targets import CommandResult, ProbeError, mutates
from ..agent_refusals import FELL_BACK, signs_of_refusal
from ..instance import InstanceClient

REBUILT = "rebuilt successfully|rebuild completed"
"""Matches what `rebuild` says at its end, in earlier and in later releases."""

_RESTART_ADVICE = "restart the sandbox through OpenShell"
_REPAIR_SECONDS = 600
"""The product itself waits five minutes for a sandbox to become Ready."""


@dataclass(frozen=True)
class StatusText:
    """The text output of `nemoclaw NAME status`."""

    result: CommandResult
    fields: dict[str, str]
    """The first value of each `Label: value` line."""

    def __str__(self) -> str:
        return self.result.summary(30)


class OperationsClient(InstanceClient):
    """Starts, stops and rebuilds the sandbox, and runs commands in it as a user would."""

    @mutates
    def stop(self) -> CommandResult:
        """Stop the sandbox's container."""
        return self._nemoclaw("stop", timeout=240)

    @mutates
    def start(self) -> CommandResult:
        """Start a stopped sandbox."""
        return self._nemoclaw("start", timeout=_REPAIR_SECONDS)

    @mutates
    def recover(self) -> CommandResult:
        """Run `recover`, which restarts a dead agent and its forwards."""
        return self._nemoclaw("recover", timeout=_REPAIR_SECONDS)

    @mutates
    def revive_agent(self) -> CommandResult:
        """Run `recover`. Where it leaves a dead agent to a restart of the sandbox, do that."""
        result = self.recover()
        if result.exit_code == 0 or _RESTART_ADVICE not in result.output:
            return result
        stopped = self.stop()
        return stopped if stopped.exit_code else self.start()

    @mutates  # it repairs the gateway, the agent and the forwards
    def status(self, env: Mapping[str, str] | None = None) -> StatusText:
        """Run `status`, and parse its text whatever its exit code."""
        result = self._nemoclaw("status", env=env, timeout=_REPAIR_SECONDS)
        lines = re.findall(r"(?m)^ *([A-Z][\w ]*): +(\S.*?) *$", result.output)
        return StatusText(result, dict(reversed(lines)))

    @mutates  # it puts back registry entries that are missing
    def listing_text(self) -> str:
        """What `nemoclaw list` prints."""
        return self.target.run(["nemoclaw", "list"], timeout=120).succeeded().output

    @mutates
    def listing(self) -> dict[str, dict[str, str]]:
        """Run `nemoclaw list`, and return the `label: value` pairs shown under each sandbox."""
        rows = re.findall(r"(?m)^ {4}([a-z][\w-]*).*((?:\n {6}.*)*)", self.listing_text())
        return {name: dict(re.findall(r"(\w+): (\S+)", details)) for name, details in rows}

    @mutates  # it makes the same repairs as `status`
    def connect(self, typed: str) -> CommandResult:
        """Open the sandbox's shell, type a line, and exit."""
        return self._nemoclaw("connect", stdin=f"{typed}\nexit\n", timeout=_REPAIR_SECONDS)

    @mutates  # it turns the audit log on
    def logs(self, lines: int = 0) -> CommandResult:
        """Run `logs` with its output into a pipe, and with `--tail` if `lines` is given."""
        return self._nemoclaw("logs", *(["--tail", str(lines)] if lines else []), timeout=240)

    @mutates
    def follow_logs(self, into: str) -> int:
        """Start `logs --follow` with its output in that file, and return its process ID."""
        script = 'file=$1; shift; "$@" > "$file" 2>&1 < /dev/null & echo $!'
        argv = ["nemoclaw", self._instance.sandbox, "logs", "--follow"]
        return int(self.target.run(["sh", "-c", script, "sh", into, *argv]).succeeded().stdout)

    @mutates
    def rebuild(self, env: Mapping[str, str], timeout: float) -> CommandResult:
        """Rebuild the sandbox without a prompt."""
        return self._nemoclaw("rebuild", "--yes", env=env, timeout=timeout)

    @mutates  # it repairs the permissions of the agent's config
    def exec(
        self, argv: Sequence[str], *options: str, stdin: str = "", name: str = ""
    ) -> CommandResult:
        """Run a command through `exec`. `name` overrides the sandbox's name."""
        piped = ["--stdin"] if stdin else []
        command = ["nemoclaw", name or self._instance.sandbox, "exec", *options, *piped]
        return self.target.run([*command, "--", *argv], stdin=stdin, timeout=180)

    @mutates
    def ssh(self, script: str, stdin: str, config_file: str) -> CommandResult:
        """Run a script over SSH as a chat bridge does, saving the SSH config in that file."""
        config = self._openshell("sandbox", "ssh-config", self._instance.sandbox).succeeded()
        if not (host := re.search(r"(?m)^Host (\w\S*)$", config.stdout)):
            raise config.unreadable("a Host line")
        self.target.write_file(config_file, config.stdout.encode())
        argv = ["ssh", "-F", config_file, "-T", "-o", "BatchMode=yes", host[1], script]
        return self.target.run(argv, stdin=stdin)

    @mutates
    def answer(self, text: str, session: str) -> str:
        """OpenClaw's answer to a message. Hermes has no such command."""
        options = ["--agent", "main", "--json", "--session-id", session, "-m", text]
        result = self._nemoclaw("agent", *options, timeout=300)
        if signs := signs_of_refusal(result.succeeded().output):
            raise ProbeError(FELL_BACK, expected="the gateway's answer", observed="\n".join(signs))
        return parse_answer(result.stdout)
