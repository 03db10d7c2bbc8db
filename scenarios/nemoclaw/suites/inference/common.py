"""What several inference suites ask of the route, the endpoint and the agent."""

import secrets

from .....clients.nemoclaw import Reply, Route
from .....clients.nemoclaw.routing import RoutingClient
from .....clients.wire import Request
from .....clients.wire.model import CHAT, messages_of, text_of
from .....engine import Context
from ...endpoints import ModelEndpoint
from ...instance import clients
from ...policies import OPENCLAW_TURN, classify_turn

READY = {
    "gateway.health": "healthy",
    "sandbox.status": "running",
    "inference.expected": "available",
}


def routing(ctx: Context) -> RoutingClient:
    return RoutingClient(ctx.target, clients(ctx).instance)


def live_route(ctx: Context) -> Route:
    if (route := clients(ctx).route()) is None:
        ctx.fail("the gateway has no inference route", expected="a route", observed="none")
    return route


def requests_since(ours: ModelEndpoint, count: int) -> list[Request]:
    """Those after the first `count`."""
    return [exchange.request for exchange in ours.recorder.exchanges[count:]]


def requests_asking(ours: ModelEndpoint, prompt: str) -> list[Request]:
    return [
        request
        for request in requests_since(ours, 0)
        if request.path == CHAT and any(prompt in text_of(m) for m in messages_of(request))
    ]


def openclaw_turn(ctx: Context, prompt: str) -> tuple[str, str]:
    """The answer, and the session whose transcript tells of it. Declare OPENCLAW_TURN."""
    agent, sessions = clients(ctx).agent, list[str]()

    def turn() -> Reply:
        sessions.append(f"seatrial-{secrets.token_hex(6)}")
        return agent.turn("openclaw", "", prompt, sessions[-1])

    return ctx.retry(OPENCLAW_TURN, turn, classify_turn).body, sessions[-1]
