"""Onboarding runs again with another provider, or another model of the same one."""

from dataclasses import dataclass

from .....engine import Context
from ...support.endpoints import ModelEndpoint, require_reachable
from ...support.instance import Switched, bystander, clients, wanted
from ..run import expect_success, export_choices, last_result, onboarding_env, run_onboarding
from .bystander import bystander_ready, bystander_survives, note_bystander, onboard_bystander
from .common import PLAIN, Flow, judges, onboards


@dataclass(frozen=True)
class Old:
    model: str | None
    key_names: set[str]
    """Those that the second provider does not take."""
    requests: int
    """How many our endpoint had been sent."""


@onboards("switch.run")
def switch_provider(ctx: Context) -> None:
    """Leave a file in the second sandbox, and onboard the first with the manifest's switchTo."""
    note_bystander(ctx)
    old_keys, running = _key_names(ctx), ctx.shared_if_any(ModelEndpoint)
    ctx.share(Switched(), lasting=True)
    requests = len(running.recorder.exchanges) if running else 0
    ctx.share(Old(clients(ctx).state.entry().model, old_keys - _key_names(ctx), requests))
    export_choices(ctx)
    env = onboarding_env(ctx)
    if endpoint := ctx.shared_if_any(ModelEndpoint):
        require_reachable(ctx, endpoint.address)
    run_onboarding(ctx, env)


@judges("switch.completes")
def completes(ctx: Context) -> None:
    """It completes, and the agent itself asks for the new model."""
    expect_success(ctx, "onboarding with the second provider")
    stack, choices = clients(ctx), wanted(ctx)
    model = choices.model or stack.state.entry().model
    ctx.expect(stack.agent.route(choices.agent).model, "the agent's model").equals(model)


@judges("switch.nothing-carried-over")
def nothing_carried_over(ctx: Context) -> None:
    """Since the switch began, the new endpoint was sent neither the old model nor an old key."""
    old, endpoint = ctx.shared(Old), ctx.shared_if_any(ModelEndpoint)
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


@judges("switch.bystander-warned")
def bystander_warned(ctx: Context) -> None:
    """If the second sandbox now gets another model than it was given, onboarding said so."""
    other = bystander(ctx)
    route, given = other.route(), ctx.shared(Old).model
    ctx.expect(other.state.entry().model, "the second sandbox's recorded model").equals(given)
    if route is None or route.model != given:
        ctx.expect(last_result(ctx).output, "onboarding's output").matches(
            rf"(?i)warning.*{other.instance.sandbox}"
        )


def _key_names(ctx: Context) -> set[str]:
    return {credential.name for credential in wanted(ctx).credentials[:1]}


SWITCH = Flow(
    [
        *(*PLAIN.steps, onboard_bystander, bystander_ready),
        *(switch_provider, completes, nothing_carried_over),
        *(bystander_survives("switch"), bystander_warned),
    ],
    "double-provider-switch",
)
