"""A sandbox's policy: `nemoclaw NAME policy` reads and changes it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from ...targets import CommandResult, mutates
from ..fields import Fields
from ..instance import HOST_ALIAS, PRIVATE_RANGES, InstanceClient


@dataclass(frozen=True)
class CustomPreset:
    """A preset that allows GET to ports of one private host, each for one program."""

    name: str
    host: str
    programs: Mapping[int, str]

    @property
    def document(self) -> str:
        """The preset as YAML. NemoClaw looks for a line `network_policies:`, so JSON won't do."""
        about = {"name": self.name, "description": "A test endpoint of seatrial's"}
        rules = (f"  {self.name}-{port}: {json.dumps(self._rule(port))}" for port in self.programs)
        return "\n".join([f"preset: {json.dumps(about)}", "network_policies:", *rules, ""])

    @property
    def flags(self) -> list[str]:
        """Only the host alias may have address ranges. Any other host must be trusted."""
        return [] if self.host == HOST_ALIAS else ["--trusted-private-host", self.host]

    def _rule(self, port: int) -> dict[str, object]:
        endpoint = {
            "host": self.host,
            "port": port,
            "protocol": "rest",
            "enforcement": "enforce",
            "rules": [{"allow": {"method": "GET", "path": "/**"}}],
            **({"allowed_ips": PRIVATE_RANGES} if self.host == HOST_ALIAS else {}),
        }
        binaries = [{"path": self.programs[port]}]
        return {"name": f"{self.name}-{port}", "endpoints": [endpoint], "binaries": binaries}


@dataclass(frozen=True)
class FilesystemPolicy:
    """The paths that the sandbox may read and write."""

    read_only: list[str]
    read_write: list[str]
    best_effort: bool
    """The sandbox starts even on a kernel that cannot enforce it."""


class PresetClient(InstanceClient):
    """Adds and removes presets, and reads the resulting policy."""

    @mutates
    def add(self, *arguments: str, env: Mapping[str, str] | None = None) -> CommandResult:
        """Run `policy add` with a preset's name or other arguments."""
        return self._nemoclaw("policy", "add", *arguments, "--yes", env=env, timeout=240)

    @mutates
    def add_hyphenated(self, name: str, option: str) -> CommandResult:
        """Run `policy-add`, the older spelling that NemoClaw keeps for its users' scripts."""
        return self._nemoclaw("policy-add", name, option, timeout=240)

    @mutates
    def add_custom(self, preset: CustomPreset, folder: str) -> CommandResult:
        """Add a preset through a file in `folder`."""
        file = f"{folder}/{preset.name}.yaml"
        self.target.write_file(file, preset.document.encode())
        return self.add("--from-file", file, *preset.flags)

    @mutates
    def remove(self, name: str) -> CommandResult:
        """Remove a preset by name."""
        return self._nemoclaw("policy", "remove", name, "--yes", timeout=240)

    def document(self) -> str:
        """The whole policy, as YAML that NemoClaw accepts as input."""
        return self._nemoclaw("policy", "get", timeout=240).succeeded().stdout

    def filesystem(self) -> FilesystemPolicy:
        """The filesystem part of `policy get`."""
        policy = Fields.parse_yaml(self.document(), "the policy")
        return FilesystemPolicy(
            policy.strings("filesystem_policy.read_only"),
            policy.strings("filesystem_policy.read_write"),
            policy.maybe("landlock.compatibility", str) != "hard_requirement",
        )
