"""Asks a model or an agent a question that no echo or canned reply can answer."""

import random
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ....clients.nemoclaw import Clients, Reply, Route
from ....clients.nemoclaw.agent_refusals import PAIRING_PENDING, SCOPE_UPGRADE
from ....clients.nemoclaw.replies import chat_text
from ....engine import Context, FailureClass, check
from ..boundaries import AGENT, GATEWAY, PROVIDER, SANDBOX
from .instance import choices_of, clients
from .retries import (
    AGENT_PAIRED,
    HERMES_TURN,
    INFERENCE_PROBE,
    OPENCLAW_TURN,
    classify_probe,
    classify_turn,
)

OPENCLAW_POLICIES = (OPENCLAW_TURN, AGENT_PAIRED)
TURN_POLICIES = (*OPENCLAW_POLICIES, HERMES_TURN)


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
        """A new question."""
        # The sums stay clear of 400 to 599, which an error message could quote as an HTTP status.
        first, second = random.randint(310, 490), random.randint(310, 490)
        prompt = f"What is {first} plus {second}? Reply with the number only."
        return cls(prompt, rf"(?<![\w.-]){first + second}(?![\w-]|\.\d)")


@dataclass(frozen=True)
class Turn:
    """One turn of OpenClaw, in a session of its own."""

    prompt: str
    session: str
    reply: Reply

    def __str__(self) -> str:
        return str(self.reply)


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
    """Ask the agent, and return the question that it answered. Declare TURN_POLICIES."""
    if choices_of(ctx).agent != "hermes":
        return ask_openclaw(ctx, stack)[0]
    model, asked = live_route(ctx, stack).model, list[RandomSum]()
    reply = ctx.retry(
        HERMES_TURN, lambda: stack.agent.turn("hermes", model, _new_sum(asked), ""), classify_turn
    )
    ctx.expect(reply.body, "the agent's answer").matches(asked[-1].answer_pattern)
    return asked[-1]


def ask_openclaw(ctx: Context, stack: Clients) -> tuple[RandomSum, Turn]:
    """Ask OpenClaw a sum, and expect the right answer. The step must declare OPENCLAW_POLICIES."""
    asked = list[RandomSum]()
    turn = openclaw_turn(ctx, stack, lambda: _new_sum(asked))
    ctx.expect(turn.reply.body, "the agent's answer").matches(asked[-1].answer_pattern)
    return asked[-1], turn


def openclaw_turn(ctx: Context, stack: Clients, new_prompt: Callable[[], str]) -> Turn:
    """Run a turn through OpenClaw's gateway. The step must declare OPENCLAW_POLICIES.

    Each attempt has a new prompt, since OpenClaw may send a refused one to the model itself.
    """
    turns, recovered = list[Turn](), False

    def ask() -> Turn:
        prompt, session = new_prompt(), f"seatrial-{secrets.token_hex(6)}"
        turns.append(Turn(prompt, session, stack.agent.turn("openclaw", "", prompt, session)))
        return turns[-1]

    def needs_scope(turn: Turn) -> bool:
        return SCOPE_UPGRADE.search(turn.reply.error) is not None

    def is_settled(turn: Turn) -> bool:
        left_to_recover = needs_scope(turn) and len(turns) == AGENT_PAIRED.attempts
        return left_to_recover or not PAIRING_PENDING.search(turn.reply.error)

    def attempt() -> Turn:
        return ask() if turns else ctx.poll(AGENT_PAIRED, ask, is_settled)

    def classify(turn: Turn) -> FailureClass | None:
        refused = recovered and needs_scope(turn)
        return FailureClass.AUTHORIZATION if refused else classify_turn(turn.reply)

    def reconcile() -> bool:
        nonlocal recovered
        if needs_scope(turns[-1]):
            recovered = True
            stack.agent.approve_scope_upgrade().succeeded()
        return True

    return ctx.retry(OPENCLAW_TURN, attempt, classify, reconcile=reconcile)


def _new_sum(asked: list[RandomSum]) -> str:
    asked.append(RandomSum.make())
    return asked[-1].prompt
