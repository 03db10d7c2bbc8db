"""The `nemoclaw` command, and its installer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..targets import CommandResult, Target, mutates, provisions
from .fields import Fields
from .instance import Instance

INSTALL_FLAGS = ("--non-interactive", "--yes-i-accept-third-party-software")

_VERSION = re.compile(r"^nemoclaw v?(\d+\.\d+\.\d+\S*)$", re.MULTILINE)
_PRESET_ROW = re.compile(r"^\s*([●○]) (\S+)", re.MULTILINE)
_PROVIDERS_HEADING = "Providers registered with the OpenShell gateway:"


@dataclass(frozen=True)
class ListedSandbox:
    agent: str
    provider: str | None
    model: str | None


@dataclass(frozen=True)
class SandboxHealth:
    exit_code: int
    phase: str | None
    gateway_state: str | None
    failure_layer: str | None
    inference_ok: bool | None
    inference_failure: str | None


@dataclass(frozen=True)
class CredentialListing:
    providers: list[str]
    output: str


class HostCliClient:
    def __init__(self, target: Target, instance: Instance) -> None:
        self.target = target
        self._sandbox = instance.sandbox

    def version(self) -> str:
        result = self._run("--version").succeeded()
        if not (found := _VERSION.search(result.output)):
            raise result.unreadable("a line such as `nemoclaw v0.0.114`")
        return found[1]

    def help(self) -> str:
        return self._run("--help").succeeded().output

    def presets(self) -> dict[str, bool]:
        """Each policy preset, and whether the product shows it as active."""
        result = self._run(self._sandbox, "policy", "list").succeeded()
        if not (rows := _PRESET_ROW.findall(result.output)):
            raise result.unreadable("a row for each preset")
        return {name: bullet == "●" for bullet, name in rows}

    @mutates  # it restores registry entries that it finds missing
    def sandboxes(self) -> dict[str, ListedSandbox]:
        listing = Fields(self._run("list", "--json").succeeded().json(), "`nemoclaw list`")
        return {
            row.need("name", str): ListedSandbox(
                row.maybe("agent", str) or "openclaw",
                row.maybe("provider", str),
                row.maybe("model", str),
            )
            for row in listing.rows("sandboxes")
        }

    @mutates  # it restarts a gateway that is down
    def credentials(self) -> CredentialListing:
        result = self._run("credentials", "list").succeeded()
        _, heading, rest = result.output.partition(_PROVIDERS_HEADING)
        if not heading and "No provider credentials registered" not in result.output:
            raise result.unreadable("a list of providers, or word that there are none")
        rows = re.match(r"(?:\n {4}\S.*)*", rest)
        names = [row.split()[0] for row in rows[0].splitlines() if row] if rows else []
        return CredentialListing(names, result.output)

    @mutates  # it repairs the gateway, the agent and the forwards
    def status(self) -> SandboxHealth:
        result = self._run(self._sandbox, "status", "--json", timeout=300)
        status = Fields(result.json(), "`nemoclaw NAME status`")
        status.need("name", str)
        return SandboxHealth(
            result.exit_code,
            status.maybe("phase", str),
            status.maybe("gatewayState", str),
            status.maybe("failureLayer", str),
            status.maybe("inferenceHealth.ok", bool),
            status.maybe("inferenceHealth.failureLabel", str),
        )

    @mutates
    def destroy(self) -> CommandResult:
        # --cleanup-gateway would also end every dashboard forward of this user's, ours or not.
        return self._run(self._sandbox, "destroy", "--yes", "--no-cleanup-gateway", timeout=240)

    @provisions
    def onboard(
        self, flags: Sequence[str], env: Mapping[str, str], timeout: float
    ) -> CommandResult:
        # Not --fresh, which also ends the dashboard forwards of sandboxes in other registries.
        argv = ["nemoclaw", "onboard", *flags, "--name", self._sandbox]
        return self.target.run(argv, env=env, timeout=timeout)

    @provisions
    def install(
        self, checkout: str, env: Mapping[str, str], end_stamp: str, timeout: float
    ) -> CommandResult:
        """Run a checkout's installer, which goes on to onboard. `end_stamp` is made at its end."""
        script = 'stamp=$1; shift; trap \': > "$stamp"\' EXIT; trap "exit 143" TERM; bash "$@"'
        argv = ["/bin/sh", "-c", script, "sh", end_stamp, "install.sh", *INSTALL_FLAGS]
        return self.target.run(argv, env=env, cwd=checkout, timeout=timeout)

    def _run(self, *arguments: str, timeout: float = 120) -> CommandResult:
        return self.target.run(["nemoclaw", *arguments], timeout=timeout)
