"""`nemoclaw NAME shields`, which locks the agent's configuration, and its records on the host."""

import re
from dataclasses import dataclass

from ...targets import CommandResult, Target, mutates
from ..fields import Fields
from ..instance import Instance

UP, DOWN, NOT_CONFIGURED = "UP", "DOWN", "NOT CONFIGURED"
DRIFTED = "UP (DRIFTED)"

_CHMOD = """case $(lsattr "$1" 2>/dev/null | cut -d " " -f 1) in
*i*) chattr -i "$1" && chmod "$2" "$1" && chattr +i "$1" ;;
*) chmod "$2" "$1" ;;
esac"""


@dataclass(frozen=True)
class ShieldsStatus:
    posture: str
    """UP, DOWN, NOT_CONFIGURED or DRIFTED. If the command found another fault, all that it said."""
    reason: str = ""
    seconds_left: int | None = None


@dataclass(frozen=True)
class AuditEntry:
    action: str
    reason: str


class ShieldsClient:
    def __init__(self, target: Target, instance: Instance) -> None:
        self.target = target
        self._sandbox = instance.sandbox
        self._folder = f"{instance.state_folder}/state"

    @mutates  # it locks a sandbox whose timer has run out
    def status(self) -> ShieldsStatus | None:
        """None in a release without shields. The help cannot tell, since it never lists them."""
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
        return self._run("up")

    @mutates
    def down(self, timeout: str, reason: str, policy_file: str = "") -> CommandResult:
        """Without a file, the product puts its permissive network policy in force."""
        policy = ["--policy", policy_file] if policy_file else []
        return self._run("down", "--timeout", timeout, "--reason", reason, *policy)

    @mutates
    def chmod_as_root(self, container: str, file: str, mode: str) -> None:
        """Behind the product's back."""
        argv = ["docker", "exec", "-u", "0", container, "sh", "-c", _CHMOD, "sh", file, mode]
        self.target.run(argv).succeeded()

    @mutates
    def forget(self) -> None:
        """Drop the record of lowered shields, as no command does. Its timer then ends itself."""
        names = (f"shields-timer-{self._sandbox}.json", f"shields-{self._sandbox}.json")
        self.target.run(["rm", "-f", *(f"{self._folder}/{name}" for name in names)]).succeeded()

    def audit_text(self) -> str:
        return self.target.read_text(f"{self._folder}/shields-audit.jsonl") or ""

    def audit(self) -> list[AuditEntry]:
        """This sandbox's entries, oldest first."""
        rows = [Fields.parse(line, "the audit log") for line in self.audit_text().splitlines()]
        return [
            AuditEntry(row.need("action", str), row.maybe("reason", str) or "")
            for row in rows
            if row.maybe("sandbox", str) == self._sandbox
        ]

    def _run(self, *arguments: str) -> CommandResult:
        return self.target.run(["nemoclaw", self._sandbox, "shields", *arguments], timeout=300)
