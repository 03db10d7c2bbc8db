"""`nemoclaw NAME shields`, which locks the agent's configuration, and its records on the host."""

import re
from dataclasses import dataclass
from datetime import datetime

from ...targets import CommandResult, ProbeError, mutates
from ..fields import Fields
from ..instance import InstanceClient

UP, DOWN, NOT_CONFIGURED = "UP", "DOWN", "NOT CONFIGURED"
DRIFTED = "UP (DRIFTED)"

_CHMOD = """case $(lsattr "$1" 2>/dev/null | cut -d " " -f 1) in
*i*) chattr -i "$1" && chmod "$2" "$1" && chattr +i "$1" ;;
*) chmod "$2" "$1" ;;
esac"""


@dataclass(frozen=True)
class ShieldsStatus:
    """The result of `shields status`."""

    posture: str
    """UP, DOWN, NOT_CONFIGURED, DRIFTED, or the command's output for any other problem."""
    reason: str = ""
    seconds_left: int | None = None


@dataclass(frozen=True)
class AuditEntry:
    """One line of the audit log."""

    action: str
    reason: str
    time: float
    """In seconds since 1970."""


class ShieldsClient(InstanceClient):
    """Raises and lowers the shields, and reads their audit log."""

    @mutates  # it locks a sandbox whose timer has run out
    def status(self) -> ShieldsStatus | None:
        """The status, or None in a release without shields. The help never lists them."""
        result = self._run("status")
        if result.exit_code != 0 and "Unknown action: shields" in result.output:
            return None
        fields = dict(re.findall(r"(?m)^ *([A-Z][\w -]+): +(.*?) *$", result.output))
        if "Shields" not in fields:
            raise result.unreadable("a line that starts with `Shields:`")
        if fields["Shields"].startswith("UP (DRIFTED") and result.exit_code != 0:
            return ShieldsStatus(DRIFTED)
        if result.exit_code != 0 or "DRIFTED" in fields["Shields"]:
            return ShieldsStatus(result.summary())
        left = re.fullmatch(r"(\d+)m (\d+)s", fields.get("Auto-lockdown in", ""))
        return ShieldsStatus(
            fields["Shields"].partition(" (")[0],
            fields.get("Reason", ""),
            int(left[1]) * 60 + int(left[2]) if left else None,
        )

    @mutates
    def up(self) -> CommandResult:
        """Raise the shields."""
        return self._run("up")

    @mutates
    def down(self, timeout: str, reason: str, policy_file: str = "") -> CommandResult:
        """Lower the shields. Without a file, NemoClaw applies its permissive network policy."""
        policy = ["--policy", policy_file] if policy_file else []
        return self._run("down", "--timeout", timeout, "--reason", reason, *policy)

    def config(self) -> CommandResult:
        """Run `config get`, the way to read a locked config."""
        return self._nemoclaw("config", "get", timeout=120)

    @mutates
    def chmod_as_root(self, container: str, file: str, mode: str) -> None:
        """Change a file's mode through Docker, without NemoClaw's knowledge."""
        argv = ["docker", "exec", "-u", "0", container, "sh", "-c", _CHMOD, "sh", file, mode]
        self.target.run(argv).succeeded()

    @mutates
    def forget(self) -> None:
        """Delete the record of lowered shields, which no command does. The timer then exits."""
        folder, name = f"{self._instance.state_folder}/state", self._instance.sandbox
        files = [f"{folder}/shields-timer-{name}.json", f"{folder}/shields-{name}.json"]
        self.target.run(["rm", "-f", *files]).succeeded()

    def recorded_as_down(self) -> bool | None:
        """What the host's record says, without the repairs of `status`. None if it has none."""
        path = f"{self._instance.state_folder}/state/shields-{self._instance.sandbox}.json"
        return Fields.parse(self.target.read_text(path) or "{}", path).maybe("shieldsDown", bool)

    def audit_text(self) -> str:
        """The whole audit log, or an empty string if there is none."""
        path = f"{self._instance.state_folder}/state/shields-audit.jsonl"
        return self.target.read_text(path) or ""

    def audit(self) -> list[AuditEntry]:
        """This sandbox's entries, oldest first."""
        rows = [Fields.parse(line, "the audit log") for line in self.audit_text().splitlines()]
        return [
            AuditEntry(row.need("action", str), row.maybe("reason", str) or "", _time(row))
            for row in rows
            if row.maybe("sandbox", str) == self._instance.sandbox
        ]

    def _run(self, *arguments: str) -> CommandResult:
        return self._nemoclaw("shields", *arguments, timeout=300)


def _time(row: Fields) -> float:
    text = row.need("timestamp", str)
    try:
        return datetime.fromisoformat(text).timestamp()
    except ValueError:
        raise ProbeError("the audit log has an unreadable time", observed=text) from None
