"""An operator's everyday commands tell the truth about the sandbox, and the last removes it."""

import re

from .....clients.nemoclaw.host.operations import StatusText
from .....engine import Context, FailureClass, Suite, check
from ...boundaries import AGENT, CLI, DOCKER, GATEWAY, HOST, PROVIDER, SANDBOX, STATE
from ...onboarding.expected_states import ANSWERING
from ...support.features import require_command
from ...support.instance import clients, sandbox_containers
from ...support.prompts import TURN_POLICIES, expect_agent_answers, live_route
from ...support.retries import CONTAINERS_GONE, SANDBOX_GONE, STATUS_PROBE
from .common import (
    AGENT_BACK,
    PORT_RELEASED,
    agent_process,
    expect_forwarded,
    expect_released,
    expect_success,
    operations,
)
from .logs import logs_are_followed, logs_are_recent, logs_are_whole


@check("operations.list.matches-gateway", timeout=240, boundaries=[CLI, GATEWAY])
def list_matches_gateway(ctx: Context) -> None:
    """`nemoclaw list` has just the gateway's sandboxes, and this one with its live route."""
    stack, route = clients(ctx), live_route(ctx)
    rows = stack.cli.sandboxes()
    ctx.expect(set(rows), "the sandboxes listed").equals(set(stack.gateway.sandboxes()))
    row = rows.get(stack.instance.sandbox)
    ctx.expect(row and [row.provider, row.model], "the sandbox's provider and model").equals(
        [route.provider, route.model]
    )


@check(
    "operations.status.describes",
    timeout=1900,
    boundaries=[CLI, GATEWAY, PROVIDER],
    policies=[STATUS_PROBE],
)
def status_describes(ctx: Context) -> None:
    """`nemoclaw NAME status` exits 0, and shows the sandbox, its live route and its GPU."""
    route, name = live_route(ctx), clients(ctx).instance.sandbox
    status = ctx.retry(STATUS_PROBE, operations(ctx).status, _classify)
    expect_success(ctx, status.result, "status")
    shown = [status.fields.get(label) for label in ("Sandbox", "Provider", "Model", "Phase")]
    ctx.expect(shown, "the sandbox, provider, model and phase").equals(
        [name, route.provider, route.model, "Ready"]
    )
    ctx.expect(status.fields.get("Sandbox GPU"), "the sandbox's GPU").matches("^(en|dis)abled")


@check("operations.agent.turn", timeout=660, boundaries=[AGENT, PROVIDER], policies=TURN_POLICIES)
def agent_answers(ctx: Context) -> None:
    """The agent works out a sum."""
    expect_agent_answers(ctx, clients(ctx))


@check(
    "operations.agent.recovers",
    timeout=1700,
    boundaries=[CLI, SANDBOX, AGENT, PROVIDER],
    policies=[AGENT_BACK, *TURN_POLICIES],
)
def agent_recovers(ctx: Context) -> None:
    """After the agent's gateway is killed, `recover` leaves a new one that answers."""
    require_command(ctx, "<name> recover")
    expect_forwarded(ctx)
    process = agent_process(ctx)
    killed = process.pid()
    try:
        process.kill(killed).succeeded()
    finally:
        result = operations(ctx).recover()
    expect_success(ctx, result, "recover")
    ctx.expect(process.pid(), "the agent's process ID").differs_from(killed)
    expect_forwarded(ctx)
    expect_agent_answers(ctx, clients(ctx))


@check(
    "operations.destroy.clears",
    timeout=900,
    boundaries=[CLI, STATE, GATEWAY, DOCKER, HOST],
    policies=[SANDBOX_GONE, CONTAINERS_GONE, PORT_RELEASED],
)
def destroy_clears(ctx: Context) -> None:
    """`destroy` takes this sandbox, and no other, from the registry, the gateway and Docker."""
    if ctx.is_kept:
        reason = "This instance is being kept, so its sandbox is not destroyed."
        ctx.block(reason, "Run without --keep and --reuse.", code="instance-kept")
    stack = clients(ctx)
    name, port = stack.instance.sandbox, stack.state.entry().agent_port
    registered, live = set(stack.state.entries()), set(stack.gateway.sandboxes())
    ctx.expect(live, "the gateway's sandboxes beforehand").contains(name)
    ctx.expect(len(sandbox_containers(ctx)), "the number of its containers beforehand").at_least(1)

    expect_success(ctx, stack.cli.destroy(), "destroy")
    ctx.expect(set(stack.state.entries()), "the registry's sandboxes").equals(registered - {name})
    left = ctx.poll(SANDBOX_GONE, stack.gateway.sandboxes, lambda phases: name not in phases)
    ctx.expect(set(left), "the gateway's sandboxes").equals(live - {name})
    ctx.poll(
        CONTAINERS_GONE,
        lambda: [container.name for container in sandbox_containers(ctx)],
        lambda names: not names,
    )
    expect_released(ctx, port)
    # Last, because it puts back into the registry whatever it finds a trace of.
    ctx.expect(set(stack.cli.sandboxes()), "the sandboxes listed").equals(registered - {name})


def _classify(status: StatusText) -> FailureClass | None:
    outage = re.match("unhealthy|unreachable", status.fields.get("Inference", ""))
    ready = status.fields.get("Phase") == "Ready"
    return FailureClass.TRANSIENT_EXTERNAL if outage and ready else None


OPERATIONS = Suite(
    "suite.sandbox.operations",
    [
        *(list_matches_gateway, status_describes, agent_answers),
        *(logs_are_recent, logs_are_whole, logs_are_followed, agent_recovers, destroy_clears),
    ],
    aliases=["sandbox-operations"],
    family="lifecycle",
    requires_state=ANSWERING,
    irreversible=True,
    description="List, status and logs tell the truth; a killed agent recovers; destroy clears.",
)
