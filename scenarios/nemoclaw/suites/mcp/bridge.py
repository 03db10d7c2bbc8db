"""An MCP server can be added, used, restarted and removed, and its token stays outside."""

import secrets
from dataclasses import dataclass

from .....clients.nemoclaw import Fields, Reply
from .....clients.nemoclaw.sandbox.mcp import AgentEntry, Discovery
from .....engine import Cause, CommandResult, Context, FailureClass, Suite, check, cleanup
from ...boundaries import AGENT, CLI, DOCKER, GATEWAY, HOST, PROVIDER, SANDBOX, STATE
from ...onboarding.assertions.leaks import expect_no_secret_inside, expect_no_secret_on_host
from ...onboarding.expected_states import ANSWERING
from ...support.earlier_checks import require_earlier
from ...support.features import require_command
from ...support.instance import choices_of, clients
from ...support.prompts import TURN_POLICIES, RandomSum, expect_agent_answers, live_route
from ...support.retries import classify_turn, terminal_at_last
from ..lifecycle.common import AGENT_BACK, expect_forwarded, expect_success
from . import retries
from .server import TOKEN, RecordingServer, fail_if_tunnel_is_down, serve_mcp
from .tool_calls import call_tool, expect_token_arrived, expect_tool_answers, method_of


@dataclass(frozen=True)
class _Bridge:
    name: str
    server: RecordingServer
    rules_before: dict[str, object]


@check(
    "mcp.add.registered",
    timeout=1500,
    boundaries=[CLI, GATEWAY, HOST],
    policies=[retries.QUICK_TUNNEL, retries.QUICK_TUNNEL_READY],
)
def server_is_added(ctx: Context) -> None:
    """`mcp add` opens only the server's host, gives the gateway the token, and lists the server."""
    stack, name = require_command(ctx, "<name> mcp add"), f"st{secrets.token_hex(3)}"
    server = serve_mcp(ctx)
    bridge, hosts = _Bridge(name, server, stack.gateway.rules_in_full()), _open_hosts(ctx)
    if ctx.is_kept:
        ctx.defer(f"remove the MCP server {name}", remove_leftover_server, name=name)
    private_host = "" if server.tunnel else server.host
    added = stack.mcp.add(name, server.url, TOKEN, ctx.secret(TOKEN), private_host)
    if added.exit_code:
        fail_if_tunnel_is_down(ctx, server)
    expect_success(ctx, added, "mcp add")
    _expect_on_gateway(ctx, bridge)
    ctx.share(bridge, cite=True)
    ctx.expect(_open_hosts(ctx), "the hosts in the policy").equals(hosts | {server.host})
    ctx.expect(stack.mcp.listed().get(name), "its URL in `mcp list`").equals(server.url)


@check("mcp.tools.discovered", timeout=540, boundaries=[CLI, SANDBOX], policies=[retries.DISCOVERY])
def tools_are_discovered(ctx: Context) -> None:
    """`mcp status --tools` signs in with the token, names every tool, and calls none."""
    bridge = _bridge(ctx)
    server, before = bridge.server, bridge.server.count

    def classify(found: Discovery) -> FailureClass | None:
        if found.could_not_connect and server.count == before:
            return FailureClass.TRANSIENT_EXTERNAL
        if not found.ok:
            fail_if_tunnel_is_down(ctx, server)
        return None if found.ok else FailureClass.DETERMINISTIC

    # On Docker's bridge, nothing but the product stands between the sandbox and the server.
    blamed = classify if server.tunnel else terminal_at_last(retries.DISCOVERY, classify)
    found = ctx.retry(retries.DISCOVERY, lambda: clients(ctx).mcp.discover(bridge.name), blamed)
    ctx.expect(found.exit_code, "the exit code of `mcp status`").equals(0)
    ctx.expect(sorted(found.tools), "the tools that it names").equals(server.script.tools)
    methods = expect_token_arrived(ctx, server, before)
    ctx.expect(methods, "the methods that the server received").contains("initialize")
    ctx.expect(server.script.results, "the results of tool calls").is_empty()


@check("mcp.tool.called", timeout=180, boundaries=[SANDBOX, GATEWAY, AGENT])
def tool_is_called(ctx: Context) -> None:
    """The URL and the header in the agent's configuration bring back a tool's result.

    The request comes from the agent's interpreter, but not from its own MCP client.
    """
    bridge = _bridge(ctx)
    expect_tool_answers(ctx, bridge.server, bridge.name)


@check("mcp.token.stays-outside", timeout=900, boundaries=[SANDBOX, DOCKER, STATE, CLI])
def token_stays_outside(ctx: Context) -> None:
    """The token is nowhere in the sandbox, in NemoClaw's own files or in any output."""
    _bridge(ctx)
    _expect_token_hidden(ctx)


@check(
    "mcp.restart.recovers",
    timeout=2400,
    boundaries=[CLI, GATEWAY, SANDBOX, AGENT, PROVIDER],
    policies=[retries.DRAINING, retries.RESTART_TRANSPORT, AGENT_BACK, *TURN_POLICIES],
)
def restart_recovers(ctx: Context) -> None:
    """After `mcp restart` with no token in the shell, the tool and the agent still answer."""
    bridge, stack = _bridge(ctx), require_command(ctx, "<name> mcp restart")
    is_hermes = choices_of(ctx).agent == "hermes"
    expect_success(ctx, stack.mcp.restart(bridge.name), "mcp restart")
    _expect_on_gateway(ctx, bridge)

    def classify(result: CommandResult) -> FailureClass | None:
        if is_hermes and retries.is_broken_pipe(result.output):
            return FailureClass.TRANSIENT_EXTERNAL
        return FailureClass.DETERMINISTIC if result.exit_code else None

    status = ctx.retry(
        retries.RESTART_TRANSPORT,
        lambda: stack.mcp.status(bridge.name),
        terminal_at_last(retries.RESTART_TRANSPORT, classify),
        describe=CommandResult.summary,
    )
    registered = Fields(status.json(), "`mcp status`").maybe("adapter.registered", bool)
    ctx.expect(registered, "whether `mcp status` says that the agent has the server").equals(True)
    expect_tool_answers(ctx, bridge.server, bridge.name)
    expect_forwarded(ctx)
    if is_hermes:
        _expect_hermes_answers(ctx)
    else:
        expect_agent_answers(ctx, stack)
    _expect_token_hidden(ctx)


@check(
    "mcp.remove.revokes",
    timeout=1800,
    boundaries=[CLI, GATEWAY, SANDBOX, AGENT],
    policies=[retries.REMOVAL],
)
def removal_revokes(ctx: Context) -> None:
    """After `mcp remove`, the policy is as it was, and nothing reaches the server any more."""
    bridge, stack = _bridge(ctx), require_command(ctx, "<name> mcp remove")
    server, agent = bridge.server, choices_of(ctx).agent
    try:
        entry = stack.mcp.agent_entry(agent, bridge.name)
        _remove(ctx, bridge.name, force=False)
        ctx.expect(stack.gateway.rules_in_full(), "the network rules").equals(bridge.rules_before)
        left = stack.mcp.agent_entry(agent, bridge.name)
        ctx.expect(left, "the server in the agent's configuration").equals(None)
        before = server.count
        call_tool(ctx, server, entry or AgentEntry(server.url, {}))
        calls = [
            each for each in server.messages_since(before) if method_of(each.json) == "tools/call"
        ]
        ctx.expect(len(calls), "the number of calls that still reached the server").equals(0)
    finally:
        if server.tunnel:
            server.tunnel.stop()
    _delete_detached_providers(ctx)


@cleanup("nemoclaw.mcp-server", timeout=1800, policies=[retries.REMOVAL])
def remove_leftover_server(ctx: Context, name: str) -> None:
    """Remove the server from a kept sandbox, unless that has been done."""
    if clients(ctx).gateway.phase() and _is_left(ctx, name):
        _remove(ctx, name, force=True)
    _delete_detached_providers(ctx)


def _bridge(ctx: Context) -> _Bridge:
    require_command(ctx, "<name> mcp add")
    return require_earlier(ctx, _Bridge, "an MCP server that has been added")


def _open_hosts(ctx: Context) -> set[str]:
    return {host for hosts in clients(ctx).gateway.network_rules().values() for host in hosts}


def _token_holders(ctx: Context) -> set[str]:
    return {name for name, keys in clients(ctx).gateway.providers().items() if TOKEN in keys}


def _attached_holders(ctx: Context) -> set[str]:
    return _token_holders(ctx) & set(clients(ctx).gateway.attached_providers())


def _expect_on_gateway(ctx: Context, bridge: _Bridge) -> None:
    rules = clients(ctx).gateway.network_rules()
    hosts = [host for key in rules.keys() - bridge.rules_before.keys() for host in rules[key]]
    ctx.expect(hosts, "the hosts of the gateway's new rules").contains(bridge.server.host)
    ctx.expect(_attached_holders(ctx), "the attached providers with the token").is_not_empty()


def _expect_token_hidden(ctx: Context) -> None:
    expect_no_secret_inside(ctx)
    expect_no_secret_on_host(ctx)
    ctx.expect(ctx.secrets_printed(), "the commands that printed a secret").is_empty()


def _expect_hermes_answers(ctx: Context) -> None:
    agent, model, question = clients(ctx).agent, live_route(ctx).model, RandomSum.make()

    def classify(reply: Reply) -> FailureClass | None:
        if reply.status == 503 and '"gateway_draining"' in reply.body:
            return FailureClass.TRANSIENT_EXTERNAL
        if (failure := classify_turn(reply)) is FailureClass.TRANSIENT_EXTERNAL:
            ctx.fail("the model did not answer", cause=Cause.EXTERNAL, observed=str(reply))
        return failure

    reply = ctx.retry(
        retries.DRAINING,
        lambda: agent.turn("hermes", model, question.prompt, ""),
        terminal_at_last(retries.DRAINING, classify),
    )
    ctx.expect(reply.body, "the agent's answer").matches(question.answer_pattern)


def _is_left(ctx: Context, name: str) -> bool:
    return name in clients(ctx).mcp.listed() or bool(_attached_holders(ctx))


def _remove(ctx: Context, name: str, *, force: bool) -> None:
    def classify(result: CommandResult) -> FailureClass | None:
        if result.exit_code == 0:
            return None
        is_conflict = retries.is_conflict(result.output)
        return FailureClass.TRANSIENT_EXTERNAL if is_conflict else FailureClass.CLEANUP

    ctx.retry(
        retries.REMOVAL,
        lambda: clients(ctx).mcp.remove(name, force=force),
        terminal_at_last(retries.REMOVAL, classify, FailureClass.CLEANUP),
        reconcile=lambda: _is_left(ctx, name),
        describe=CommandResult.summary,
    )
    ctx.expect(name in clients(ctx).mcp.listed(), "whether `mcp list` still has it").is_false()
    ctx.expect(_attached_holders(ctx), "the attached providers with the token").is_empty()


def _delete_detached_providers(ctx: Context) -> None:
    """Later releases leave that to the user, on purpose."""
    for provider in _token_holders(ctx):
        clients(ctx).gateway.delete_provider(provider).succeeded()


MCP = Suite(
    "suite.mcp",
    [
        *(server_is_added, tools_are_discovered, tool_is_called),
        *(token_stays_outside, restart_recovers, removal_revokes),
    ],
    aliases=["mcp", "mcp-bridge"],
    family="mcp",
    requires_state=ANSWERING,
    description="An MCP server gets its token from the gateway, and the sandbox never has it.",
    incremental=True,
)
