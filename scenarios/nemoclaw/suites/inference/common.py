"""What the inference suites share."""

from .....clients.nemoclaw import CONFIG_FILES, Fields
from .....clients.nemoclaw.gateway.inference import ROUTE_URL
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


def openclaw_config(ctx: Context) -> Fields:
    """OpenClaw's configuration in the run's sandbox."""
    path = CONFIG_FILES["openclaw"]
    return Fields.parse(clients(ctx).sandbox.read_text(path), path)


def expect_managed_provider(
    ctx: Context, config: Fields, model: str | None, *, renamed: bool = False
) -> None:
    """Expect OpenClaw's entry for the shared route and its model, if the sandbox uses that.

    With `renamed`, the name that users see must be the model's too, and not an earlier model's.
    """
    if clients(ctx).inference().shared_route() is None:
        return
    name, entry = f"inference/{model}", "models.providers.inference"
    ctx.expect(config.maybe("agents.defaults.model.primary", str), "the agent's model").equals(name)
    found = [config.maybe(f"{entry}.{key}", str) for key in ("baseUrl", "apiKey")]
    ctx.expect(found, "its provider's address and key").equals([ROUTE_URL, "unused"])
    first = config.rows(f"{entry}.models")[:1]
    ctx.expect([row.maybe("id", str) for row in first], "its first model").equals([model])
    if renamed:
        ctx.expect([row.maybe("name", str) for row in first], "that model's name").equals([name])
    if ctx.shared_if_any(ModelEndpoint):  # a user's own sandbox may have been given more
        providers = list(config.members("models.providers"))
        ctx.expect(providers, "the agent's providers").equals(["inference"])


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
