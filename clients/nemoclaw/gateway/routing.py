"""The inference route: changing it, and what the agent's files and processes say of it."""

import hashlib
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from ...targets import CommandResult, ProbeError, Target, mutates
from ..host.registry import StateClient
from ..instance import HOST_ALIAS, Instance
from ..sandbox.agent import CONFIG_FILES
from ..sandbox.client import SandboxClient
from .client import Route

COMPATIBLE = "compatible-endpoint"

_KEY = "COMPATIBLE_API_KEY"
_EACH_PROCESS = r"""
for p in /proc/[0-9]*; do echo "${p##*/} $(tr '\0\n' '  ' < "$p/cmdline")"; done 2>/dev/null
"""
# OpenClaw's gateway renames itself once it is up.
_AGENT_PROCESS = re.compile(
    r"(?m)^(\d+) (?:\S+ )?\S*(?:openclaw|hermes)(?:(?:-gateway)? *$|\S* gateway run)"
)


@dataclass(frozen=True)
class ConfigHash:
    actual: str
    recorded: str | None
    """None if there is no .config-hash, and empty if it does not name the config."""


class RoutingClient:
    def __init__(self, target: Target, instance: Instance) -> None:
        self.target = target
        self._name = instance.sandbox
        self._sandbox = SandboxClient(target, instance)
        self._state = StateClient(target, instance)

    @mutates
    def switch(self, route: Route, secrets: Mapping[str, str]) -> CommandResult:
        """Always verified: `--no-verify` would let a route that cannot work pass."""
        argv = self._setting(route)
        url, env = self._state.entry().endpoint_url or "", dict[str, str]()
        if route.provider == COMPATIBLE and urlsplit(url).hostname == HOST_ALIAS:
            # The host cannot resolve that name. Given these, it verifies from the sandbox instead.
            argv += ["--endpoint-url", url, "--credential-env", _KEY]
            argv += ["--inference-api", "openai-completions"]
            env = {name: value for name, value in secrets.items() if name == _KEY}
        return self.target.run(argv, env=env, timeout=300)

    @mutates
    def put_back(self, route: Route) -> CommandResult:
        """For cleanup, when the endpoint that would verify it may be gone."""
        return self.target.run([*self._setting(route), "--no-verify"], timeout=300)

    def _setting(self, route: Route) -> list[str]:
        argv = ["nemoclaw", "inference", "set", "--sandbox", self._name]
        return [*argv, "--provider", route.provider, "--model", route.model]

    def config_hash(self, agent: str) -> ConfigHash:
        folder, name = posixpath.split(CONFIG_FILES[agent])
        config = self._sandbox.observe(["cat", CONFIG_FILES[agent]], log_output=False)
        actual = hashlib.sha256(config.succeeded().raw_stdout).hexdigest()
        script = '[ -e "$1" ] || exit 44; cat "$1"'
        listing = self._sandbox.observe(["sh", "-c", script, "sh", f"{folder}/.config-hash"])
        if listing.exit_code == 44:
            return ConfigHash(actual, None)
        line = rf"(?m)^([0-9a-f]{{64}}) [ *](?:.*/)?{re.escape(name)}$"
        found = re.search(line, listing.succeeded().stdout)
        return ConfigHash(actual, found[1] if found else "")

    def agent_process(self) -> int:
        """The ID of the agent's gateway. Commands that it starts later have higher ones."""
        listing = self._sandbox.observe(["sh", "-c", _EACH_PROCESS]).stdout
        if not (ids := _AGENT_PROCESS.findall(listing)):
            message = "the sandbox shows no process of the agent's"
            raise ProbeError(message, expected="the agent's gateway", observed=listing)
        return min(map(int, ids))
