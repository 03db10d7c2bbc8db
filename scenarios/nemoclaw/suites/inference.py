"""A model answers: through the route, and apart from that, through the agent."""

import random
import secrets
from dataclasses import dataclass

from ....clients.nemoclaw.replies import chat_text
from ....engine import Context, Suite, check
from ..boundaries import AGENT, GATEWAY, PROVIDER, SANDBOX
from ..instance import clients, wanted
from ..policies import AGENT_TURN, INFERENCE_PROBE, classify_probe, classify_turn


@dataclass(frozen=True)
class Question:
    """New each time, and its answer is not in it, so no echo or canned reply can pass."""

    prompt: str
    answer_pattern: str

    @classmethod
    def make(cls) -> "Question":
        # The sums stay clear of 400 to 599, which an error message could quote as an HTTP status.
        first, second = random.randint(310, 490), random.randint(310, 490)
        prompt = f"What is {first} plus {second}? Reply with the number only."
        return cls(prompt, rf"(?<![\w.-]){first + second}(?![\w-]|\.\d)")


def _model(ctx: Context) -> str:
    route = clients(ctx).gateway.route()
    if route is None:
        ctx.fail("the gateway has no inference route", expected="a route", observed="none")
    return route.model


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
    ctx.expect(provider.model_ids(reply), "the models on offer").contains(_model(ctx))


@check(
    "inference.route.chat",
    read_only=True,
    timeout=480,
    boundaries=[SANDBOX, GATEWAY, PROVIDER],
    policies=[INFERENCE_PROBE],
)
def route_answers(ctx: Context) -> None:
    """From the sandbox, a chat request with no key gets the right answer to a sum."""
    provider, model, question = clients(ctx).provider, _model(ctx), Question.make()
    reply = ctx.retry(
        INFERENCE_PROBE, lambda: provider.chat(model, question.prompt), classify_probe
    )
    ctx.expect(chat_text(reply.body), "the model's answer").matches(question.answer_pattern)


@check(
    "inference.agent.turn",
    read_only=True,
    timeout=660,
    boundaries=[AGENT, GATEWAY, PROVIDER],
    policies=[AGENT_TURN],
)
def agent_answers(ctx: Context) -> None:
    """The agent itself, with its own configuration, gets the right answer to a sum."""
    agent, name, model = clients(ctx).agent, wanted(ctx).agent, _model(ctx)
    question = Question.make()
    reply = ctx.retry(
        AGENT_TURN,
        lambda: agent.turn(name, model, question.prompt, f"seatrial-{secrets.token_hex(6)}"),
        classify_turn,
    )
    ctx.expect(reply.body, "the agent's answer").matches(question.answer_pattern)


CLOUD_INFERENCE = Suite(
    "suite.cloud-inference",
    [models_listed, route_answers, agent_answers],
    aliases=["cloud-inference", "inference"],
    family="inference",
    requires_state={
        "gateway.health": "healthy",
        "sandbox.status": "running",
        "inference.expected": "available",
    },
    description="The hosted model answers through the route and through the agent.",
)
