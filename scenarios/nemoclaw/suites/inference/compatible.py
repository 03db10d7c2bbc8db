"""An OpenAI-compatible endpoint gets the sandbox's requests, with the right key and model."""

from .....engine import Context, Suite, check
from ...boundaries import STATE
from ...onboarding.expected_states import SANDBOX_UP
from ...support.endpoints import ModelEndpoint
from ...support.instance import choices_of, clients
from ...support.prompts import agent_check, expect_agent_answers, expect_route_answers, route_check
from .common import expect_arrival


@check("compatible.registry.endpoint", read_only=True, boundaries=[STATE])
def endpoint_recorded(ctx: Context) -> None:
    """The registry has the endpoint and the model that were asked for."""
    entry, choices = clients(ctx).state.entry(), choices_of(ctx)
    ours = ctx.shared_if_any(ModelEndpoint)
    url = ours.base_url if ours else choices.endpoint_url or ""
    found = [entry.provider, entry.model, (entry.endpoint_url or "").rstrip("/")]
    ctx.expect(found, "the provider, model and endpoint").equals(
        [choices.gateway_provider, choices.model, url.rstrip("/")]
    )


@route_check("compatible.route.arrives")
def request_arrives(ctx: Context) -> None:
    """A request sent from the sandbox with no key is answered, and arrives with the real one."""
    expect_arrival(ctx, expect_route_answers(ctx, clients(ctx)), choices_of(ctx).model)


@agent_check("compatible.agent.arrives")
def turn_arrives(ctx: Context) -> None:
    """The agent's own turn is answered, and arrives with the real key and the chosen model."""
    expect_arrival(ctx, expect_agent_answers(ctx, clients(ctx)), choices_of(ctx).model)


COMPATIBLE_INFERENCE = Suite(
    "suite.openai-compatible-inference",
    [endpoint_recorded, request_arrives, turn_arrives],
    aliases=["openai-compatible-inference"],
    family="inference",
    requires_state=SANDBOX_UP
    | {"inference.expected": "available", "inference.provider": "openai-compatible"},
    description="The endpoint gets the right key and model, from the route and from the agent.",
)
