"""A run's own NemoClaw instance: reserved apart from the operator's, and removed afterwards.

The product gets a private home, so its registry, its credentials and the selected gateway are
never the operator's. It also gets ports and a sandbox name of its own.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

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
from .retries import CONTAINERS_GONE, DESTROY

if TYPE_CHECKING:
    from ....onboarding import Translation

_KILL = 'kill -9 "$1"; for _ in 1 2 3; do kill -0 "$1" 2>/dev/null && sleep 1; done'


@dataclass(frozen=True)
class Surroundings:
    """The machine as it was before the product ran."""

    docker_host: str | None
    """None if no engine answered, so that no container can have been made."""
    processes: frozenset[str]
    """Only their digests, since a kept instance has this on disk."""

    def had(self, process: Process) -> bool:
        return _digest(process) in self.processes


@dataclass(frozen=True)
class Bystander:
    """A second sandbox of this run's, on the same gateway."""

    name: str
    dashboard_port: int
    expected: bool

    @property
    def env(self) -> dict[str, str]:
        return {
            "NEMOCLAW_SANDBOX_NAME": self.name,
            "NEMOCLAW_DASHBOARD_PORT": str(self.dashboard_port),
        }


@dataclass(frozen=True)
class Switched:
    """The instance now has the manifest's second provider."""


@dataclass(frozen=True)
class Lasting:
    """The instance is the operator's own, which `apply` sets up and nothing removes."""

    instance: Instance
    neighbours: frozenset[str]
    """The other sandboxes that its gateway had before."""


def _digest(process: Process) -> str:
    return hashlib.sha256(f"{process.pid} {process.arguments}".encode()).hexdigest()[:16]


def sandbox_name(ctx: Context) -> str:
    return f"seatrial-{ctx.token}"  # the product allows 19 characters


def _bystander_name(ctx: Context) -> str:
    return f"st-other-{ctx.token}"


def clients(ctx: Context) -> Clients:
    """The common clients, for this run's instance. They cannot be had for any other."""
    if lasting := ctx.shared_if_any(Lasting):
        return Clients(ctx.target, lasting.instance)
    env = ctx.target.environment
    if env.get("NEMOCLAW_SANDBOX_NAME") != sandbox_name(ctx):
        ctx.fail("there is no instance; build on a base of this pack", cause=Cause.HARNESS)
    instance = Instance(sandbox_name(ctx), int(env["NEMOCLAW_GATEWAY_PORT"]), env["HOME"])
    return Clients(ctx.target, instance)


def bystander(ctx: Context) -> Clients:
    return Clients(ctx.target, replace(clients(ctx).instance, sandbox=_bystander_name(ctx)))


def add_bystander(ctx: Context, *, expected: bool = True) -> Bystander:
    """Reserve a second name and port. Cleanup always looks for a sandbox of that name."""
    if (other := ctx.shared_if_any(Bystander)) is None:
        other = Bystander(_bystander_name(ctx), ctx.target.free_ports(1)[0], expected)
        ctx.share(other, lasting=True)
    return other


def besides_bystander(ctx: Context, found: Iterable[str]) -> list[str]:
    """Those of `found` that are not the bystander, which other checks judge."""
    if lasting := ctx.shared_if_any(Lasting):
        return [name for name in found if name not in lasting.neighbours]
    other = ctx.shared_if_any(Bystander)
    return [name for name in found if not (other and other.expected and name == other.name)]


def wanted(ctx: Context) -> "Translation":
    """What the manifest asks for."""
    from ....onboarding import Translation

    choices = ctx.shared(Translation)
    return choices.switch_to if choices.switch_to and ctx.shared_if_any(Switched) else choices


def put_first_on_path(ctx: Context, name: str, script: str) -> None:
    content = f"#!/bin/sh\n{script}\n".encode()
    ctx.target.write_file(f"{ctx.scratch()}/bin/{name}", content, mode=0o700)


def sandbox_containers(ctx: Context) -> list[Container]:
    if (host := ctx.shared(Surroundings).docker_host) is None:
        ctx.note("This machine runs no Docker engine, so it has no containers.")
        return []
    return DockerEngine(ctx.target, host).containers(clients(ctx).instance.container_labels)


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
    docker_host = note_surroundings(ctx).docker_host
    gateway_port, dashboard_port = ctx.target.free_ports(2)
    gateway_port = _port_from_manifest(ctx) or gateway_port
    scratch = ctx.scratch()
    home = f"{scratch}/home"
    ctx.set_env(
        HOME=home,
        XDG_CONFIG_HOME=f"{home}/.config",
        PATH=f"{scratch}/bin:{home}/.local/bin:{home}/.npm-global/bin:{env['PATH']}",
        # Docker's own settings stay the operator's: they hold its plugins and registry logins.
        DOCKER_CONFIG=env.get("DOCKER_CONFIG") or f"{env['HOME']}/.docker",
        NEMOCLAW_SANDBOX_NAME=sandbox_name(ctx),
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


def note_surroundings(ctx: Context) -> Surroundings:
    found = Surroundings(_answering_docker(ctx), frozenset(map(_digest, ctx.target.processes())))
    ctx.share(found, lasting=True)
    return found


def _answering_docker(ctx: Context) -> str | None:
    with suppress(Unreachable):
        docker = DockerEngine(ctx.target)
        docker.version()
        return docker.host
    return None


def _port_from_manifest(ctx: Context) -> int | None:
    port = wanted(ctx).gateway_port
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


@cleanup("nemoclaw.instance", timeout=800, policies=[DESTROY, CONTAINERS_GONE])
def remove_instance(ctx: Context, docker_host: str | None) -> None:
    """Ask the product to remove its sandboxes, remove whatever it left, and confirm the absence."""
    stacks = [clients(ctx), bystander(ctx)]
    port = stacks[0].instance.gateway_port
    for stack in stacks if ctx.target.port_is_open(port) else ():
        _ask_product(ctx, stack)
    ctx.stop_own_processes()
    _stop_restarted_gateway(ctx, stacks[0])
    if docker_host:
        docker, instances = DockerEngine(ctx.target, docker_host), [s.instance for s in stacks]
        _remove_containers(ctx, docker, instances)
        for instance in instances:
            for tag in docker.image_tags(instance.image_prefix):  # if onboarding did not finish
                docker.untag(tag)
    ctx.expect(ctx.target.port_is_open(port), "the gateway's port is open").is_false()


def _ask_product(ctx: Context, stack: Clients) -> None:
    """A broken product is the usual reason to be here, so none of its answers is relied on."""
    name = stack.instance.sandbox
    with suppress(ProbeError, TimedOut):
        if name in stack.state.entries() and (code := stack.cli.destroy().exit_code):
            ctx.remark(f"`nemoclaw destroy` exited {code} during cleanup; no check covers that.")
    with suppress(ProbeError, TimedOut):
        if name in stack.gateway.sandboxes():
            stack.gateway.delete_sandbox()


def _stop_restarted_gateway(ctx: Context, stack: Clients) -> None:
    """A command typed into a kept instance may have started it again, without the run's mark."""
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
        DESTROY,
        remove,
        lambda refusals: FailureClass.TRANSIENT_EXTERNAL if refusals and ours() else None,
        reconcile=lambda: bool(ours()),
        describe="\n".join,
    )
    ctx.poll(CONTAINERS_GONE, lambda: [item.name for item in ours()], lambda names: not names)
