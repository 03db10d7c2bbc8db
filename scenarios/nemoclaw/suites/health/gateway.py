"""OpenShell's gateway and the agent's own, and whether `doctor` tells the truth about them."""

import re

from .....clients.nemoclaw.gateway.provider import chat_request
from .....clients.nemoclaw.host.diagnostics import DiagnosticsClient
from .....engine import Context, Suite, check
from ...boundaries import AGENT, CLI, DOCKER, GATEWAY, HOST
from ...onboarding.expected_states import RUNNING
from ...onboarding.state_probes import HEALTHY_STATUSES
from ...support.features import require_command
from ...support.instance import clients, wanted
from ...support.prompts import live_route
from ...support.retries import AGENT_HEALTHY

_GUARDED_PATHS = {"openclaw": "/tools/invoke", "hermes": "/v1/chat/completions"}


@check("gateway.openshell.matches", read_only=True, timeout=120, boundaries=[GATEWAY])
def openshell_matches(ctx: Context) -> None:
    """OpenShell's gateway answers under its own name and port, in the version of its CLI."""
    stack = clients(ctx)
    status, instance = stack.gateway.status(), stack.instance
    ctx.expect([status.status, status.name, status.port], "its state, name and port").equals(
        ["connected", instance.gateway, instance.gateway_port]
    )
    running = DiagnosticsClient(ctx.target, instance).gateway_version()
    ctx.expect(running, "the running gateway's version").equals(stack.gateway.cli_version())


@check(
    "gateway.forward.reaches-agent",
    read_only=True,
    timeout=420,
    boundaries=[AGENT, HOST],
    policies=[AGENT_HEALTHY],
)
def forward_reaches_agent(ctx: Context) -> None:
    """The forwarded port gives the answer that the agent gives inside, and not a stranger's."""
    agent = clients(ctx).agent
    inside = ctx.poll(AGENT_HEALTHY, agent.health_inside, lambda r: r.status in HEALTHY_STATUSES)
    outside = agent.health_forwarded()
    ctx.expect(outside.status, "the status on the host").equals(inside.status)
    ctx.expect(_words(outside.text), "the words of the answer on the host").equals(
        _words(inside.body)
    )


@check("gateway.agent.needs-token", read_only=True, timeout=90, boundaries=[AGENT])
def agent_needs_token(ctx: Context) -> None:
    """Beyond /health, the agent's gateway refuses a caller who has no token."""
    stack = clients(ctx)
    url = f"http://localhost:{stack.state.entry().agent_port}{_GUARDED_PATHS[wanted(ctx).agent]}"
    reply = stack.sandbox.http(url, json=chat_request("none", "Hello"))
    ctx.expect(reply.status or str(reply), "the status without a token").equals(401)


@check("gateway.doctor.agrees", timeout=480, boundaries=[CLI, GATEWAY])
def doctor_agrees(ctx: Context) -> None:
    """`doctor` finds nothing broken, and names the gateway, the phase and the model in use."""
    require_command(ctx, "<name> doctor")
    stack = clients(ctx)
    report = DiagnosticsClient(ctx.target, stack.instance).doctor()
    ctx.expect(report.failures, "what it calls broken").is_empty()
    ctx.expect(report.exit_code, "its exit code").equals(0)
    words = re.findall(r"[^\s(),]+", " ".join(report.details.values()))
    facts = {stack.instance.gateway, stack.instance.sandbox, "Ready", live_route(ctx, stack).model}
    ctx.expect(facts - set(words), "the facts missing from its report").is_empty()


@check("gateway.doctor.notices", timeout=480, boundaries=[CLI, DOCKER])
def doctor_notices(ctx: Context) -> None:
    """Pointed at a Docker that is not there, `doctor` names that and fails."""
    require_command(ctx, "<name> doctor")
    nowhere = {"DOCKER_HOST": f"unix://{ctx.scratch()}/none.sock"}
    report = DiagnosticsClient(ctx.target, clients(ctx).instance).doctor(nowhere)
    ctx.expect(", ".join(report.failures), "what it calls broken").contains("Docker")
    ctx.expect([report.status, report.exit_code], "its verdict and exit code").equals(["fail", 1])


def _words(text: str) -> list[str]:
    """Without numbers, since an answer may hold the time."""
    return re.findall(r"[A-Za-z]+", text)


GATEWAY_HEALTH = Suite(
    "suite.gateway-health",
    # Those that observe come first, because `doctor` can repair what they would have found.
    [openshell_matches, forward_reaches_agent, agent_needs_token, doctor_agrees, doctor_notices],
    aliases=["gateway-health"],
    family="smoke",
    requires_state=RUNNING,
    description="Both gateways are the right ones, and `doctor` tells the truth about them.",
)
