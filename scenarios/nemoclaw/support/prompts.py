"""Asks a model or an agent a question that no echo or canned reply can answer."""

import random
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ....clients.nemoclaw import Clients, Reply, Route
from ....clients.nemoclaw.replies import chat_text
from ....clients.nemoclaw.sandbox.agent import SCOPE_UPGRADE
from ....engine import Context, check
from ..boundaries import AGENT, GATEWAY, PROVIDER, SANDBOX
from .instance import choices_of, clients
from .retries import HERMES_TURN, INFERENCE_PROBE, OPENCLAW_TURN, classify_probe, classify_turn

TURN_POLICIES = (OPENCLAW_TURN, HERMES_TURN)


route_check = partial(
    check,
    read_only=True,
    timeout=480,
    boundaries=[SANDBOX, GATEWAY, PROVIDER],
    policies=[INFERENCE_PROBE],
)
"""Declares a check that sends a request through the route."""
agent_check = partial(
    check,
    read_only=True,
    timeout=660,
    boundaries=[AGENT, GATEWAY, PROVIDER],
    policies=TURN_POLICIES,
)
"""Declares a check that runs a turn of the agent."""


@dataclass(frozen=True)
class RandomSum:
    """A random sum, whose answer does not appear in the prompt."""

    prompt: str
    answer_pattern: str

    @classmethod
    def make(cls) -> "RandomSum":
        # The sums stay clear of 400 to 599, which an error message could quote as an HTTP status.
        first, second = random.randint(310, 490), random.randint(310, 490)
        prompt = f"What is {first} plus {second}? Reply with the number only."
        return cls(prompt, rf"(?<![\w.-]){first + second}(?![\w-]|\.\d)")


def live_route(ctx: Context, stack: Clients | None = None) -> Route:
    """The live route of the run's sandbox, or of the one that `stack` names."""
    if (route := (stack or clients(ctx)).route()) is None:
        ctx.fail("the gateway has no inference route", expected="a route", observed="none")
    return route


def list_models(ctx: Context) -> list[str]:
    """The models that the route offers. The step must declare INFERENCE_PROBE."""
    provider = clients(ctx).provider
    return provider.model_ids(ctx.retry(INFERENCE_PROBE, provider.models, classify_probe))


def ask_model(ctx: Context, send: Callable[[str], Reply]) -> tuple[RandomSum, Reply]:
    """Send a question, and expect the right answer. The step must declare INFERENCE_PROBE."""
    question = RandomSum.make()
    reply = ctx.retry(INFERENCE_PROBE, lambda: send(question.prompt), classify_probe)
    ctx.expect(chat_text(reply.body), "the model's answer").matches(question.answer_pattern)
    return question, reply


def expect_route_answers(ctx: Context, stack: Clients) -> RandomSum:
    """Ask the live model through the route. The step must declare INFERENCE_PROBE."""
    return ask_model(ctx, partial(stack.provider.chat, live_route(ctx, stack).model))[0]


def expect_agent_answers(ctx: Context, stack: Clients) -> RandomSum:
    """Ask the agent. The step must declare TURN_POLICIES."""
    model, question = live_route(ctx, stack).model, RandomSum.make()
    if choices_of(ctx).agent == "hermes":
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
    """Return the answer and its session's ID. The step must declare OPENCLAW_TURN."""
    sessions, replies = list[str](), list[Reply]()

    def turn() -> Reply:
        sessions.append(f"seatrial-{secrets.token_hex(6)}")
        replies.append(stack.agent.turn("openclaw", "", prompt, sessions[-1]))
        return replies[-1]

    def reconcile() -> bool:
        if not SCOPE_UPGRADE.search(replies[-1].error):
            return True
        return stack.agent.approve_scope_upgrade().exit_code == 0

    return ctx.retry(OPENCLAW_TURN, turn, classify_turn, reconcile=reconcile).body, sessions[-1]
