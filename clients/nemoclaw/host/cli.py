"""The `nemoclaw` command, and its installer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...targets import CommandResult, ProbeError, Target, mutates, provisions
from ..fields import Fields
from ..gateway.client import Route
from ..instance import Instance

INSTALL_FLAGS = ("--non-interactive", "--yes-i-accept-third-party-software")

_VERSION = re.compile(r"^nemoclaw v?(\d+\.\d+\.\d+\S*)$", re.MULTILINE)
_PRESET_ROW = re.compile(r"^\s*([●○]) (\S+)", re.MULTILINE)
# Without the gateway, Docker or Podman, `policy list` shows the registry's presets and exits 0.
_NOT_LIVE = re.compile(
    r"(?m)^[ ⚠]*(?:Could not query|Failure (?:layer|stage):).*|^ *● .*\(gateway unreachable\)\]"
)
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
    recorded: Route | None
    live: Route | None
    drifted: bool


@dataclass(frozen=True)
class CredentialListing:
    providers: list[str]
    output: str


class HostCliClient:
    def __init__(self, target: Target, instance: Instance) -> None:
        self.target = target
        self._sandbox = instance.sandbox
        self._home = instance.home

    def version(self, program: str = "nemoclaw") -> str:
        result = self.target.run([program, "--version"], timeout=120).succeeded()
        if not (found := _VERSION.search(result.output)):
            raise result.unreadable("a line such as `nemoclaw v0.0.114`")
        return found[1]

    def help(self) -> str:
        return self._run("--help").succeeded().output

    def capabilities(self) -> dict[str, str]:
        """What the product finds of this machine. The exit code only sums that up."""
        report = Fields(self._run("host", "probe", "--json").json(), "`nemoclaw host probe`")
        return {row.need("id", str): row.need("state", str) for row in report.rows("capabilities")}

    def route(self) -> Route:
        route = Fields(self._run("inference", "get", "--json").succeeded().json(), "the route")
        return Route(route.need("provider", str), route.need("model", str))

    @mutates  # it restarts a gateway that is down
    def upgrade_report(self) -> CommandResult:
        """Releases differ in whether findings make it exit 1."""
        return self._run("upgrade-sandboxes", "--check", timeout=240)

    def presets(self) -> dict[str, bool]:
        """Each policy preset, and whether the product finds it active on the gateway."""
        result = self._run(self._sandbox, "policy", "list").succeeded()
        if notice := _NOT_LIVE.search(result.output):
            message = "`nemoclaw NAME policy list` did not read the live policy"
            raise ProbeError(message, expected="the gateway's presets", observed=notice[0].strip())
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
            # Not the provider and model at the top, which repeat the live route if there is one.
            _route(status, "recordedRoute"),
            _route(status, "liveRoute"),
            status.has("routeDrift"),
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
        name = env.get("NEMOCLAW_SANDBOX_NAME", self._sandbox)
        argv = ["nemoclaw", "onboard", *flags, *(["--name", name] if name else [])]
        return self.target.run(argv, env=env, timeout=timeout)

    @provisions
    def install(
        self, source: str, env: Mapping[str, str], end_stamp: str, timeout: float
    ) -> CommandResult:
        """Run the installer of a checkout, or at a URL. It goes on to onboard."""
        if source.startswith("https://"):
            argv = [*_stamping(end_stamp), *_piping(source), "bash", "-s", "--", *INSTALL_FLAGS]
            return self.target.run(argv, env=env, cwd=self._home, timeout=timeout)
        argv = [*_stamping(end_stamp), "bash", "install.sh", *INSTALL_FLAGS]
        return self.target.run(argv, env=env, cwd=source, timeout=timeout)

    @provisions
    def launch(
        self, url: str, env: Mapping[str, str], end_stamp: str, timeout: float
    ) -> CommandResult:
        """Run a launchable's start-up script, as root."""
        argv = [*_stamping(end_stamp), *_piping(url), "sudo", "-n", "-E", "bash"]
        return self.target.run(argv, env=env, cwd=self._home, timeout=timeout)

    def _run(self, *arguments: str, timeout: float = 120) -> CommandResult:
        return self.target.run(["nemoclaw", *arguments], timeout=timeout)


def _route(status: Fields, name: str) -> Route | None:
    provider, model = (status.maybe(f"{name}.{key}", str) for key in ("provider", "model"))
    return Route(provider, model) if provider and model else None


def _stamping(end_stamp: str) -> list[str]:
    """Runs the words that follow, and makes that file however they end."""
    script = 'stamp=$1; shift; trap \': > "$stamp"\' EXIT; trap "exit 143" TERM; "$@"'
    return ["/bin/sh", "-c", script, "sh", end_stamp]


def _piping(url: str) -> list[str]:
    """Feeds a download to the words that follow. If it fails, they would run nothing and pass."""
    return ["bash", "-o", "pipefail", "-c", 'curl -fsSL "$0" | "$@"', url]
