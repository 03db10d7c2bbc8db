"""Suites for what the agent itself can do: answer through its gateway, and search the web."""

from ....engine import Context, Suite, check
from ..boundaries import AGENT, GATEWAY
from ..onboarding.expected_states import ANSWERING, SANDBOX_UP
from ..support.instance import choices_of, clients
from ..support.prompts import agent_check, expect_agent_answers


@agent_check("agent.gateway.turn")
def answers_through_gateway(ctx: Context) -> None:
    """The agent gets the right answer to a sum, through its own gateway."""
    stack = clients(ctx)
    if respawns := stack.agent.respawns():
        ctx.remark(f"The agent's gateway exited and was started again {respawns} time(s).")
    expect_agent_answers(ctx, stack)


@check("search.agent.configured", read_only=True, timeout=180, boundaries=[AGENT, GATEWAY])
def search_is_configured(ctx: Context) -> None:
    """The agent has the chosen web search on, with a placeholder that the proxy can fill."""
    if not (provider := choices_of(ctx).web_search):
        remedy = "Choose a scenario or a manifest with web search."
        ctx.block("The manifest has no web search.", remedy, code="no-web-search")
    stack, variable = clients(ctx), f"{provider.upper()}_API_KEY"
    search = stack.agent.web_search(choices_of(ctx).agent)
    ctx.expect(search.provider, "the web search that the agent has enabled").equals(provider)
    ctx.expect(search.api_key, "its key").matches(rf"\Aopenshell:resolve:env:(v\d+_)?{variable}\Z")
    held = stack.gateway.providers()
    keys = [key for name in stack.gateway.attached_providers() for key in held.get(name, ())]
    ctx.expect(keys, "the keys of the sandbox's attached providers").contains(variable)


AGENT_TURN = Suite(
    "suite.agent-turn",
    [answers_through_gateway],
    aliases=["agent-turn"],
    family="smoke",
    requires_state=ANSWERING,
    description="After all that was done to the sandbox, its agent answers.",
)
WEB_SEARCH = Suite(
    "suite.web-search",
    [search_is_configured],
    aliases=["web-search"],
    family="smoke",
    requires_state=SANDBOX_UP,
    description="The chosen web search has reached the agent.",
)
SUITES = [AGENT_TURN, WEB_SEARCH]
