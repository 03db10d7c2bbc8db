"""Works out what `apply` must do, and blocks if that could harm the user's sandboxes."""

from dataclasses import dataclass, field
from typing import Literal

from ....clients.nemoclaw import Clients, Instance, Route
from ....clients.nemoclaw.capture import gateway_ports
from ....clients.nemoclaw.gateway.ollama import PORT_VARIABLE
from ....clients.nemoclaw.instance import DEFAULT_GATEWAY_PORT
from ....clients.targets import DockerEngine
from ....engine import Context
from ..environment.requirements import docker_running
from ..onboarding.assertions.policy import RENAMED_BREW
from ..state.collection import rules_of
from ..state.drift import find_drift, same_endpoint
from ..support.user_install import find_installs
from .desired_state import DesiredState
from .lookup import capture_instance, find_instance, home_of, instances

_OWN_GATEWAY = "Put a free port in spec.onboarding.gateway.port, for a gateway of its own."


@dataclass(frozen=True)
class CurrentState:
    """What the target has now, and the action that `apply` must take."""

    gateway_port: int
    action: Literal["create", "keep", "replace"]
    neighbours: frozenset[str]
    """The gateway's other sandboxes."""
    installed: bool
    unfinished: bool
    """This sandbox's onboarding was interrupted, and NemoClaw would reuse its choices."""
    drift: list[str] = field(default_factory=list[str], compare=False)
    ports: dict[str, str] = field(default_factory=dict[str, str], compare=False)
    """Variables that keep a rehearsal off the ports of a real NemoClaw."""
    path: str = field(default="", compare=False)
    """The PATH on which the programs were found."""
    brew: str = field(default="brew", compare=False)
    """The sandbox's Homebrew preset. That of later releases opens less, and has another name."""


def preflight(
    ctx: Context, desired: DesiredState, *, may_replace: bool, rehearsal: bool
) -> CurrentState:
    """Choose the gateway's port, and assess the target."""
    docker_running.function(ctx)
    port = _gateway_port(ctx, desired, rehearsal)
    names: list[str] = ["NEMOCLAW_DASHBOARD_PORT", PORT_VARIABLE] if rehearsal else []
    ports = dict(zip(names, map(str, ctx.target.free_ports(len(names))), strict=True))
    return assess(ctx, desired, port, may_replace=may_replace, ports=ports)


def assess(
    ctx: Context, desired: DesiredState, port: int, *, may_replace: bool, ports: dict[str, str]
) -> CurrentState:
    """Decide whether to create, keep or replace the sandbox on this gateway."""
    instance = Instance(desired.sandbox, port, home_of(ctx))
    stack, name = Clients(ctx.target, instance), instance.sandbox
    installed = bool(ctx.target.which(ctx.setting("nemoclaw.command")) or find_installs(ctx))
    registered = stack.state.entries()
    live = _live_sandboxes(ctx, stack, list(registered))
    neighbours = frozenset({*registered, *live} - {name})
    brew = "brew"
    if name not in registered and name not in live:
        _require_unused_name(ctx, instance)
        action, drift = "create", list[str]()
    else:
        capture = capture_instance(ctx, instance)
        drift = find_drift(desired.choices, name, capture).problems
        brew = RENAMED_BREW if RENAMED_BREW in rules_of(capture.parts.get("policy", {})) else brew
        saved = stack.state.session()
        if saved and saved.sandbox == name and saved.status != "complete":
            drift.append("Its last onboarding did not finish.")
        action = "replace" if drift else "keep"
    if action == "replace" and not may_replace:
        ctx.block(
            "\n".join([f"The sandbox {name} exists, and may not match the manifest.", *drift]),
            "Add --replace to have NemoClaw recreate it, or name another with --sandbox.",
            code="sandbox-exists",
        )
    if action != "keep" and neighbours:
        _require_same_route(ctx, desired, stack, neighbours)
    unfinished = action != "keep" and _own_unfinished_onboarding(ctx, stack)
    path = ctx.target.environment["PATH"]
    return CurrentState(port, action, neighbours, installed, unfinished, drift, ports, path, brew)


def _own_unfinished_onboarding(ctx: Context, stack: Clients) -> bool:
    pid = stack.state.onboarding_pid()
    if pid and any(
        each.pid == pid and "onboard" in each.arguments for each in ctx.target.processes()
    ):
        reason = f"NemoClaw is onboarding now, in process {pid}."
        ctx.block(reason, "Wait for it to end.", code="target-busy")
    if (saved := stack.state.session()) is None or saved.status != "in_progress":
        return False
    if saved.sandbox not in (None, stack.instance.sandbox):
        ctx.block(
            f"The onboarding of {saved.sandbox} was interrupted, and NemoClaw would resume it.",
            f"Finish it with `nemoclaw onboard --resume`, or delete {stack.state.session_file}.",
            code="unfinished-onboarding",
        )
    return True


def _gateway_port(ctx: Context, desired: DesiredState, rehearsal: bool) -> int:
    stated = desired.choices.gateway_port
    if any(each.sandbox == desired.sandbox for each in instances(ctx)):
        instance = find_instance(ctx, desired.sandbox)
        if stated not in (None, instance.gateway_port):
            ctx.block(
                f"The sandbox {desired.sandbox} is on the gateway at port {instance.gateway_port}, "
                f"and cannot be moved to {stated}.",
                "Change the manifest's gateway.port, or name another sandbox with --sandbox.",
                code="sandbox-exists",
            )
        return instance.gateway_port
    env, port = ctx.target.environment, DEFAULT_GATEWAY_PORT
    if rehearsal:
        port = min(gateway_ports(ctx.target, home_of(ctx)) or ctx.target.free_ports(1))
    elif env.get("NEMOCLAW_GATEWAY_PORT", "").isdecimal():
        port = int(env["NEMOCLAW_GATEWAY_PORT"])
    return stated or port


def _live_sandboxes(ctx: Context, stack: Clients, registered: list[str]) -> list[str]:
    instance = stack.instance
    listening = ctx.target.port_is_open(instance.gateway_port)
    if listening and stack.gateway.status().status == "connected":
        return list(stack.gateway.sandboxes())
    if registered:
        ctx.block(
            f"The gateway {instance.gateway} does not answer, so onboarding could harm "
            f"{', '.join(registered)}.",
            f"`NEMOCLAW_GATEWAY_PORT={instance.gateway_port} nemoclaw {registered[0]} status` "
            "starts it again.",
            code="gateway-down",
        )
    if listening:
        reason = f"Something other than this user's gateway has port {instance.gateway_port}."
        ctx.block(reason, _OWN_GATEWAY, code="port-in-use")
    return []


def _require_unused_name(ctx: Context, instance: Instance) -> None:
    if found := DockerEngine(ctx.target).containers(instance.container_labels):
        ctx.block(
            f"The container {found[0].name} is a sandbox of that name, but none of this user's "
            "registries has it.",
            "Name another with --sandbox.",
            code="sandbox-exists",
        )


def _require_same_route(
    ctx: Context, desired: DesiredState, stack: Clients, neighbours: frozenset[str]
) -> None:
    """A gateway has one route and one endpoint for each provider, and onboarding sets both."""
    choices, entries = desired.choices, stack.state.entries()
    wanted, live = Route(choices.gateway_provider, choices.model or ""), stack.gateway.route()
    for name in sorted(neighbours):
        entry, harm = entries.get(name), ""
        if entry and entry.attached_provider:
            continue  # it has a provider and a model of its own
        own = Route(entry.provider or "", entry.model or "") if entry else None
        if entry is None:
            harm = "no registry says which endpoint it uses"
        elif other := next((each for each in (own, live) if each and each != wanted), None):
            asked = choices.model or "whichever model NemoClaw chooses"
            harm = f"it would go from {other.model} on {other.provider} to {asked}"
        elif choices.endpoint_url and not same_endpoint(entry.endpoint_url, choices.endpoint_url):
            harm = "its requests would go to this manifest's endpoint"
        if harm:
            ctx.block(
                f"The sandbox {name} shares the route of the gateway {stack.instance.gateway}, "
                f"and {harm}.",
                f"{_OWN_GATEWAY} Or name the same provider, model and endpoint.",
                code="shared-route",
            )
