"""Asks a model something that no echo and no canned reply can answer."""

import random
import secrets
from dataclasses import dataclass

from ...clients.nemoclaw import Clients
from ...clients.nemoclaw.replies import chat_text
from ...engine import Context
from .instance import wanted
from .policies import HERMES_TURN, INFERENCE_PROBE, OPENCLAW_TURN, classify_probe, classify_turn

TURN_POLICIES = (OPENCLAW_TURN, HERMES_TURN)


@dataclass(frozen=True)
class Question:
    """New each time, and its answer is not in it."""

    prompt: str
    answer_pattern: str

    @classmethod
    def make(cls) -> "Question":
        # The sums stay clear of 400 to 599, which an error message could quote as an HTTP status.
        first, second = random.randint(310, 490), random.randint(310, 490)
        prompt = f"What is {first} plus {second}? Reply with the number only."
        return cls(prompt, rf"(?<![\w.-]){first + second}(?![\w-]|\.\d)")


def routed_model(ctx: Context, stack: Clients) -> str:
    route = stack.route()
    if route is None:
        ctx.fail("the gateway has no inference route", expected="a route", observed="none")
    return route.model


def expect_route_answers(ctx: Context, stack: Clients) -> Question:
    """The step must declare INFERENCE_PROBE."""
    model, question = routed_model(ctx, stack), Question.make()
    reply = ctx.retry(
        INFERENCE_PROBE, lambda: stack.provider.chat(model, question.prompt), classify_probe
    )
    ctx.expect(chat_text(reply.body), "the model's answer").matches(question.answer_pattern)
    return question


def expect_agent_answers(ctx: Context, stack: Clients) -> Question:
    """The step must declare TURN_POLICIES."""
    name, model, question = wanted(ctx).agent, routed_model(ctx, stack), Question.make()
    reply = ctx.retry(
        HERMES_TURN if name == "hermes" else OPENCLAW_TURN,
        lambda: stack.agent.turn(name, model, question.prompt, f"seatrial-{secrets.token_hex(6)}"),
        classify_turn,
    )
    ctx.expect(reply.body, "the agent's answer").matches(question.answer_pattern)
    return question
