"""A model answers: through the route, and apart from that, through the agent."""

from .....engine import Context, Suite, check
from ...boundaries import GATEWAY, PROVIDER, SANDBOX
from ...onboarding.expected_states import ANSWERING
from ...support.instance import clients
from ...support.prompts import expect_route_answers, live_route
from ...support.retries import INFERENCE_PROBE, classify_probe
from .common import agent_turn


@check(
    "inference.models.listed",
    read_only=True,
    timeout=240,
    boundaries=[SANDBOX, GATEWAY, PROVIDER],
    policies=[INFERENCE_PROBE],
)
def models_listed(ctx: Context) -> None:
    """From the sandbox, the route's /v1/models lists the onboarded model."""
    provider = clients(ctx).provider
    reply = ctx.retry(INFERENCE_PROBE, provider.models, classify_probe)
    ctx.expect(provider.model_ids(reply), "the models on offer").contains(live_route(ctx).model)


@check(
    "inference.route.chat",
    read_only=True,
    timeout=480,
    boundaries=[SANDBOX, GATEWAY, PROVIDER],
    policies=[INFERENCE_PROBE],
)
def route_answers(ctx: Context) -> None:
    """From the sandbox, a chat request with no key gets the right answer to a sum."""
    expect_route_answers(ctx, clients(ctx))


agent_answers = agent_turn("inference.agent.turn")

CLOUD_INFERENCE = Suite(
    "suite.cloud-inference",
    [models_listed, route_answers, agent_answers],
    aliases=["cloud-inference", "inference"],
    family="inference",
    requires_state=ANSWERING,
    description="The hosted model answers through the route and through the agent.",
)
