"""What the inference suites share."""

from .....clients.wire import Request
from .....clients.wire.completions import CHAT, messages_of, text_of
from .....engine import Context, Step
from ...support.endpoints import KEY, ModelEndpoint
from ...support.instance import clients
from ...support.prompts import RandomSum, agent_check, expect_agent_answers


def requests_asking(ours: ModelEndpoint, prompt: str) -> list[Request]:
    """The chat requests with this prompt that reached the scripted model."""
    return [
        request
        for request in (exchange.request for exchange in ours.recorder.exchanges)
        if request.path == CHAT and any(prompt in text_of(m) for m in messages_of(request))
    ]


def agent_turn(id: str) -> Step:
    """A check, with this ID, that the agent answers."""

    @agent_check(id)
    def agent_answers(ctx: Context) -> None:
        """The agent itself, with its own configuration, gets the right answer to a sum."""
        expect_agent_answers(ctx, clients(ctx))

    return agent_answers


def expect_arrival(ctx: Context, question: RandomSum, model: str | None) -> None:
    """Expect that the scripted model, if there is one, got the right key and model."""
    if (ours := ctx.shared_if_any(ModelEndpoint)) is None:
        return
    arrived = requests_asking(ours, question.prompt)
    ctx.expect(len(arrived), "the number of requests that arrived with the question").at_least(1)
    ctx.expect({r.bearer for r in arrived}, "the requests' key").equals({ctx.secret(KEY)})
    ctx.expect({r.json.get("model") for r in arrived}, "the requests' model").equals({model})
