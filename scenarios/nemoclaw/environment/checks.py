"""The checks of the base layer: the installed commands, and the platform."""

import re
from dataclasses import dataclass

from ....clients.nemoclaw import Clients
from ....clients.nemoclaw.host import programs
from ....clients.targets import DockerEngine
from ....engine import Context, Group, Phase, Step, check
from ..boundaries import CLI, DOCKER, HOST
from ..onboarding.run import FirstOnboarding
from ..support.features import require_command
from ..support.instance import choices_of, clients
from .installs.installer import Installed


@dataclass(frozen=True)
class VersionUnderTest:
    """The version that `nemoclaw` reported after the install."""

    version: str


@check("base.cli.installed", read_only=True, timeout=150, boundaries=[CLI])
def cli_installed(ctx: Context) -> None:
    """`nemoclaw` is on PATH, reports a version, and is the build that was just installed."""
    program = ctx.target.which("nemoclaw")
    ctx.expect(program, "the path of nemoclaw").is_not_empty()
    version = clients(ctx).cli.version()
    ctx.record_build(nemoclaw=version)
    ctx.share(VersionUnderTest(version), lasting=True)
    if installed := ctx.shared_if_any(Installed):
        tree = programs.source_tree(ctx.target, program or "")
        expected = ctx.target.real_path(installed.tree)
        ctx.expect(tree, "the source tree that nemoclaw runs").equals(expected)
        if installed.commit:
            commit = programs.revision(ctx.target, expected)["commit"]
            ctx.expect(commit, "the commit that was installed").equals(installed.commit)
        if installed.version:
            ctx.expect(version, "the version").equals(installed.version)
        # Only the installer adds this name, and it tells a user of Hermes to type it.
        if choices_of(ctx).agent == "hermes" and ctx.shared_if_any(FirstOnboarding):
            ctx.expect(ctx.target.which("nemohermes"), "the path of nemohermes").is_not_empty()


@check("base.cli.help", read_only=True, timeout=150, boundaries=[CLI])
def cli_help(ctx: Context) -> None:
    """`nemoclaw --help` succeeds, and offers onboarding."""
    ctx.expect(clients(ctx).cli.help(), "the help text").contains("nemoclaw onboard")


@check("base.openshell.installed", read_only=True, boundaries=[CLI])
def openshell_installed(ctx: Context) -> None:
    """`openshell` on PATH lists no gateway but the run's, and is a version that NemoClaw supports.

    Onboarding replaces any other version, so this is judged here only if the installer onboarded.
    """
    stack = clients(ctx)
    ctx.record_build(openshell=stack.gateway.cli_version())
    others = [name for name in stack.gateway.registered() if name != stack.instance.gateway]
    ctx.expect(others, "other gateways in the run's home").is_empty()
    if (first := ctx.shared_if_any(FirstOnboarding)) and first.run.succeeded:
        expect_supported_openshell(ctx)


def expect_supported_openshell(ctx: Context) -> None:
    """Expect an `openshell` within the versions that NemoClaw's blueprint names."""
    version, program = clients(ctx).gateway.cli_version(), ctx.target.which("nemoclaw")
    tree = program and programs.source_tree(ctx.target, program)
    oldest = tree and programs.oldest_openshell(ctx.target, tree)
    if not (tree and oldest) or "dev" in version:
        ctx.remark(
            f"OpenShell {version} was not compared with the versions that NemoClaw supports."
        )
        return
    newest = programs.newest_openshell(ctx.target, tree) or version
    ctx.expect(version, "OpenShell's version").satisfies(
        lambda found: _numbers(oldest) <= _numbers(found) <= _numbers(newest),
        f"from {oldest} to {newest}",
    )


def expect_declared_versions(ctx: Context, stack: Clients) -> None:
    """Expect every part of OpenShell, and the agent, in the versions that the release declares."""
    expect_supported_openshell(ctx)
    agent = choices_of(ctx).agent
    versions = {"the running gateway": stack.gateway.running_version()}
    for name in filter(ctx.target.which, ("openshell-gateway", "openshell-sandbox")):
        versions[name] = ctx.target.run([name, "--version"]).succeeded().output.partition(" ")[2]
    wanted = _numbers(stack.gateway.cli_version())
    for name, version in versions.items():
        ctx.expect(_numbers(version), f"the version of {name}").equals(wanted)
    tree = programs.source_tree(ctx.target, ctx.target.which("nemoclaw") or "nemoclaw")
    if declared := tree and programs.agent_version(ctx.target, tree, agent):
        ctx.expect(stack.agent.version(agent), f"the version of {agent}").equals(declared)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


BASE_INSTALLED = Group(
    "base-installed",
    [cli_installed, cli_help, openshell_installed],
    phase=Phase.ENVIRONMENT,
    description="The product's commands are in place, and are the right ones.",
)


_READY_FILE = "/var/run/nemoclaw-launchable-ready"


def _recognised(name: str, what: str, *capabilities: str) -> Step:
    def probe_host(ctx: Context) -> None:
        require_command(ctx, "host probe")
        found = clients(ctx).cli.capabilities()
        for capability in ("host.platform.supported", *capabilities):
            ctx.expect(found.get(capability), capability).equals("present")

    probe_host.__doc__ = f"`nemoclaw host probe` finds a supported machine, with {what}."
    return check(f"base.{name}.recognised", read_only=True, timeout=150, boundaries=[CLI])(
        probe_host
    )


@check("base.macos.docker-mode", read_only=True, boundaries=[DOCKER])
def docker_in_native_vm(ctx: Context) -> None:
    """Docker runs Linux containers for Apple silicon, with no emulation."""
    info = DockerEngine(ctx.target).info()
    ctx.record_build(docker_mode=info.get("OperatingSystem"))
    found = [info.get("OSType"), info.get("Architecture")]
    ctx.expect(found, "the engine's system and architecture").equals(["linux", "aarch64"])


@check("base.wsl.linux-programs", read_only=True, boundaries=[HOST])
def linux_programs(ctx: Context) -> None:
    """The commands are Linux programs, not the Windows ones that WSL also puts on PATH."""
    paths = [ctx.target.which(name) for name in ("nemoclaw", "openshell")]
    windows = [path for path in paths if re.match(r"/mnt/[a-z]/", path or "/mnt/c/")]
    ctx.expect(windows, "the commands that are missing, or on a Windows drive").is_empty()


@check("base.gpu.cdi-in-docker", read_only=True, boundaries=[DOCKER])
def docker_reads_cdi(ctx: Context) -> None:
    """Docker looks for CDI devices, so that a sandbox can be given the GPU."""
    folders = DockerEngine(ctx.target).info().get("CDISpecDirs")
    ctx.expect(folders, "the engine's CDI folders").is_not_empty()


@check("base.brev.ready", read_only=True, boundaries=[HOST])
def launchable_ready(ctx: Context) -> None:
    """The launchable has left its ready file, a log that says it is ready, and a built plugin."""
    ctx.expect(
        ctx.target.read_file(_READY_FILE) is not None, f"whether {_READY_FILE} exists"
    ).is_true()
    installed = ctx.shared_if_any(Installed)
    log = (
        f"{installed.tree.rpartition('/')[0]}/launch.log" if installed else "/tmp/launch-plugin.log"
    )
    ctx.expect(ctx.target.read_text(log), "the launch log").contains("=== Ready ===")
    if installed:
        built = ctx.target.run(["test", "-d", f"{installed.tree}/nemoclaw/dist"]).exit_code == 0
        ctx.expect(built, "whether the plugin's nemoclaw/dist exists").is_true()


def _group(name: str, description: str, *checks: Step) -> Group:
    return Group(f"platform-{name}", checks, phase=Phase.ENVIRONMENT, description=description)


_GPU = _group(
    "gpu",
    "The GPU can be handed to a container.",
    _recognised(
        "gpu", "a GPU and working CDI", "host.gpu.nvidia_available", "host.gpu.cdi_healthy"
    ),
    docker_reads_cdi,
)
BY_PLATFORM = {
    "macos": [
        _group(
            "macos",
            "NemoClaw can use this Mac.",
            _recognised("macos", "Apple silicon", "host.platform.macos_apple_silicon"),
            docker_in_native_vm,
        )
    ],
    "wsl": [
        _group(
            "wsl",
            "The product runs inside Ubuntu.",
            _recognised("wsl", "a Docker for WSL", "host.platform.wsl_runtime_available"),
            linux_programs,
        )
    ],
    "gpu": [_GPU],
    "brev": [_group("brev", "The launchable came up.", launchable_ready)],
    "spark": [
        _GPU,
        _group(
            "spark",
            "NemoClaw recognises the DGX Spark.",
            _recognised("spark", "DGX Spark hardware", "host.platform.dgx_spark"),
        ),
    ],
}
