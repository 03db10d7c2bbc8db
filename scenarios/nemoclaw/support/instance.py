"""A run's own NemoClaw instance, from its reservation to its removal.

NemoClaw gets a private home, its own ports and a unique sandbox name, so a run never touches the
user's registry, credentials or selected gateway.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from ....clients.nemoclaw import Clients, Instance
from ....clients.nemoclaw.host.registry import CANARY
from ....clients.nemoclaw.instance import DEFAULT_GATEWAY_PORT
from ....clients.targets import Container, DockerEngine, Process
from ....engine import (
    Cause,
    Context,
    FailureClass,
    Phase,
    ProbeError,
    TimedOut,
    Unreachable,
    action,
    cleanup,
    collector,
)
from ..boundaries import DOCKER, HOST
from .retries import CONTAINER_REMOVAL, CONTAINERS_GONE

if TYPE_CHECKING:
    from ....onboarding import Translation

_KILL = 'kill -9 "$1"; for _ in 1 2 3; do kill -0 "$1" 2>/dev/null && sleep 1; done'


@dataclass(frozen=True)
class HostBaseline:
    """The machine as it was before the product ran."""

    stored_name: ClassVar[str] = "Surroundings"
    docker_host: str | None
    """None if no engine answered, so that no container can have been made."""
    processes: frozenset[str]
    """Digests only, since a kept instance stores this on disk."""

    def had(self, process: Process) -> bool:
        """Whether this process was running then."""
        return _digest(process) in self.processes


@dataclass(frozen=True)
class SecondSandbox:
    """A second sandbox that the run makes on the same gateway."""

    stored_name: ClassVar[str] = "Bystander"
    name: str
    dashboard_port: int
    expected: bool

    @property
    def env(self) -> dict[str, str]:
        """The variables that make onboarding create this sandbox."""
        return {
            "NEMOCLAW_SANDBOX_NAME": self.name,
            "NEMOCLAW_DASHBOARD_PORT": str(self.dashboard_port),
        }


@dataclass(frozen=True)
class Switched:
    """The instance now has the manifest's second provider."""


@dataclass(frozen=True)
class UserInstance:
    """The user's own instance, which `apply` sets up and no cleanup removes."""

    instance: Instance
    neighbours: frozenset[str]
    """The other sandboxes that its gateway had before."""


def _digest(process: Process) -> str:
    return hashlib.sha256(f"{process.pid} {process.arguments}".encode()).hexdigest()[:16]


def _sandbox_name(ctx: Context) -> str:
    return f"seatrial-{ctx.token}"  # the product allows 19 characters


def _second_name(ctx: Context) -> str:
    return f"st-other-{ctx.token}"


def clients(ctx: Context) -> Clients:
    """The clients of this run's instance."""
    if own := ctx.shared_if_any(UserInstance):
        return Clients(ctx.target, own.instance)
    env = ctx.target.environment
    if env.get("NEMOCLAW_SANDBOX_NAME") != _sandbox_name(ctx):
        ctx.fail("there is no instance; build on a base of this pack", cause=Cause.HARNESS)
    instance = Instance(_sandbox_name(ctx), int(env["NEMOCLAW_GATEWAY_PORT"]), env["HOME"])
    return Clients(ctx.target, instance)


def second_clients(ctx: Context) -> Clients:
    """The clients of the run's second sandbox."""
    return Clients(ctx.target, replace(clients(ctx).instance, sandbox=_second_name(ctx)))


def reserve_second_sandbox(ctx: Context, *, expected: bool = True) -> SecondSandbox:
    """Reserve a second name and port. Cleanup always looks for a sandbox of that name."""
    if (other := ctx.shared_if_any(SecondSandbox)) is None:
        other = SecondSandbox(_second_name(ctx), ctx.target.free_ports(1)[0], expected)
        ctx.share(other, lasting=True)
    return other


def without_other_sandboxes(ctx: Context, found: Iterable[str]) -> list[str]:
    """Drop the second sandbox, or the user's other sandboxes, from these names."""
    if own := ctx.shared_if_any(UserInstance):
        return [name for name in found if name not in own.neighbours]
    other = ctx.shared_if_any(SecondSandbox)
    return [name for name in found if not (other and other.expected and name == other.name)]


def choices_of(ctx: Context) -> "Translation":
    """The manifest's onboarding choices, or those of `switchTo` after a switch."""
    from ....onboarding import Translation

    choices = ctx.shared(Translation)
    return choices.switch_to if choices.switch_to and ctx.shared_if_any(Switched) else choices


def put_first_on_path(ctx: Context, name: str, script: str) -> None:
    """Shadow a program with a shell script."""
    content = f"#!/bin/sh\n{script}\n".encode()
    ctx.target.write_file(f"{ctx.scratch()}/bin/{name}", content, mode=0o700)


def sandbox_containers(ctx: Context) -> list[Container]:
    """The Docker containers of the run's sandbox."""
    if (host := ctx.shared(HostBaseline).docker_host) is None:
        ctx.note("This machine runs no Docker engine, so it has no containers.")
        return []
    return DockerEngine(ctx.target, host).containers(clients(ctx).instance.container_labels)


def find_own_process(ctx: Context, pid: object, program: str) -> Process | None:
    """A pid file can name any process, so accept only that program, started by this run."""
    own = ctx.own_processes()
    return next((p for p in own if str(p.pid) == str(pid) and program in p.arguments), None)


@action(
    "base.instance.reserve",
    boundaries=[HOST, DOCKER],
    phase=Phase.ENVIRONMENT,
    changes="Makes a private home for NemoClaw, in ~/.seatrial-<random>.",
    removes="That home, and the run's own sandbox, gateway and processes.",
)
def reserve_instance(ctx: Context) -> None:
    """Give the product a private home, its own ports and a unique sandbox name."""
    env = ctx.target.environment
    docker_host = record_host_baseline(ctx).docker_host
    gateway_port, dashboard_port = ctx.target.free_ports(2)
    gateway_port = _port_from_manifest(ctx) or gateway_port
    scratch = ctx.scratch()
    home, temporary = f"{scratch}/home", f"{scratch}/tmp"
    ctx.target.run(["mkdir", "-p", temporary]).succeeded()
    ctx.set_env(
        HOME=home,
        XDG_CONFIG_HOME=f"{home}/.config",
        TMPDIR=temporary,  # a command that is cut off leaves files there, such as a build context
        PATH=f"{scratch}/bin:{home}/.local/bin:{env['PATH']}",
        # Docker's own settings stay the user's: they hold its plugins and registry logins.
        DOCKER_CONFIG=env.get("DOCKER_CONFIG") or f"{env['HOME']}/.docker",
        NEMOCLAW_SANDBOX_NAME=_sandbox_name(ctx),
        NEMOCLAW_GATEWAY_PORT=str(gateway_port),
        NEMOCLAW_DASHBOARD_PORT=str(dashboard_port),
    )
    if docker_host:
        ctx.set_env(DOCKER_HOST=docker_host)
    instance = clients(ctx).instance
    ctx.target.write_file(clients(ctx).state.canary_file, CANARY.encode())  # makes the home, too
    if docker_host and DockerEngine(ctx.target).containers({}, name=instance.gateway_container):
        ctx.block(
            f"The container {instance.gateway_container} already has this gateway's port.",
            "Choose another gateway.port in the manifest, or leave it out.",
            code="port-in-use",
        )
    ctx.export(E2E_SANDBOX_NAME=instance.sandbox, E2E_OPENSHELL_GATEWAY=instance.gateway)
    label = f"remove the sandbox {instance.sandbox} and the gateway {instance.gateway}"
    ctx.defer(label, remove_instance, docker_host=docker_host)


def record_host_baseline(ctx: Context) -> HostBaseline:
    """Share the machine's state before NemoClaw runs."""
    found = HostBaseline(_find_docker_host(ctx), frozenset(map(_digest, ctx.target.processes())))
    ctx.share(found, lasting=True)
    return found


def _find_docker_host(ctx: Context) -> str | None:
    with suppress(Unreachable):
        docker = DockerEngine(ctx.target)
        docker.version()
        return docker.host
    return None


def _port_from_manifest(ctx: Context) -> int | None:
    port = choices_of(ctx).gateway_port
    if port in (None, DEFAULT_GATEWAY_PORT):
        return None
    if ctx.target.port_is_open(port):
        ctx.block(
            f"The manifest's gateway port {port} is in use.",
            "Free it, or take gateway.port out of the manifest.",
            code="port-in-use",
        )
    return port


@collector("nemoclaw.logs")
def collect_logs(ctx: Context) -> None:
    """Save the registry, the onboarding session, and the gateway's and the sandbox's logs."""
    stack = clients(ctx)
    for path, text in stack.state.diagnostics().items():
        if text is not None:
            ctx.note(f"--- {path}", text)
    if ctx.target.port_is_open(stack.instance.gateway_port):
        stack.gateway.sandbox_log(200)


@cleanup("nemoclaw.instance", timeout=800, policies=[CONTAINER_REMOVAL, CONTAINERS_GONE])
def remove_instance(ctx: Context, docker_host: str | None) -> None:
    """Destroy the run's sandboxes, remove whatever is left, and confirm that it is gone."""
    stacks = [clients(ctx), second_clients(ctx)]
    port = stacks[0].instance.gateway_port
    for stack in stacks if ctx.target.port_is_open(port) else ():
        _destroy_with_cli(ctx, stack)
    ctx.stop_own_processes()
    _stop_restarted_gateway(ctx, stacks[0])
    if docker_host:
        docker, instances = DockerEngine(ctx.target, docker_host), [s.instance for s in stacks]
        _remove_containers(ctx, docker, instances)
        for instance in instances:
            for tag in docker.image_tags(instance.image_prefix):  # if onboarding did not finish
                docker.untag(tag)
            for volume in docker.volumes(instance.volume_pattern):  # `destroy` can leave it
                docker.remove_volume(volume)
    ctx.expect(ctx.target.port_is_open(port), "whether the gateway's port is open").is_false()


def _destroy_with_cli(ctx: Context, stack: Clients) -> None:
    """Errors are ignored, since the product may be broken."""
    name = stack.instance.sandbox
    with suppress(ProbeError, TimedOut):
        if name in stack.state.entries() and (code := stack.cli.destroy().exit_code):
            ctx.remark(f"`nemoclaw destroy` exited {code} during cleanup; no check covers that.")
    with suppress(ProbeError, TimedOut):
        if name in stack.gateway.sandboxes():
            stack.gateway.delete_sandbox()


def _stop_restarted_gateway(ctx: Context, stack: Clients) -> None:
    """A user's command on a kept instance may have restarted it without the run's mark."""
    pid, title = stack.state.gateway_pid(), f"[nemoclaw={stack.instance.gateway};"
    if pid and any(str(p.pid) == pid and title in p.arguments for p in ctx.target.processes()):
        ctx.target.run(["/bin/sh", "-c", _KILL, "sh", pid], timeout=20)


def _remove_containers(ctx: Context, docker: DockerEngine, instances: list[Instance]) -> None:
    def ours() -> list[Container]:
        # The labels have the run's random names, and no container had the gateway's name before.
        sandboxes = [
            item for each in instances for item in docker.containers(each.container_labels)
        ]
        return sandboxes + docker.containers({}, name=instances[0].gateway_container)

    def remove() -> list[str]:
        refusals: list[str] = []
        for container in ours():
            try:
                docker.remove(container)
            except ProbeError as error:
                refusals += [] if "already in progress" in str(error) else [str(error)]
        return refusals

    ctx.retry(
        CONTAINER_REMOVAL,
        remove,
        lambda refusals: FailureClass.TRANSIENT_EXTERNAL if refusals and ours() else None,
        reconcile=lambda: bool(ours()),
        describe="\n".join,
    )
    ctx.poll(CONTAINERS_GONE, lambda: [item.name for item in ours()], lambda names: not names)
