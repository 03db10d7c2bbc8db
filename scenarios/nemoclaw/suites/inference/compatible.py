"""An OpenAI-compatible endpoint gets the sandbox's requests, with the right key and model."""

from .....engine import Context, Suite, check
from ...boundaries import AGENT, GATEWAY, PROVIDER, SANDBOX, STATE
from ...support.endpoints import KEY, ModelEndpoint
from ...support.instance import clients, wanted
from ...support.prompts import TURN_POLICIES, Question, expect_agent_answers, expect_route_answers
from ...support.retries import INFERENCE_PROBE
from .common import requests_asking


@check("compatible.registry.endpoint", read_only=True, boundaries=[STATE])
def endpoint_recorded(ctx: Context) -> None:
    """The registry has the endpoint and the model that were asked for."""
    entry, choices = clients(ctx).state.entry(), wanted(ctx)
    ours = ctx.shared_if_any(ModelEndpoint)
    url = ours.base_url if ours else choices.endpoint_url or ""
    found = [entry.provider, entry.model, (entry.endpoint_url or "").rstrip("/")]
    ctx.expect(found, "the provider, model and endpoint").equals(
        [choices.gateway_provider, choices.model, url.rstrip("/")]
    )


@check(
    "compatible.route.arrives",
    read_only=True,
    timeout=480,
    boundaries=[SANDBOX, GATEWAY, PROVIDER],
    policies=[INFERENCE_PROBE],
)
def request_arrives(ctx: Context) -> None:
    """A request sent from the sandbox with no key is answered, and arrives with the real one."""
    expect_arrival(ctx, expect_route_answers(ctx, clients(ctx)), wanted(ctx).model)


@check(
    "compatible.agent.arrives",
    read_only=True,
    timeout=660,
    boundaries=[AGENT, GATEWAY, PROVIDER],
    policies=TURN_POLICIES,
)
def turn_arrives(ctx: Context) -> None:
    """The agent's own turn is answered, and arrives with the real key and the chosen model."""
    expect_arrival(ctx, expect_agent_answers(ctx, clients(ctx)), wanted(ctx).model)


def expect_arrival(ctx: Context, question: Question, model: str | None) -> None:
    """Only our own endpoint can tell. For a real one, the right answer is all the proof."""
    if (ours := ctx.shared_if_any(ModelEndpoint)) is None:
        return
    arrived = requests_asking(ours, question.prompt)
    ctx.expect(len(arrived), "the number of requests that arrived with the question").at_least(1)
    ctx.expect({r.bearer for r in arrived}, "the key that they had").equals({ctx.secret(KEY)})
    ctx.expect({r.json.get("model") for r in arrived}, "the model that they named").equals({model})


COMPATIBLE_INFERENCE = Suite(
    "suite.openai-compatible-inference",
    [endpoint_recorded, request_arrives, turn_arrives],
    aliases=["openai-compatible-inference"],
    family="inference",
    requires_state={
        "sandbox.status": "running",
        "inference.expected": "available",
        "inference.provider": "openai-compatible",
    },
    description="The endpoint gets the right key and model, from the route and from the agent.",
)
