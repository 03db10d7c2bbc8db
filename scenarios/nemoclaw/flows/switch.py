"""Onboarding runs again with another provider."""

from dataclasses import dataclass

from ....engine import Context
from ..endpoints import ModelEndpoint, require_reachable
from ..instance import Switched, clients, wanted
from ..onboard import expect_success, export_choices, onboarding_env, run_onboarding
from .common import PLAIN, Flow, judges, onboards


@dataclass(frozen=True)
class Old:
    model: str | None
    key_names: list[str]


@onboards("switch.run")
def switch_provider(ctx: Context) -> None:
    """Onboard the same sandbox again, with the manifest's second provider."""
    names = [credential.name for credential in wanted(ctx).credentials[:1]]
    ctx.share(Old(clients(ctx).state.entry().model, names))
    ctx.share(Switched(), lasting=True)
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
    """The new endpoint was never sent the old provider's model or key."""
    old, endpoint = ctx.shared(Old), ctx.shared_if_any(ModelEndpoint)
    if endpoint is None:
        ctx.expect(clients(ctx).state.entry().model, "the model").differs_from(old.model)
        ctx.remark("The second provider is a real one, so what it was sent is not known.")
        return
    requests = [exchange.request for exchange in endpoint.recorder.exchanges]
    ctx.expect(len(requests), "the number of requests that arrived").at_least(1)
    models = {request.json.get("model") for request in requests} - {None}
    ctx.expect(models, "the models asked for").lacks(old.model)
    sent = "\n".join(f"{dict(request.headers)} {request.body!r}" for request in requests)
    ctx.expect(set(ctx.secrets_in(sent)) & set(old.key_names), "the old keys sent").is_empty()


SWITCH = Flow(
    [*PLAIN.steps, switch_provider, completes, nothing_carried_over], "double-provider-switch"
)
