"""A hosted model answers, both through the route and through the agent."""

from functools import partial

from .....engine import Context, Suite
from ...onboarding.expected_states import ANSWERING
from ...support.features import require_ssh
from ...support.instance import clients
from ...support.prompts import ask_model, expect_route_answers, list_models, live_route, route_check
from .common import agent_turn


@route_check("inference.models.listed", timeout=240)
def models_listed(ctx: Context) -> None:
    """From the sandbox, the route's /v1/models lists the onboarded model."""
    ctx.expect(list_models(ctx), "the listed models").contains(live_route(ctx).model)


@route_check("inference.route.chat", timeout=960)
def route_answers(ctx: Context) -> None:
    """From the sandbox, also over SSH, a chat with no key gets the right answer to a sum."""
    expect_route_answers(ctx, clients(ctx))
    require_ssh(ctx)
    ask_model(ctx, partial(clients(ctx).provider_over_ssh.chat, live_route(ctx).model))


agent_answers = agent_turn("inference.agent.turn")

CLOUD_INFERENCE = Suite(
    "suite.cloud-inference",
    [models_listed, route_answers, agent_answers],
    aliases=["cloud-inference", "inference"],
    family="inference",
    requires_state=ANSWERING,
    description="The hosted model answers through the route and through the agent.",
)
