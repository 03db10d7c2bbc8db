"""What only a Hermes sandbox has: an API with a key of its own, and a dashboard beside it."""

from .....clients.nemoclaw.fields import Fields
from .....clients.nemoclaw.gateway.provider import chat_request
from .....engine import Context, Suite, check
from ...boundaries import AGENT, HOST, PROVIDER, STATE
from ...support.instance import clients
from ...support.prompts import TURN_POLICIES, expect_agent_answers


@check("hermes.api.healthy", read_only=True, boundaries=[AGENT, HOST])
def api_is_healthy(ctx: Context) -> None:
    """On the host, /health of the Hermes API says in its body that all is well."""
    answer = clients(ctx).agent.health_forwarded()
    ctx.expect(answer.status, "the status of /health").equals(200)
    ctx.expect(Fields.parse(answer.text, "/health").maybe("status", str), "its word").equals("ok")


@check("hermes.dashboard.answers", read_only=True, boundaries=[AGENT, HOST, STATE])
def dashboard_answers(ctx: Context) -> None:
    """The dashboard answers on a forwarded port of its own."""
    port = clients(ctx).state.record().need("dashboardPort", int)
    ctx.expect(port, "the dashboard's port").differs_from(clients(ctx).state.entry().agent_port)
    answer = ctx.target.http(f"http://127.0.0.1:{port}/api/status")
    ctx.expect(answer.status, "the status of /api/status").equals(200)


@check("hermes.version.recorded", read_only=True, timeout=90, boundaries=[AGENT, STATE])
def version_is_recorded(ctx: Context) -> None:
    """The Hermes in the sandbox is the version that the registry has on record."""
    ctx.expect(clients(ctx).agent.version("hermes"), "the version that runs").equals(
        clients(ctx).state.record().need("agentVersion", str)
    )


@check(
    "hermes.api.own-key-only",
    read_only=True,
    timeout=720,
    boundaries=[AGENT, PROVIDER],
    policies=TURN_POLICIES,
)
def api_takes_own_key_only(ctx: Context) -> None:
    """The API refuses a wrong key, and answers a question that comes with its own."""
    stack = clients(ctx)
    url = f"http://localhost:{stack.state.entry().agent_port}/v1/chat/completions"
    reply = stack.sandbox.http(url, json=chat_request("none", "Hello"), bearer="wrong")
    ctx.expect(reply.status or str(reply), "the status for a wrong key").equals(401)
    expect_agent_answers(ctx, stack)


HERMES_HEALTH = Suite(
    "suite.hermes-health",
    [api_is_healthy, dashboard_answers, version_is_recorded, api_takes_own_key_only],
    aliases=["hermes-specific", "hermes-health"],
    family="smoke",
    requires_state={"sandbox.status": "running", "sandbox.agent": "hermes"},
    description="The Hermes API and dashboard are up, and the API keeps to its key.",
)
