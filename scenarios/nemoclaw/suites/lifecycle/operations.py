"""The everyday commands: `list`, `status`, `logs`, `recover` and, last of all, `destroy`."""

import random
import secrets

from .....clients.targets import Process
from .....engine import Context, PollPolicy, Suite, check
from ...boundaries import AGENT, CLI, DOCKER, GATEWAY, HOST, PROVIDER, SANDBOX, STATE
from ...onboarding.expected_states import ANSWERING
from ...support.features import require_command
from ...support.instance import choices_of, clients, sandbox_containers
from ...support.prompts import TURN_POLICIES, expect_agent_answers, live_route
from ...support.retries import CONTAINERS_GONE, SANDBOX_GONE, STATUS_PROBE
from ...support.status import expect_status_ready
from .common import (
    AGENT_BACK,
    PORT_RELEASED,
    agent_token,
    expect_forwarded,
    expect_released,
    expect_success,
)

EVENT_LOGGED = PollPolicy(
    id="audit-event-logged",
    operation="A refused request shows in the sandbox's log",
    owner="openshell",
    signature="The log does not have it yet",
    attempts=100,
    delay=1.5,
)
FOLLOWER_ENDED = PollPolicy(
    id="log-follower-ended",
    operation="`logs --follow` and its children end after SIGTERM",
    owner="nemoclaw",
    signature="One of them still runs",
    attempts=20,
    delay=1,
)
_PIPE_BYTES = 2**16


@check("operations.list.matches-gateway", timeout=240, boundaries=[CLI, GATEWAY])
def list_matches_gateway(ctx: Context) -> None:
    """`nemoclaw list` shows exactly the gateway's sandboxes, and this one's live route."""
    stack, route = clients(ctx), live_route(ctx)
    rows = stack.cli.sandboxes()
    ctx.expect(set(rows), "the sandboxes listed").equals(set(stack.gateway.sandboxes()))
    row = rows.get(stack.instance.sandbox)
    ctx.expect(row and [row.provider, row.model], "the sandbox's provider and model").equals(
        [route.provider, route.model]
    )


@check("operations.list.without-registry", timeout=240, boundaries=[CLI, STATE, GATEWAY])
def list_without_registry(ctx: Context) -> None:
    """With the registry file moved away for a moment, `nemoclaw list` still finds the sandbox."""
    stack = clients(ctx)
    file = stack.state.registry_file
    ctx.target.run(["mv", file, f"{file}.seatrial"]).succeeded()
    try:
        listed = list(stack.operations.listing())
    finally:
        ctx.target.run(["mv", "-f", f"{file}.seatrial", file]).succeeded()
    ctx.expect(listed, "the sandboxes listed").contains(stack.instance.sandbox)


@check(
    "operations.status.describes",
    timeout=1900,
    boundaries=[CLI, GATEWAY, PROVIDER],
    policies=[STATUS_PROBE],
)
def status_describes(ctx: Context) -> None:
    """`nemoclaw NAME status` exits 0, and shows the sandbox, its live route and its GPU."""
    route, name = live_route(ctx), clients(ctx).instance.sandbox
    status = expect_status_ready(ctx)
    shown = [status.fields.get(label) for label in ("Sandbox", "Provider", "Model", "Phase")]
    ctx.expect(shown, "the sandbox, provider, model and phase").equals(
        [name, route.provider, route.model, "Ready"]
    )
    ctx.expect(status.fields.get("Sandbox GPU"), "the sandbox's GPU").matches("^(en|dis)abled")


@check("operations.status.remote-access", timeout=660, boundaries=[CLI, GATEWAY])
def status_advises_remote_user(ctx: Context) -> None:
    """In an SSH session, `status` tells how to reach a dashboard that listens only on loopback."""
    if clients(ctx).state.record().maybe("dashboardRemoteBindPrepared", bool):
        reason = "The dashboard is open to other machines, so it needs no forward."
        ctx.block(reason, "Onboard without NEMOCLAW_DASHBOARD_BIND.", code="dashboard-not-local")
    session = {"SSH_CONNECTION": "192.0.2.1 50000 192.0.2.2 22", "CHAT_UI_URL": ""}
    shown = clients(ctx).operations.status(session).result.output
    ctx.expect(shown, "what `status` shows").matches(r"dashboard-url|ssh -L")


@check("operations.agent.turn", timeout=660, boundaries=[AGENT, PROVIDER], policies=TURN_POLICIES)
def agent_answers(ctx: Context) -> None:
    """The agent gets the right answer to a sum."""
    expect_agent_answers(ctx, clients(ctx))


@check(
    "operations.logs.recent",
    timeout=720,
    boundaries=[CLI, GATEWAY, SANDBOX, AGENT],
    policies=[EVENT_LOGGED],
)
def logs_are_recent(ctx: Context) -> None:
    """`logs` shows the agent's latest line and a request just refused, and no secret."""
    require_command(ctx, "<name> logs")
    token, plain = agent_token(ctx), clients(ctx).operations.logs()
    ctx.expect(plain.output.strip(), "what `logs` prints with no option").is_not_empty()
    event = _logged_event(ctx)
    latest = clients(ctx).agent.last_log_lines(5)
    ctx.expect(latest, "the end of the agent's own log").is_not_empty()
    result = clients(ctx).operations.logs(200)
    expect_success(ctx, result, "logs")
    ctx.expect(result.stdout, "the logs").contains(event).contains(latest[-1]).lacks(token)
    if ctx.secrets:
        ctx.expect(ctx.secrets_in(result.output), "the secrets in the logs").is_empty()


@check(
    "operations.logs.whole",
    timeout=720,
    boundaries=[CLI, GATEWAY, SANDBOX],
    policies=[EVENT_LOGGED],
)
def logs_are_whole(ctx: Context) -> None:
    """`logs` prints through to its newest line, even when that is more than a pipe holds."""
    require_command(ctx, "<name> logs")
    _lengthen_log(ctx)
    event, result = _logged_event(ctx), clients(ctx).operations.logs(1000)
    expect_success(ctx, result, "logs")
    ctx.expect(result.stdout[-200:], "the end of the logs").matches(r"\n\Z")
    ctx.expect(result.stdout, "the logs").contains(event)
    ctx.expect(len(result.raw_stdout), "the bytes printed").at_least(_PIPE_BYTES + 1)


@check(
    "operations.logs.follow",
    timeout=600,
    boundaries=[CLI, GATEWAY, SANDBOX, HOST],
    policies=[EVENT_LOGGED, FOLLOWER_ENDED],
)
def logs_are_followed(ctx: Context) -> None:
    """`logs --follow` shows a request that is refused after it began, and ends on SIGTERM."""
    require_command(ctx, "<name> logs")
    file = f"{ctx.scratch()}/logs-{secrets.token_hex(4)}"
    pid = clients(ctx).operations.follow_logs(file)

    def reader() -> Process | None:
        return next((process for process in ctx.own_processes() if process.pid == pid), None)

    started = reader()

    def still_running() -> list[str]:
        return [p.arguments for p in ctx.own_processes() if started and p.mark == started.mark]

    def progress(event: str) -> str:
        if event in (ctx.target.read_text(file) or ""):
            return "shown"
        return "not shown" if reader() else "the command has ended"

    try:
        # The first may be part of the backlog. Once it shows, the second can only come live.
        for _ in range(2):
            event = _cause_event(ctx)
            ctx.poll(
                EVENT_LOGGED,
                lambda event=event: progress(event),
                lambda state: state == "shown",
                terminal=lambda state: state.endswith("ended"),
            )
        ctx.expect(reader() is not None, "whether the command still runs").is_true()
        ctx.target.run(["sh", "-c", 'kill -TERM "$1"', "sh", str(pid)]).succeeded()
        ctx.poll(FOLLOWER_ENDED, still_running, lambda programs: not programs)
    finally:
        if started:
            ctx.target.stop_marked(started.mark)  # this one command, with its children
        ctx.note("--- the end of its output", (ctx.target.read_text(file) or "")[-4000:])


@check(
    "operations.agent.recovers",
    timeout=2600,
    boundaries=[CLI, SANDBOX, AGENT, PROVIDER],
    policies=[AGENT_BACK, *TURN_POLICIES],
)
def agent_recovers(ctx: Context) -> None:
    """After the agent's gateway is killed, `recover` or the restart that it advises revives it."""
    require_command(ctx, "<name> recover")
    expect_forwarded(ctx)
    client, agent = clients(ctx).agent, choices_of(ctx).agent
    killed = client.pid(agent)
    try:
        client.kill(agent, killed).succeeded()
    finally:
        result = clients(ctx).operations.revive_agent()
    expect_success(ctx, result, "recover")
    ctx.expect(client.pid(agent), "the agent's process ID").differs_from(killed)
    expect_forwarded(ctx)
    expect_agent_answers(ctx, clients(ctx))


@check(
    "operations.destroy.clears",
    timeout=900,
    boundaries=[CLI, STATE, GATEWAY, DOCKER, HOST],
    policies=[SANDBOX_GONE, CONTAINERS_GONE, PORT_RELEASED],
)
def destroy_clears(ctx: Context) -> None:
    """`destroy` removes only this sandbox from the registry, the gateway and Docker."""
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
    registry = ctx.target.read_text(stack.state.registry_file) or ""
    ctx.expect(f'"{name}"' in registry, "whether the registry still names it anywhere").is_false()
    left = ctx.poll(SANDBOX_GONE, stack.gateway.sandboxes, lambda phases: name not in phases)
    ctx.expect(set(left), "the gateway's sandboxes").equals(live - {name})
    ctx.poll(
        CONTAINERS_GONE,
        lambda: [container.name for container in sandbox_containers(ctx)],
        lambda names: not names,
    )
    expect_released(ctx, port)
    # Last, because `list` restores any registry entry that it finds a trace of.
    ctx.expect(set(stack.cli.sandboxes()), "the sandboxes listed").equals(registered - {name})


def _logged_event(ctx: Context) -> str:
    """Cause a new event, and wait until the gateway has logged it."""
    event, gateway = _cause_event(ctx), clients(ctx).gateway
    ctx.poll(EVENT_LOGGED, lambda: event in gateway.sandbox_log(200).succeeded().output, bool)
    return event


def _lengthen_log(ctx: Context) -> None:
    """Have the proxy log refused requests with long addresses, until a pipe cannot hold them."""
    stack, url = clients(ctx), f"http://inference.local:20000/{'x' * 7000}"
    script = 'for _ in $(seq 12); do curl -s --max-time 5 "$1"; done > /dev/null; true'
    stack.sandbox.observe(["sh", "-c", script, "sh", url], timeout=150).succeeded()


def _cause_event(ctx: Context) -> str:
    """No policy opens this port, so the sandbox's proxy logs the request and sends it nowhere."""
    address = f"inference.local:{random.randint(20000, 60000)}"
    clients(ctx).sandbox.http(f"https://{address}/", timeout=10)
    return address


OPERATIONS = Suite(
    "suite.sandbox.operations",
    [
        *(list_matches_gateway, list_without_registry, status_describes),
        *(status_advises_remote_user, agent_answers),
        *(logs_are_recent, logs_are_whole, logs_are_followed, agent_recovers, destroy_clears),
    ],
    aliases=["sandbox-operations"],
    family="lifecycle",
    requires_state=ANSWERING,
    irreversible=True,
    description="List, status and logs work, a killed agent recovers, and destroy works.",
)
