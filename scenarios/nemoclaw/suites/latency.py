"""How long the agent takes to answer."""

import secrets
import time
from dataclasses import dataclass

from ....clients.nemoclaw import Reply
from ....clients.nemoclaw.agent_refusals import PAIRING_PENDING, SCOPE_UPGRADE
from ....engine import Cause, Context, FailureClass, Suite, check
from ..boundaries import AGENT, GATEWAY, PROVIDER
from ..onboarding.expected_states import ANSWERING
from ..support.endpoints import ModelEndpoint
from ..support.instance import choices_of, clients
from ..support.prompts import RandomSum, live_route
from ..support.retries import AGENT_PAIRED, classify_turn

SETTING = "nemoclaw.turn_seconds"

_OVERRUN_SECONDS = 30
"""How long a turn may go on past the limit, so that a near miss shows its true time."""


@dataclass(frozen=True)
class _TimedTurn:
    question: RandomSum
    reply: Reply
    seconds: float

    def __str__(self) -> str:
        return f"after {self.seconds:.1f} s: {self.reply}"


@check(
    "latency.turn.within-limit",
    read_only=True,
    timeout=3600,
    boundaries=[AGENT, GATEWAY, PROVIDER],
    policies=[AGENT_PAIRED],
)
def turn_is_within_limit(ctx: Context) -> None:
    """The first turn that the agent accepts has the right answer within nemoclaw.turn_seconds.

    It is never repeated, since a second and quicker turn would hide a slow one.
    """
    limit, model = ctx.setting(SETTING), live_route(ctx).model
    turn = ctx.observe(
        AGENT_PAIRED,
        lambda: _time_turn(ctx, model, limit),
        lambda turn: not PAIRING_PENDING.search(turn.reply.error),
    ).value
    if SCOPE_UPGRADE.search(turn.reply.error):
        clients(ctx).agent.approve_scope_upgrade().succeeded()
        turn = _time_turn(ctx, model, limit)
    if not turn.reply.ok and turn.seconds <= limit:
        is_outage = classify_turn(turn.reply) is FailureClass.TRANSIENT_EXTERNAL
        is_outage &= not PAIRING_PENDING.search(turn.reply.error)
        cause = Cause.EXTERNAL if is_outage else Cause.PRODUCT
        ctx.fail("the agent's turn failed", cause=cause, expected="an answer", observed=str(turn))
    ctx.expect(round(turn.seconds, 1), "the seconds that the turn took").at_most(limit)
    ctx.expect(turn.reply.body, "the agent's answer").matches(turn.question.answer_pattern)
    which = "the scripted model, which takes no time" if ctx.shared_if_any(ModelEndpoint) else model
    ctx.remark(f"The agent's turn took {turn.seconds:.1f} s of {limit:g} s with {which}.")
    ctx.export(E2E_AGENT_TURN_SECONDS=f"{turn.seconds:.1f}")


def _time_turn(ctx: Context, model: str, limit: float) -> _TimedTurn:
    question, session = RandomSum.make(), f"seatrial-{secrets.token_hex(6)}"
    client, agent, began = clients(ctx).agent, choices_of(ctx).agent, time.monotonic()
    reply = client.turn(agent, model, question.prompt, session, int(limit) + _OVERRUN_SECONDS)
    return _TimedTurn(question, reply, time.monotonic() - began)


LATENCY = Suite(
    "suite.agent-latency",
    [turn_is_within_limit],
    aliases=["agent-latency", "agent-turn-latency"],
    family="inference",
    requires_state=ANSWERING,
    description="The agent answers within a time limit.",
)
SUITES = [LATENCY]
