"""The probes of an expected state. Each returns the value that it observed."""

import re
from dataclasses import replace

from ....clients.nemoclaw import Reply
from ....clients.nemoclaw.gateway.inference import AttachedProvider
from ....engine import Context, Probe, ProbeError, Step, probe
from ..boundaries import AGENT, CLI, DOCKER, GATEWAY, HOST, PROVIDER, SANDBOX, STATE
from ..support.channels import Rotated
from ..support.instance import HostBaseline, choices_of, clients, sandbox_containers, second_clients
from ..support.retries import AGENT_HEALTHY, INFERENCE_PROBE, classify_probe

_INFERENCE_LOCAL = "inference-local"
_GATEWAY = "openshell-gateway"
_RUNS_GATEWAY = re.compile(rf"(?:\S*sh )?(?:\S*/)?{_GATEWAY}(?![\w.-])")


def gateway_traces(ctx: Context) -> list[str]:
    """Every sign of a gateway: its registrations, listener and processes."""
    stack = clients(ctx)
    port = stack.instance.gateway_port
    traces = [f"the registration {name}" for name in stack.gateway.registered()]
    if ctx.target.port_is_open(port):
        traces.append(f"a listener on port {port}")
    before, own = ctx.shared(HostBaseline), ctx.own_processes()
    for process in ctx.target.processes():
        # A process that cleared its environment has no mark, so it is found only by being new.
        unclaimed = not process.mark and not before.had(process)
        if (process in own and _GATEWAY in process.arguments) or (
            unclaimed and _RUNS_GATEWAY.match(process.arguments)
        ):
            traces.append(f"process {process.pid}")
    return traces


def sandbox_traces(ctx: Context) -> list[str]:
    """The sandboxes in any registry, in Docker and on the gateway."""
    stack = clients(ctx)
    traces = [f"the registry entry {name}" for name in stack.state.names_in_any_registry()]
    traces += [f"the container {container.name}" for container in sandbox_containers(ctx)]
    if ctx.target.port_is_open(stack.instance.gateway_port):
        traces += [f"the gateway's sandbox {name}" for name in stack.gateway.sandboxes()]
    return traces


HEALTHY_STATUSES = (200, 401)
"""An agent gateway that demands a token is still up."""

_PROVIDER_KINDS = {
    "nvidia-prod": "nvidia",
    "ollama-local": "ollama",
    "compatible-endpoint": "openai-compatible",
}


def forwarded_status(ctx: Context) -> int | str:
    """The status of the agent's /health on the forwarded port, or the error."""
    try:
        return clients(ctx).agent.health_forwarded().status
    except ProbeError as error:  # a restart can also cut an answer short
        return str(error)


def wait_for_agent(ctx: Context) -> Reply:
    """Poll /health inside the sandbox. The step must declare AGENT_HEALTHY."""
    health = clients(ctx).agent.health_inside
    return ctx.poll(AGENT_HEALTHY, health, lambda reply: reply.status in HEALTHY_STATUSES)


@probe("cli.installed", timeout=150, boundaries=[CLI])
def cli_installed(ctx: Context) -> bool:
    """`nemoclaw` is still on PATH, and still starts."""
    return ctx.target.which("nemoclaw") is not None and bool(clients(ctx).cli.version())


@probe("gateway.expected", boundaries=[GATEWAY, HOST])
def gateway_presence(ctx: Context) -> str:
    """Whether an OpenShell gateway is registered, listening or running."""
    return "present" if gateway_traces(ctx) else "absent"


@probe("gateway.health", timeout=420, boundaries=[GATEWAY, AGENT], policies=[AGENT_HEALTHY])
def gateway_health(ctx: Context) -> str:
    """OpenShell's gateway is connected, and the agent answers /health in the sandbox."""
    if (status := clients(ctx).gateway.status().status) != "connected":
        return f"OpenShell's gateway is {status}"
    wait_for_agent(ctx)
    return "healthy"


@probe("sandbox.expected", boundaries=[STATE, DOCKER, GATEWAY])
def sandbox_presence(ctx: Context) -> str:
    """Whether a registry, Docker or the gateway has a sandbox."""
    return "present" if sandbox_traces(ctx) else "absent"


@probe("sandbox.status", boundaries=[GATEWAY, DOCKER])
def sandbox_status(ctx: Context) -> str:
    """The gateway calls the sandbox Ready, and Docker runs exactly one container for it."""
    phase = clients(ctx).gateway.phase() or "unknown"
    states = [container.state for container in sandbox_containers(ctx)]
    if phase == "Ready" and states == ["running"]:
        return "running"
    return f"{phase} on the gateway, {' and '.join(states) or 'no container'} in Docker"


@probe("sandbox.agent", timeout=150, boundaries=[SANDBOX, AGENT, STATE])
def sandbox_agent(ctx: Context) -> str:
    """Which agent the sandbox really holds. The registry must agree."""
    stack = clients(ctx)
    agent, installed = stack.state.entry().agent, stack.agent.installed()
    if installed != [agent]:
        return f"{' and '.join(installed) or 'no agent'} in the sandbox, {agent} in the registry"
    ctx.record_build(**{agent: stack.agent.version(agent)})
    return agent


@probe(
    "inference.expected", timeout=180, boundaries=[SANDBOX, PROVIDER], policies=[INFERENCE_PROBE]
)
def inference_availability(ctx: Context) -> str:
    """The inference route answers a request from inside the sandbox."""
    ctx.retry(INFERENCE_PROBE, clients(ctx).provider.models, classify_probe)
    return "available"


@probe("inference.provider", boundaries=[GATEWAY])
def inference_provider(ctx: Context) -> str:
    """The provider to which the gateway routes."""
    provider = clients(ctx).inference().facts().get("provider", "none")
    return _PROVIDER_KINDS.get(provider, provider)


class _RouteProbe(Probe):
    """A state says `inference-local` for any route on which the gateway adds the key."""

    def expecting(self, value: object) -> Step:
        """The check of the route. `inference-local` also accepts `attached-provider`."""
        accepted = [value, AttachedProvider.kind] if value == _INFERENCE_LOCAL else [value]

        def verify(ctx: Context) -> None:
            ctx.expect(self.step.function(ctx), self.key).is_one_of(*accepted)

        return replace(self.step, function=verify)


@probe("inference.route", timeout=150, boundaries=[AGENT, GATEWAY])
def _route(ctx: Context) -> str:
    """Where the agent's own configuration sends its requests."""
    stack = clients(ctx)
    route, inference = stack.agent.route(choices_of(ctx).agent), stack.inference()
    ctx.record_build(inference=inference.kind)
    if (route.base_url or "").rstrip("/") == inference.url():
        return inference.kind if isinstance(inference, AttachedProvider) else _INFERENCE_LOCAL
    return route.base_url or f"the agent's built-in endpoint for {route.model}"


inference_route = _RouteProbe(_route.key, _route.step)


@probe("inference.mode", timeout=120, boundaries=[AGENT, GATEWAY])
def inference_mode(ctx: Context) -> str:
    """The agent asks for the chosen model, and leaves the key to the gateway."""
    stack = clients(ctx)
    own, inference = stack.agent.route(choices_of(ctx).agent), stack.inference()
    if own.model != (chosen := inference.chosen_model()):
        return f"the agent asks for {own.model}, the sandbox's model is {chosen}"
    if not inference.is_placeholder(own.api_key):
        return "the agent holds a key of its own"
    return "gateway-routed"


@probe("credentials.expected", boundaries=[GATEWAY])
def credentials_presence(ctx: Context) -> str:
    """Whether the provider on the route holds a credential."""
    stack = clients(ctx)
    holder = stack.inference().key_holder()
    return "present" if holder and stack.gateway.providers().get(holder) else "absent"


@probe("credentials.storage", boundaries=[GATEWAY, STATE])
def credentials_storage(ctx: Context) -> str:
    """Credentials are in the gateway, and in no plaintext store on the host."""
    stack = clients(ctx)
    if stack.state.files_named("credentials.json"):
        return "in a plaintext file"
    return "gateway-managed" if any(stack.gateway.providers().values()) else "nowhere"


@probe("security.policy_engine", boundaries=[GATEWAY])
def policy_engine(ctx: Context) -> str:
    """The gateway holds a network policy for the sandbox."""
    return "supported" if clients(ctx).gateway.network_rules() else "no network policy"


@probe("sandbox.earlier", boundaries=[STATE])
def earlier_sandbox(ctx: Context) -> str:
    """Whether the registry still has the sandbox that an older release made."""
    other = second_clients(ctx)
    return "registered" if other.instance.sandbox in other.state.entries() else "absent"


@probe("inference.model", timeout=150, boundaries=[GATEWAY])
def inference_model(ctx: Context) -> str:
    """The model to which the sandbox's requests go."""
    route = clients(ctx).route()
    return route.model if route else "none"


@probe("messaging.token", boundaries=[STATE])
def token_history(ctx: Context) -> str:
    """Whether the registry's fingerprint of a token has changed since the first onboarding."""
    rotated = ctx.shared_if_any(Rotated)
    now = clients(ctx).state.entry().token_hashes
    changed = rotated and now.get(rotated.variable) not in (
        None,
        rotated.hashes_before[rotated.variable],
    )
    return "rotated" if changed else "unchanged"
