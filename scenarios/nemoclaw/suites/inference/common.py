"""What several inference suites ask of the route, the endpoint and the agent."""

from .....clients.nemoclaw.gateway.routing import RoutingClient
from .....clients.wire import Request
from .....clients.wire.completions import CHAT, messages_of, text_of
from .....engine import Context, Step, check
from ...boundaries import AGENT, GATEWAY, PROVIDER
from ...support.endpoints import ModelEndpoint
from ...support.instance import clients
from ...support.prompts import TURN_POLICIES, expect_agent_answers


def routing(ctx: Context) -> RoutingClient:
    return RoutingClient(ctx.target, clients(ctx).instance)


def requests_since(ours: ModelEndpoint, count: int) -> list[Request]:
    """Those after the first `count`."""
    return [exchange.request for exchange in ours.recorder.exchanges[count:]]


def requests_asking(ours: ModelEndpoint, prompt: str) -> list[Request]:
    return [
        request
        for request in requests_since(ours, 0)
        if request.path == CHAT and any(prompt in text_of(m) for m in messages_of(request))
    ]


def agent_turn(id: str) -> Step:
    @check(
        id,
        read_only=True,
        timeout=660,
        boundaries=[AGENT, GATEWAY, PROVIDER],
        policies=TURN_POLICIES,
    )
    def agent_answers(ctx: Context) -> None:
        """The agent itself, with its own configuration, gets the right answer to a sum."""
        expect_agent_answers(ctx, clients(ctx))

    return agent_answers
