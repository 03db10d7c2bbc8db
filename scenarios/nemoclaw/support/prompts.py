"""Asks a model something that no echo and no canned reply can answer."""

import random
import secrets
from dataclasses import dataclass

from ....clients.nemoclaw import Clients, Reply, Route
from ....clients.nemoclaw.replies import chat_text
from ....clients.nemoclaw.sandbox.agent import SCOPE_UPGRADE
from ....engine import Context
from .instance import clients, wanted
from .retries import HERMES_TURN, INFERENCE_PROBE, OPENCLAW_TURN, classify_probe, classify_turn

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


def live_route(ctx: Context, stack: Clients | None = None) -> Route:
    """Of this run's own sandbox, unless another's clients are given."""
    if (route := (stack or clients(ctx)).route()) is None:
        ctx.fail("the gateway has no inference route", expected="a route", observed="none")
    return route


def expect_route_answers(ctx: Context, stack: Clients) -> Question:
    """The step must declare INFERENCE_PROBE."""
    model, question = live_route(ctx, stack).model, Question.make()
    reply = ctx.retry(
        INFERENCE_PROBE, lambda: stack.provider.chat(model, question.prompt), classify_probe
    )
    ctx.expect(chat_text(reply.body), "the model's answer").matches(question.answer_pattern)
    return question


def expect_agent_answers(ctx: Context, stack: Clients) -> Question:
    """The step must declare TURN_POLICIES."""
    model, question = live_route(ctx, stack).model, Question.make()
    if wanted(ctx).agent == "hermes":
        answer = ctx.retry(
            HERMES_TURN,
            lambda: stack.agent.turn("hermes", model, question.prompt, ""),
            classify_turn,
        ).body
    else:
        answer, _ = openclaw_turn(ctx, stack, question.prompt)
    ctx.expect(answer, "the agent's answer").matches(question.answer_pattern)
    return question


def openclaw_turn(ctx: Context, stack: Clients, prompt: str) -> tuple[str, str]:
    """The answer, and the session whose transcript tells of it. Declare OPENCLAW_TURN."""
    sessions, replies = list[str](), list[Reply]()

    def turn() -> Reply:
        sessions.append(f"seatrial-{secrets.token_hex(6)}")
        replies.append(stack.agent.turn("openclaw", "", prompt, sessions[-1]))
        return replies[-1]

    def reconcile() -> bool:
        if not SCOPE_UPGRADE.search(replies[-1].error):
            return True
        return stack.agent.approve_scope_upgrade(stack.instance.sandbox).exit_code == 0

    return ctx.retry(OPENCLAW_TURN, turn, classify_turn, reconcile=reconcile).body, sessions[-1]
