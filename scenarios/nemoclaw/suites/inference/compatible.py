"""An OpenAI-compatible endpoint gets the sandbox's requests, with the right key and model."""

from functools import partial

from .....engine import Context, Suite, check
from ...boundaries import STATE
from ...onboarding.expected_states import SANDBOX_UP
from ...onboarding.run import OnboardingHistory
from ...support.endpoints import ModelEndpoint
from ...support.instance import choices_of, clients
from ...support.prompts import (
    agent_check,
    ask_model,
    expect_agent_answers,
    expect_route_answers,
    live_route,
    route_check,
)
from .common import expect_arrival, expect_managed_provider, openclaw_config, requests_asking

# These headers are for the next hop alone. Some providers refuse a request that still has them.
_HOP_HEADERS = {
    *("connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"),
    *("proxy-authenticate", "proxy-authorization", "proxy-connection"),
}
_ROUTE_TRIED = "Compatible endpoint responds through inference.local"


@check("compatible.registry.endpoint", read_only=True, boundaries=[STATE])
def endpoint_recorded(ctx: Context) -> None:
    """The registry has the endpoint and the model that were asked for."""
    entry, choices = clients(ctx).state.entry(), choices_of(ctx)
    ours = ctx.shared_if_any(ModelEndpoint)
    url = ours.base_url if ours else choices.endpoint_url or ""
    found = [entry.provider, entry.model, (entry.endpoint_url or "").rstrip("/")]
    ctx.expect(found, "the provider, model and endpoint").equals(
        [choices.gateway_provider, choices.model, url.rstrip("/")]
    )


@route_check("compatible.route.arrives", timeout=960)
def request_arrives(ctx: Context) -> None:
    """From the sandbox, also over SSH, a chat with no key arrives with the real one.

    With a channel, whose bot would only fall silent, onboarding has tried such a request too.
    """
    stack, choices = clients(ctx), choices_of(ctx)
    expect_arrival(ctx, expect_route_answers(ctx, stack), choices.model)
    if ctx.target.which("ssh"):
        chat = partial(stack.provider_over_ssh.chat, live_route(ctx).model)
        expect_arrival(ctx, ask_model(ctx, chat)[0], choices.model)
    else:
        ctx.remark("There is no ssh on the target, so no chat was sent over SSH.")
    history = ctx.shared_if_any(OnboardingHistory)
    has_bot = choices.channels and choices.agent == "openclaw"
    if history and has_bot and stack.inference().shared_route():
        output = "\n".join(run.result.output for run in history.runs if run.result)
        ctx.expect(output, "onboarding's output").contains(_ROUTE_TRIED)


@agent_check("compatible.agent.arrives")
def turn_arrives(ctx: Context) -> None:
    """The agent's own turn is answered, and arrives with the real key and the chosen model.

    It takes the gateway's route, and no header that was meant for the proxy arrives with it.
    """
    stack, choices = clients(ctx), choices_of(ctx)
    if choices.agent == "openclaw":
        expect_managed_provider(ctx, openclaw_config(ctx), choices.model)
    question = expect_agent_answers(ctx, stack)
    expect_arrival(ctx, question, choices.model)
    # An attached provider gets the agent's own connection, and so its headers for that.
    if (ours := ctx.shared_if_any(ModelEndpoint)) and stack.inference().shared_route():
        names = {name for each in requests_asking(ours, question.prompt) for name in each.headers}
        ctx.expect(names & _HOP_HEADERS, "the proxy's headers that arrived").is_empty()


COMPATIBLE_INFERENCE = Suite(
    "suite.openai-compatible-inference",
    [endpoint_recorded, request_arrives, turn_arrives],
    aliases=["openai-compatible-inference"],
    family="inference",
    requires_state=SANDBOX_UP
    | {"inference.expected": "available", "inference.provider": "openai-compatible"},
    description="The endpoint gets the right key and model, from the route and from the agent.",
)
