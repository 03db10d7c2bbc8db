"""The `nemoclaw` command, and its installer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from ...targets import CommandResult, ProbeError, mutates, provisions
from ..fields import Fields
from ..instance import HOST_ALIAS, InstanceClient, Route
from .registry import StateClient

INSTALL_FLAGS = ("--non-interactive", "--yes-i-accept-third-party-software")

_VERSION = re.compile(r"^nemoclaw v?(\d+\.\d+\.\d+\S*)$", re.MULTILINE)
_PRESET_ROW = re.compile(r"^\s*([●○]) (\S+)", re.MULTILINE)
# Without the gateway, Docker or Podman, `policy list` shows the registry's presets and exits 0.
_NOT_LIVE = re.compile(
    r"(?m)^[ ⚠]*(?:Could not query|Failure (?:layer|stage):).*|^ *● .*\(gateway unreachable\)\]"
)
_KEY = "COMPATIBLE_API_KEY"
_PROVIDERS_HEADING = "Providers registered with the OpenShell gateway:"


@dataclass(frozen=True)
class ListedSandbox:
    """A row of `nemoclaw list`."""

    agent: str
    provider: str | None
    model: str | None


@dataclass(frozen=True)
class SandboxHealth:
    """The result of `nemoclaw NAME status --json`."""

    exit_code: int
    phase: str | None
    gateway_state: str | None
    failure_layer: str | None
    inference_ok: bool | None
    inference_failure: str | None
    recorded: Route | None
    live: Route | None
    """The shared route. It is not reported for a sandbox with an attached provider."""
    drifted: bool


@dataclass(frozen=True)
class CredentialListing:
    """The result of `nemoclaw credentials list`."""

    providers: list[str]
    output: str


class HostCliClient(InstanceClient):
    """Installs, onboards, lists and destroys through the `nemoclaw` command."""

    def version(self, program: str = "nemoclaw") -> str:
        """The version that the program prints, without its `v`."""
        result = self.target.run([program, "--version"], timeout=120).succeeded()
        if not (found := _VERSION.search(result.output)):
            raise result.unreadable("a line such as `nemoclaw v0.0.114`")
        return found[1]

    def help(self) -> str:
        """The output of `nemoclaw --help`."""
        return self.target.run(["nemoclaw", "--help"], timeout=120).succeeded().output

    def capabilities(self) -> dict[str, str]:
        """The state of each capability in `nemoclaw host probe`, whatever its exit code."""
        report = Fields(self._run("host", "probe", "--json").json(), "`nemoclaw host probe`")
        return {row.need("id", str): row.need("state", str) for row in report.rows("capabilities")}

    @mutates  # it restarts a gateway that is down
    def upgrade_report(self) -> CommandResult:
        """Run `upgrade-sandboxes --check`. Only some releases exit 1 on a finding."""
        return self._run("upgrade-sandboxes", "--check", timeout=240)

    def presets(self) -> dict[str, bool]:
        """Whether each policy preset is active on the gateway, according to the CLI."""
        result = self._nemoclaw("policy", "list").succeeded()
        if notice := _NOT_LIVE.search(result.output):
            message = "`nemoclaw NAME policy list` did not read the live policy"
            raise ProbeError(message, expected="the gateway's presets", observed=notice[0].strip())
        return parse_presets(result)

    def active_presets(self) -> set[str]:
        """The presets that `policy list` shows as active."""
        return {name for name, active in self.presets().items() if active}

    @mutates  # it restores registry entries that it finds missing
    def sandboxes(self) -> dict[str, ListedSandbox]:
        """The rows of `nemoclaw list`, by name."""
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
    def credentials(self, env: Mapping[str, str] | None = None) -> CredentialListing:
        """Run `nemoclaw credentials list`."""
        return parse_credentials(self._run("credentials", "list", env=env).succeeded())

    @mutates  # it repairs the gateway, the agent and the forwards
    def status(self) -> SandboxHealth:
        """Parse `status --json`, whatever its exit code."""
        result = self._nemoclaw("status", "--json", timeout=300)
        status = Fields(result.json(), "`nemoclaw NAME status`")
        status.need("name", str)
        # During an outage of NVIDIA's endpoint, later releases say `ok` and `degraded`, and exit 0.
        degraded = status.maybe("inferenceHealth.degraded", bool)
        return SandboxHealth(
            result.exit_code,
            status.maybe("phase", str),
            status.maybe("gatewayState", str),
            status.maybe("failureLayer", str),
            False if degraded else status.maybe("inferenceHealth.ok", bool),
            "unhealthy" if degraded else status.maybe("inferenceHealth.failureLabel", str),
            # The top-level provider and model only repeat the live route, if there is one.
            _route(status, "recordedRoute"),
            _route(status, "liveRoute"),
            status.has("routeDrift"),
        )

    @mutates
    def destroy(self) -> CommandResult:
        """Destroy the sandbox, and leave its gateway running."""
        # --cleanup-gateway would also end the user's other dashboard forwards.
        return self._nemoclaw("destroy", "--yes", "--no-cleanup-gateway", timeout=240)

    @mutates
    def set_route(self, route: Route, secrets: Mapping[str, str]) -> CommandResult:
        """Run `inference set` with verification, so that a broken route fails."""
        argv, env = self.route_call(route, secrets)
        return self.target.run(argv, env=env, timeout=300)

    @mutates
    def set_hermes_route(self, route: Route, secrets: Mapping[str, str]) -> CommandResult:
        """Like `set_route`, but let `nemohermes` find the sandbox, if it is there and can."""
        alias, program = (self.target.which(name) or "" for name in ("nemohermes", "nemoclaw"))
        only_one = len(StateClient(self.target, self._instance).entries()) == 1
        if not (only_one and alias == f"{program.removesuffix('nemoclaw')}nemohermes"):
            return self.set_route(route, secrets)
        argv, env = self.route_call(route, secrets)
        options = argv[argv.index("--provider") :]
        return self.target.run(["nemohermes", "inference", "set", *options], env=env, timeout=300)

    def route_call(
        self, route: Route, secrets: Mapping[str, str]
    ) -> tuple[list[str], dict[str, str]]:
        """The command line and the variables that `set_route` runs."""
        argv = self.route_command(route)
        url = StateClient(self.target, self._instance).entry().endpoint_url or ""
        env: dict[str, str] = {}
        if route.provider == "compatible-endpoint" and urlsplit(url).hostname == HOST_ALIAS:
            # The host cannot resolve that name. These flags make it verify from the sandbox.
            argv += ["--endpoint-url", url, "--credential-env", _KEY]
            argv += ["--inference-api", "openai-completions"]
            env = {name: value for name, value in secrets.items() if name == _KEY}
        return argv, env

    @mutates
    def restore_route(self, route: Route) -> CommandResult:
        """Set the route without verification, since the endpoint may be gone by cleanup."""
        return self.target.run([*self.route_command(route), "--no-verify"], timeout=300)

    def route_command(self, route: Route) -> list[str]:
        """The plain command line of `inference set`."""
        argv = ["nemoclaw", "inference", "set", "--sandbox", self._instance.sandbox]
        return [*argv, "--provider", route.provider, "--model", route.model]

    @provisions
    def onboard(
        self, flags: Sequence[str], env: Mapping[str, str], timeout: float
    ) -> CommandResult:
        """Run `nemoclaw onboard`. NEMOCLAW_SANDBOX_NAME in `env` overrides the sandbox's name."""
        # Not --fresh, which also ends the dashboard forwards of sandboxes in other registries.
        name = env.get("NEMOCLAW_SANDBOX_NAME", self._instance.sandbox)
        argv = ["nemoclaw", "onboard", *flags, *(["--name", name] if name else [])]
        return self.target.run(argv, env=env, timeout=timeout)

    @provisions
    def onboard_from_variables(
        self, env: Mapping[str, str], timeout: float, *flags: str
    ) -> CommandResult:
        """Run `nemoclaw onboard --non-interactive`, with only these flags and no NEMOCLAW_YES."""
        given = {**env, "NEMOCLAW_SANDBOX_NAME": self._instance.sandbox}
        given.pop("NEMOCLAW_YES", None)
        argv = ["nemoclaw", "onboard", "--non-interactive", *flags]
        return self.target.run(argv, env=given, timeout=timeout)

    @provisions
    def resume(self, env: Mapping[str, str], timeout: float) -> CommandResult:
        """Run the `onboard --resume` that a failed onboarding advises. It has no --name."""
        argv = ["nemoclaw", "onboard", "--resume", "--non-interactive"]
        return self.target.run(argv, env=env, timeout=timeout)

    @provisions
    def install(
        self, source: str, env: Mapping[str, str], end_stamp: str, timeout: float
    ) -> CommandResult:
        """Run the installer of a checkout or at a URL. The installer also onboards."""
        # A flag would hide an installer that overlooks the variable.
        accepted = env.get("NEMOCLAW_ACCEPT_THIRD_PARTY_SOFTWARE") == "1"
        if source.startswith("https://"):
            shell = ["bash"] if accepted else ["bash", "-s", "--", *INSTALL_FLAGS]
            argv = [*_with_end_stamp(end_stamp), *_pipe_from(source), *shell]
            return self.target.run(argv, env=env, cwd=self._instance.home, timeout=timeout)
        argv = self.install_command(end_stamp, ["--non-interactive"] if accepted else INSTALL_FLAGS)
        return self.target.run(argv, env=env, cwd=source, timeout=timeout)

    def install_command(self, end_stamp: str, flags: Sequence[str] = INSTALL_FLAGS) -> list[str]:
        """The command line that runs the installer of the checkout in the working folder."""
        return [*_with_end_stamp(end_stamp), "bash", "install.sh", *flags]

    @provisions
    def launch(
        self, url: str, env: Mapping[str, str], end_stamp: str, timeout: float
    ) -> CommandResult:
        """Run a launchable's start-up script, as root."""
        argv = [*_with_end_stamp(end_stamp), *_pipe_from(url), "sudo", "-n", "-E", "bash"]
        return self.target.run(argv, env=env, cwd=self._instance.home, timeout=timeout)

    def _run(
        self, *arguments: str, timeout: float = 120, env: Mapping[str, str] | None = None
    ) -> CommandResult:
        with self._host_lock:
            return self.target.run(["nemoclaw", *arguments], env=env, timeout=timeout)


def parse_credentials(result: CommandResult) -> CredentialListing:
    """The providers in the output of `credentials list`."""
    _, heading, rest = result.output.partition(_PROVIDERS_HEADING)
    if not heading and "No provider credentials registered" not in result.output:
        raise result.unreadable("a list of providers, or a notice that there are none")
    rows = re.match(r"(?:\n {4}\S.*)*", rest)
    names = [row.split()[0] for row in rows[0].splitlines() if row] if rows else []
    return CredentialListing(names, result.output)


def parse_presets(result: CommandResult) -> dict[str, bool]:
    """Whether `policy list` shows each preset as active."""
    if not (rows := _PRESET_ROW.findall(result.output)):
        raise result.unreadable("a row for each preset")
    return {name: bullet == "●" for bullet, name in rows}


def _route(status: Fields, name: str) -> Route | None:
    provider, model = (status.maybe(f"{name}.{key}", str) for key in ("provider", "model"))
    return Route(provider, model) if provider and model else None


def _with_end_stamp(end_stamp: str) -> list[str]:
    """A command prefix that creates this file when the command ends.

    It does not if a signal ends the command after its run has died. That is `clean`, at some later
    time, and whatever was installed since then may be the user's.
    """
    on_exit = 'if [ $? -lt 128 ] || kill -0 $PPID 2>/dev/null; then : > "$stamp"; fi'
    script = f'stamp=$1; shift; trap \'{on_exit}\' EXIT; trap "exit 143" TERM; "$@"'
    return ["/bin/sh", "-c", script, "sh", end_stamp]


def _pipe_from(url: str) -> list[str]:
    """A command prefix that pipes in a download, and fails if the download does."""
    return ["bash", "-o", "pipefail", "-c", 'curl -fsSL "$0" | "$@"', url]
