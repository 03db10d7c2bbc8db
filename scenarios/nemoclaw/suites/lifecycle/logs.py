"""`nemoclaw NAME logs` shows what has happened in the sandbox, and what happens next."""

import random
import secrets

from .....clients.targets import Process
from .....engine import Context, PollPolicy, check
from ...boundaries import AGENT, CLI, GATEWAY, HOST, SANDBOX
from ...support.features import require_command
from ...support.instance import clients
from .common import agent_process, agent_token, expect_success, operations

EVENT_LOGGED = PollPolicy(
    id="audit-event-logged",
    operation="A refused request shows in the sandbox's log",
    owner="openshell",
    signature="The log does not have it yet",
    attempts=100,
    delay=1.5,
)


@check(
    "operations.logs.recent",
    timeout=720,
    boundaries=[CLI, GATEWAY, SANDBOX, AGENT],
    policies=[EVENT_LOGGED],
)
def logs_are_recent(ctx: Context) -> None:
    """`logs` shows the agent's latest line and a request just refused, and no secret."""
    require_command(ctx, "<name> logs")
    token, event = agent_token(ctx), _logged_event(ctx)
    latest = agent_process(ctx).last_log_lines(5)
    ctx.expect(latest, "the end of the agent's own log").is_not_empty()
    result = operations(ctx).logs(200)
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
    """Asked for more than a pipe holds at once, `logs` still prints through to its newest line."""
    require_command(ctx, "<name> logs")
    event, result = _logged_event(ctx), operations(ctx).logs(1000)
    expect_success(ctx, result, "logs")
    ctx.expect(result.stdout[-200:], "the end of the logs").matches(r"\n\Z")
    ctx.expect(result.stdout, "the logs").contains(event)


@check(
    "operations.logs.follow",
    timeout=600,
    boundaries=[CLI, GATEWAY, SANDBOX, HOST],
    policies=[EVENT_LOGGED],
)
def logs_are_followed(ctx: Context) -> None:
    """`logs --follow` keeps running, and shows a request that is refused after it began."""
    require_command(ctx, "<name> logs")
    file = f"{ctx.scratch()}/logs-{secrets.token_hex(4)}"
    pid = operations(ctx).follow_logs(file)

    def reader() -> Process | None:
        return next((process for process in ctx.own_processes() if process.pid == pid), None)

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
    finally:
        if process := reader():
            ctx.target.stop_marked(process.mark)  # this one command, with its children
        ctx.note("--- the end of its output", (ctx.target.read_text(file) or "")[-4000:])
    ctx.expect(reader() is None, "whether the command ended when told to").is_true()


def _logged_event(ctx: Context) -> str:
    """A new event, once it has reached the gateway."""
    event, gateway = _cause_event(ctx), clients(ctx).gateway
    ctx.poll(EVENT_LOGGED, lambda: event in gateway.sandbox_log(200).succeeded().output, bool)
    return event


def _cause_event(ctx: Context) -> str:
    """No policy opens this port, so the sandbox's proxy logs the request and sends it nowhere."""
    address = f"inference.local:{random.randint(20000, 60000)}"
    clients(ctx).sandbox.http(f"https://{address}/", timeout=10)
    return address
