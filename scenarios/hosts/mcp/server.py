"""The server by itself: what the official SDK learns from it, with no host in between."""

import re
import secrets
import shlex
import sys
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from ....clients.mcp import Call, Traffic
from ....clients.wire.forwarder import is_loopback
from ....clients.wire.messages import as_object, as_text
from ....engine import Context, check, requirement
from ....engine.helpers import SHORTEST_SECRET, is_secret_variable, suggest
from ..delivery import holds
from ..drivers import block_if_unusable
from ..findings import listed
from .causes import glued_output, how_it_ended, invalid_schemas, last_lines, why_not_started
from .faults import OF_SERVER, with_faults
from .results import texts_of
from .settings import McpOptions, read_options

CANARY_VARIABLE = "SEATRIAL_CANARY_API_KEY"
CANARY_HEADER = "X-Seatrial-Canary-Key"
_NOT_FOUND = 127


@dataclass(frozen=True)
class SdkVisit:
    """What the server told the SDK. `problem` is the SDK's complaint, if it had one."""

    options: McpOptions
    traffic: Traffic
    problem: str


@requirement("requires.mcp-server", boundaries=["server"])
def server_is_named(ctx: Context) -> None:
    """The settings name an MCP server, and a tool if the case calls one."""
    with block_if_unusable(ctx):
        options = read_options(ctx)
    if ctx.axes.get("case") in ("call", "error") and not options.tool:
        remedy = "Name one: --set hosts.mcp.tool=NAME --set hosts.mcp.arguments=JSON."
        ctx.block("No tool is named, and only a named one is called.", remedy, code="no-tool")
    if options.server.command and ctx.is_remote and not ctx.target.which("python3"):
        reason = "The target has no python3, with which a stdio server is recorded."
        ctx.block(reason, "Install Python 3.8 or newer there.", code="no-python")


def relay_python(ctx: Context) -> str:
    """Return the Python that runs the relay on the target."""
    return (ctx.is_remote and ctx.target.which("python3")) or sys.executable


def options_with_canary(ctx: Context) -> McpOptions:
    """Read the settings, add a made-up key to the server's own, and declare them all as secrets."""
    with block_if_unusable(ctx):
        options = read_options(ctx)
    server = options.server
    if OF_SERVER.keys() & set(ctx.faults):
        argv = with_faults(ctx, OF_SERVER, relay_python(ctx), ["/bin/sh", "-c", server.command])
        server = replace(server, command=shlex.join(argv))
    # It has no known shape, so that a host's own filter cannot hide a leak.
    ctx.plant_secret(CANARY_VARIABLE, canary := f"canary{secrets.token_hex(12)}")
    for name, value in {**server.env, **server.headers, **options.from_shell}.items():
        is_in_header = bool(server.url) and name in options.from_shell
        if len(value) >= SHORTEST_SECRET and (is_in_header or is_secret_variable(name, value)):
            ctx.plant_secret(re.sub(r"\W", "_", name), value)
    if not server.url:
        return replace(options, server=replace(server, env={**server.env, CANARY_VARIABLE: canary}))
    if not is_loopback((address := urlsplit(server.url)).hostname or "") or address.query:
        ctx.conceal(server.url)
    headers = {**server.headers, CANARY_HEADER: canary}
    return replace(options, server=replace(server, headers=headers))


def visit_server(ctx: Context, options: McpOptions, *, calls: bool = False) -> SdkVisit:
    """Have the SDK list the tools, and with `calls` also call the named one."""

    def ask() -> tuple[Traffic, str]:
        from ....clients.mcp.sdk import ask_server  # the SDK takes a second to load

        call = (options.tool, options.arguments) if calls else None
        place = ctx.target, relay_python(ctx), ctx.scratch()
        return ask_server(*place, options.server, options.timeout, call)

    traffic, problem = ask() if calls else ctx.once("hosts.mcp.listing", ask)
    if (greeting := traffic.greeting) is None:
        _block_if_absent(ctx, options, traffic)
    else:
        meta = as_object(greeting.get("_meta")).get("io.modelcontextprotocol/serverInfo")
        about = as_object(greeting.get("serverInfo") or meta)
        words = (as_text(about.get(key)) for key in ("name", "version"))
        ctx.record_build(mcp_server=" ".join(filter(None, words)) or "unnamed")
    ctx.record_build(mcp_command=options.server.command or "HTTP")
    if greeting and not traffic.tools and "tools" not in as_object(greeting["capabilities"]):
        reason = "The server declares no tools, and only tools are tested."
        ctx.block(reason, "Name a server that has tools.", code="no-tools")
    if options.tool and traffic.listings and options.tool not in traffic.tools and calls:
        block_for_unknown_tool(ctx, options.tool, traffic)
    return SdkVisit(options, traffic, problem)


def block_for_unknown_tool(ctx: Context, tool: str, traffic: Traffic) -> None:
    """End the step, since the setting names a tool that the server does not have."""
    remedy = f"Correct hosts.mcp.tool. {suggest(tool, traffic.tools)}"
    ctx.block(f"The server lists no tool `{tool}`.", remedy, code="no-tool")


def _block_if_absent(ctx: Context, options: McpOptions, traffic: Traffic) -> None:
    """A command that does not exist, or a closed port, says nothing about the server."""
    if traffic.exit_code == _NOT_FOUND:
        reason = f"The server's command was not found ({last_lines(traffic)})."
        ctx.block(reason, "Correct hosts.mcp.command.", code="no-server")
    if options.server.url and "ConnectError" in traffic.stderr:
        reason = "Nothing accepts connections at hosts.mcp.url."
        ctx.block(reason, "Start the server, or correct the address.", code="no-server")
    if options.server.url and re.search(r"initialize got HTTP 40[13]", traffic.stderr):
        remedy = "Give it one: --set 'hosts.mcp.headers=Authorization: Bearer $MY_TOKEN'."
        ctx.block("The server refuses a client without a valid key.", remedy, code="no-server-key")


def require_good_result(ctx: Context, options: McpOptions, call: Call, hint: str = "") -> None:
    """Fail unless the server answered the call as the user expects, which may be with an error."""
    if call.reply is None:
        ctx.fail(f"The server never answered the call of `{options.tool}`. {hint}".strip())
    text = "\n".join(texts_of(call.result))
    is_expected = bool(options.expect) and holds(text, options.expect, anywhere=True)
    if call.result.get("isError") and not is_expected:
        said = " ".join(text.split())[:300].rstrip(".")
        ctx.fail(f"`{options.tool}` returned an error: {said}. {hint}".strip())
    if options.expect and not is_expected:
        message = f"The result of `{options.tool}` does not hold {options.expect!r}. {hint}"
        ctx.fail(message.strip(), expected=options.expect, observed=text)
    ctx.expect(call.result, "the server's result").is_not_empty()


@check("hosts.mcp.sdk.started", timeout=1800, boundaries=["server"])
def sdk_started(ctx: Context) -> None:
    """The server answers the official SDK's handshake, and writes only messages on stdout."""
    visit = visit_server(ctx, options_with_canary(ctx), calls=ctx.axes["case"] == "call")
    ctx.record_wire({"mcp": (traffic := visit.traffic).document()})
    ctx.share(visit, cite=True)
    if traffic.greeting is None:
        ctx.fail(why_not_started(traffic), observed=visit.problem)
    if glued := glued_output(traffic):
        ctx.fail(glued)
    ctx.expect(traffic.greeting, "the server's greeting").contains("capabilities")
    if traffic.stray_lines:
        line = traffic.stray_lines[0][:60]
        ctx.warn(f"The server printed {line!r} on stdout, which is for messages. Use stderr.")


def _require_listing(ctx: Context) -> SdkVisit:
    visit = ctx.shared(SdkVisit)
    if visit.problem and "tools/call" not in visit.problem.partition(": ")[0]:
        cause = invalid_schemas(visit.traffic) or f"{' '.join(visit.problem.split())[:300]}."
        ctx.fail(f"The SDK could not list the tools. {cause}", observed=visit.problem)
    return visit


@check("hosts.mcp.sdk.tools-listed", read_only=True, boundaries=["server"])
def sdk_tools_listed(ctx: Context) -> None:
    """The SDK accepts the server's list of tools, and no two have the same name."""
    traffic = _require_listing(ctx).traffic
    if not traffic.tools:
        ctx.fail("The server lists no tools.")
    names = traffic.tool_names
    if twice := [name for name in traffic.tools if names.count(name) > 1]:
        ctx.fail(f"The server lists {listed(twice)} more than once. Give each tool its own name.")
    ctx.expect(names, "the tools").is_not_empty()
    if flaws := invalid_schemas(traffic):
        ctx.warn(flaws)


@check("hosts.mcp.sdk.call-answered", read_only=True, boundaries=["server"])
def sdk_call_answered(ctx: Context) -> None:
    """The named tool gives the SDK a valid result, which holds the expected text."""
    visit = _require_listing(ctx)
    if not (calls := visit.traffic.calls("tools/call")):
        ctx.fail(f"The server lists no tool `{visit.options.tool}`.")
    require_good_result(ctx, visit.options, calls[-1], how_it_ended(visit.traffic))
    if visit.problem and "result" in (calls[-1].reply or {}):
        ctx.fail(f"{' '.join(visit.problem.split())[:300].rstrip('.')}.", observed=visit.problem)
