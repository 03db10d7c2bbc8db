"""A run's own NemoClaw instance: reserved apart from the operator's, and removed afterwards.

The product gets a private home, so its registry, its credentials and the selected gateway are
never the operator's. It also gets ports and a sandbox name of its own.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...clients.nemoclaw import Clients, Instance
from ...clients.nemoclaw.instance import DEFAULT_GATEWAY_PORT
from ...clients.targets import Container, DockerEngine
from ...engine import Cause, Context, Phase, TargetError, Unreachable, action, cleanup, collector
from .boundaries import DOCKER, HOST
from .policies import CONTAINERS_GONE

if TYPE_CHECKING:
    from ...onboarding import Translation


@dataclass(frozen=True)
class Surroundings:
    """The machine as it was before the product ran."""

    docker_host: str | None
    """None if no engine answered, so that no container can have been made."""
    processes: frozenset[tuple[int, str]]


def sandbox_name(ctx: Context) -> str:
    return f"seatrial-{ctx.token}"  # the product allows 19 characters


def clients(ctx: Context) -> Clients:
    """The six clients, for this run's instance. They cannot be had for any other."""
    env = ctx.target.environment
    if env.get("NEMOCLAW_SANDBOX_NAME") != sandbox_name(ctx):
        ctx.fail("there is no instance; build on a base of this pack", cause=Cause.HARNESS)
    instance = Instance(sandbox_name(ctx), int(env["NEMOCLAW_GATEWAY_PORT"]), env["HOME"])
    return Clients(ctx.target, instance)


def wanted(ctx: Context) -> "Translation":
    """What the manifest asks for."""
    from ...onboarding import Translation

    return ctx.shared(Translation)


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
    docker_host = _answering_docker(ctx)
    processes = frozenset((process.pid, process.arguments) for process in ctx.target.processes())
    ctx.share(Surroundings(docker_host, processes))

    gateway_port, dashboard_port = ctx.target.free_ports(2)
    gateway_port = _port_from_manifest(ctx) or gateway_port
    scratch = ctx.scratch()
    home = f"{scratch}/home"
    ctx.target.run(["mkdir", "-p", home]).succeeded()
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
    if docker_host and DockerEngine(ctx.target).containers({}, name=instance.gateway_container):
        ctx.block(
            f"The container {instance.gateway_container} already has this gateway's port.",
            "Choose another gateway.port in the manifest, or leave it out.",
            code="port-in-use",
        )
    ctx.export(E2E_SANDBOX_NAME=instance.sandbox, E2E_OPENSHELL_GATEWAY=instance.gateway)
    label = f"remove the sandbox {instance.sandbox} and the gateway {instance.gateway}"
    ctx.defer(label, remove_instance, docker_host=docker_host)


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


@cleanup("nemoclaw.instance", timeout=600, policies=[CONTAINERS_GONE])
def remove_instance(ctx: Context, docker_host: str | None) -> None:
    """Ask the product to remove the sandbox, remove whatever it left, and confirm the absence."""
    stack = clients(ctx)
    instance = stack.instance
    if ctx.target.port_is_open(instance.gateway_port):
        # A broken product is the usual reason to be here, so none of its answers is relied on.
        with suppress(TargetError):
            if instance.sandbox in stack.state.entries():
                _destroy(ctx, stack)
        with suppress(TargetError):
            if instance.sandbox in stack.gateway.sandboxes():
                stack.gateway.delete_sandbox()
    ctx.stop_own_processes()
    if docker_host:
        docker = DockerEngine(ctx.target, docker_host)
        _remove_containers(ctx, docker, instance)
        for tag in docker.image_tags(instance.image_prefix):  # left if onboarding did not finish
            docker.untag(tag)
    ctx.expect(
        ctx.target.port_is_open(instance.gateway_port), "the gateway's port is open"
    ).is_false()


def _destroy(ctx: Context, stack: Clients) -> None:
    if code := stack.cli.destroy().exit_code:
        ctx.remark(f"`nemoclaw destroy` exited {code} during cleanup; no check covers it.")


def _remove_containers(ctx: Context, docker: DockerEngine, instance: Instance) -> None:
    def ours() -> list[Container]:
        # The label has the run's random name, and no container had the gateway's name before.
        return docker.containers(instance.container_labels) + docker.containers(
            {}, name=instance.gateway_container
        )

    for container in ours():
        with suppress(TargetError):  # the gateway may be removing it already
            docker.remove(container)
    ctx.poll(CONTAINERS_GONE, lambda: [item.name for item in ours()], lambda names: not names)
