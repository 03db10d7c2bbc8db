"""A sandbox's policy: `nemoclaw NAME policy` reads and changes it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...targets import CommandResult, Target, mutates
from ..fields import Fields
from ..instance import HOST_ALIAS, Instance

_PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"]


@dataclass(frozen=True)
class CustomPreset:
    """Admits GET to ports of one private host, each for one program."""

    name: str
    host: str
    programs: Mapping[int, str]

    @property
    def document(self) -> str:
        """JSON, which is YAML too."""
        rules = {f"{self.name}-{port}": self._rule(port) for port in self.programs}
        about = {"name": self.name, "description": "A test endpoint of seatrial's"}
        return json.dumps({"preset": about, "network_policies": rules}, indent=2)

    @property
    def flags(self) -> list[str]:
        """A preset may give address ranges only for the alias. Any other host must be trusted."""
        return [] if self.host == HOST_ALIAS else ["--trusted-private-host", self.host]

    def _rule(self, port: int) -> dict[str, object]:
        endpoint = {
            "host": self.host,
            "port": port,
            "protocol": "rest",
            "enforcement": "enforce",
            "rules": [{"allow": {"method": "GET", "path": "/**"}}],
            **({"allowed_ips": _PRIVATE_RANGES} if self.host == HOST_ALIAS else {}),
        }
        binaries = [{"path": self.programs[port]}]
        return {"name": f"{self.name}-{port}", "endpoints": [endpoint], "binaries": binaries}


@dataclass(frozen=True)
class FilesystemPolicy:
    read_only: list[str]
    read_write: list[str]
    best_effort: bool
    """The sandbox starts even on a kernel that cannot enforce it."""


class PresetClient:
    def __init__(self, target: Target, instance: Instance) -> None:
        self.target = target
        self._instance = instance

    @mutates
    def add(self, *arguments: str, env: Mapping[str, str] | None = None) -> CommandResult:
        return self._run(["add", *arguments, "--yes"], env)

    @mutates
    def add_custom(self, preset: CustomPreset, folder: str, *flags: str) -> CommandResult:
        """`folder` is for the file that carries it."""
        file = f"{folder}/{preset.name}.yaml"
        self.target.write_file(file, preset.document.encode())
        return self.add("--from-file", file, *preset.flags, *flags)

    @mutates
    def remove(self, name: str, *flags: str) -> CommandResult:
        return self._run(["remove", name, *flags, "--yes"])

    def document(self) -> str:
        """The whole policy, as YAML that the product takes back."""
        return self._run(["get"]).succeeded().stdout

    def filesystem(self) -> FilesystemPolicy:
        policy = Fields.parse_yaml(self.document(), "the policy")
        return FilesystemPolicy(
            policy.words("filesystem_policy.read_only"),
            policy.words("filesystem_policy.read_write"),
            policy.maybe("landlock.compatibility", str) != "hard_requirement",
        )

    def _run(self, arguments: Sequence[str], env: Mapping[str, str] | None = None) -> CommandResult:
        argv = ["nemoclaw", self._instance.sandbox, "policy", *arguments]
        return self.target.run(argv, env=env, timeout=240)
