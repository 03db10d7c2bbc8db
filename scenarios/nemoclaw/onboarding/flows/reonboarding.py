"""Flows that onboard again: with the same provider, or with another."""

from dataclasses import dataclass

from .....clients.nemoclaw.sandbox.egress import Call, make_calls
from .....engine import Context
from ...support.endpoints import ModelEndpoint, require_reachable
from ...support.instance import (
    Switched,
    choices_of,
    clients,
    reserve_second_sandbox,
    second_clients,
)
from ...support.marker_file import MarkerFile
from ...support.prompts import TURN_POLICIES, expect_agent_answers, expect_route_answers
from ...support.retries import INFERENCE_PROBE
from ...support.ssh import expect_ssh_works
from ..run import (
    expect_success,
    export_choices,
    last_result,
    onboarding_env,
    run_monitored,
    run_onboarding,
)
from .common import (
    PLAIN,
    Flow,
    SandboxBaseline,
    flow_action,
    flow_check,
    onboard_second_sandbox,
    record_second_sandbox,
    second_sandbox_ready,
    second_sandbox_survives,
)


@flow_action("double.second-sandbox")
def add_second(ctx: Context) -> None:
    """Leave a file in the sandbox, and onboard a second one on the same gateway."""
    ctx.share(SandboxBaseline.record(ctx, clients(ctx)))
    run_onboarding(ctx, onboarding_env(ctx) | reserve_second_sandbox(ctx).env)


@flow_check("double.first-survives", [INFERENCE_PROBE, *TURN_POLICIES])
def first_survives(ctx: Context) -> None:
    """The first sandbox and the gateway's process are unchanged, and route and agent answer."""
    expect_success(ctx, "the second onboarding")
    stack, before = clients(ctx), ctx.shared(SandboxBaseline)
    before.expect_untouched(ctx, stack)
    before.expect_same_gateway(ctx, stack)
    ports = [each.state.entry().agent_port for each in (stack, second_clients(ctx))]
    ctx.expect(ports[1], "the second sandbox's port").differs_from(ports[0])
    expect_route_answers(ctx, stack)
    expect_agent_answers(ctx, stack)


@flow_check("double.both-listed", read_only=False)
def both_listed(ctx: Context) -> None:
    """`nemoclaw list` shows each of the two sandboxes with its provider, model and dashboard."""
    listing, choices = clients(ctx).operations.listing(), choices_of(ctx)
    for stack in (clients(ctx), second_clients(ctx)):
        name, entry = stack.instance.sandbox, stack.state.entry()
        port, shown = stack.state.record().need("dashboardPort", int), listing.get(name, {})
        found = [shown.get("provider"), shown.get("model")]
        wanted = [choices.gateway_provider, choices.model or entry.model]
        ctx.expect(found, f"the provider and model of {name}").equals(wanted)
        ctx.expect(shown.get("model", "unknown"), f"the model of {name}").differs_from("unknown")
        ctx.expect(shown.get("dashboard"), f"the dashboard of {name}").contains(f":{port}/")


@flow_check("double.isolated", read_only=False)
def isolated(ctx: Context) -> None:
    """The host reaches both sandboxes, but neither can call the other, with or without a proxy."""
    first, second = clients(ctx), second_clients(ctx)
    for caller, other in ((first, second), (second, first)):
        url = f"http://{other.instance.sandbox}:{other.state.entry().agent_port}/health"
        expect_ssh_works(ctx, caller)
        calls = [Call(url), Call(url, way="forward")]
        replies = make_calls(caller.sandbox_over_ssh, choices_of(ctx).agent, calls)
        replies += [caller.sandbox.http(url, timeout=10, proxy=proxy) for proxy in (True, False)]
        answers = [str(reply) for reply in replies if reply.status not in (None, 403)]
        ctx.expect(answers, f"the answers that {caller.instance.sandbox} got").is_empty()


@flow_action("double.recreate")
def recreate_first(ctx: Context) -> None:
    """Leave a file in the second sandbox, and onboard the first again with --recreate-sandbox."""
    record_second_sandbox(ctx)
    run_onboarding(ctx, onboarding_env(ctx), ["--recreate-sandbox"])


@flow_check("double.recreated")
def recreated(ctx: Context) -> None:
    """The first sandbox is new and has its workspace, and the gateway's process is unchanged."""
    expect_success(ctx, "onboarding again")
    ctx.expect(last_result(ctx).output, "its output").lacks_match(r"Port \d+ is not available")
    stack, before = clients(ctx), ctx.shared(SandboxBaseline)
    ctx.expect(stack.gateway.sandbox_id(), "the sandbox's ID").differs_from(before.sandbox_id)
    before.marker.expect_in(ctx, stack)
    before.expect_same_gateway(ctx, stack)


@flow_action("recreate.run")
def recreate_only(ctx: Context) -> None:
    """Leave a file in the only sandbox, and onboard again with NEMOCLAW_RECREATE_SANDBOX=1."""
    ctx.share(SandboxBaseline.record(ctx, clients(ctx)))
    cli, env = clients(ctx).cli, onboarding_env(ctx) | {"NEMOCLAW_RECREATE_SANDBOX": "1"}
    timeout = ctx.setting("nemoclaw.timeout")
    run_monitored(ctx, lambda: cli.onboard_from_variables(env, timeout, "--yes"))


RECREATE = Flow([*PLAIN.steps, recreate_only, recreated], "recreate")

second_survives = second_sandbox_survives("double")

DOUBLE = Flow(
    [
        *(*PLAIN.steps, add_second, first_survives, both_listed, isolated),
        *(recreate_first, recreated, second_survives),
    ],
    "double-same-provider",
)


@dataclass(frozen=True)
class _BeforeSwitch:
    model: str | None
    key_names: set[str]
    """The keys that the second provider does not use."""
    requests: int
    """How many requests the scripted model had received."""


@flow_action("switch.run")
def switch_provider(ctx: Context) -> None:
    """Leave a file in each sandbox, and onboard the first with the manifest's switchTo."""
    record_second_sandbox(ctx)
    ctx.share(MarkerFile.create(ctx, clients(ctx)))
    old_keys, running = _key_names(ctx), ctx.shared_if_any(ModelEndpoint)
    ctx.share(Switched(), lasting=True)
    requests = len(running.recorder.exchanges) if running else 0
    ctx.share(_BeforeSwitch(clients(ctx).state.entry().model, old_keys - _key_names(ctx), requests))
    export_choices(ctx)
    env = onboarding_env(ctx)
    if endpoint := ctx.shared_if_any(ModelEndpoint):
        require_reachable(ctx, endpoint.address)
    run_onboarding(ctx, env)


@flow_check("switch.completes")
def switch_completes(ctx: Context) -> None:
    """Onboarding completes, and the agent asks for the new model and has its workspace."""
    expect_success(ctx, "onboarding with the second provider")
    stack, choices = clients(ctx), choices_of(ctx)
    model = choices.model or stack.state.entry().model
    ctx.expect(stack.agent.route(choices.agent).model, "the agent's model").equals(model)
    ctx.shared(MarkerFile).expect_in(ctx, stack)


@flow_check("switch.nothing-carried-over")
def nothing_carried_over(ctx: Context) -> None:
    """Since the switch began, the new endpoint was sent neither the old model nor an old key."""
    old, endpoint = ctx.shared(_BeforeSwitch), ctx.shared_if_any(ModelEndpoint)
    if endpoint is None:
        ctx.expect(clients(ctx).state.entry().model, "the model").differs_from(old.model)
        ctx.remark("The second provider is a real one, so what it was sent is not known.")
        return
    requests = [exchange.request for exchange in endpoint.recorder.exchanges[old.requests :]]
    ctx.expect(len(requests), "the number of requests that arrived").at_least(1)
    models = {request.json.get("model") for request in requests} - {None}
    ctx.expect(models, "the models asked for").lacks(old.model)
    sent = "\n".join(f"{dict(request.headers)} {request.body!r}" for request in requests)
    ctx.expect(set(ctx.secrets_in(sent)) & old.key_names, "the old keys sent").is_empty()


@flow_check("switch.bystander-warned")
def second_sandbox_warned(ctx: Context) -> None:
    """If the switch changed the second sandbox's model, onboarding warned about it."""
    other = second_clients(ctx)
    route, given = other.route(), ctx.shared(_BeforeSwitch).model
    ctx.expect(other.state.entry().model, "the second sandbox's recorded model").equals(given)
    if route is None or route.model != given:
        ctx.expect(last_result(ctx).output, "onboarding's output").matches(
            rf"(?i)warning.*{other.instance.sandbox}"
        )


def _key_names(ctx: Context) -> set[str]:
    return {credential.name for credential in choices_of(ctx).credentials[:1]}


SWITCH = Flow(
    [
        *(*PLAIN.steps, onboard_second_sandbox, second_sandbox_ready),
        *(switch_provider, switch_completes, nothing_carried_over),
        *(second_sandbox_survives("switch"), second_sandbox_warned),
    ],
    "double-provider-switch",
)
