"""Sets a host up with the server, runs the case's turn, and checks that the server started."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from ....clients.hosts import Host, McpServer, Setup
from ....clients.mcp import HttpRecording, Recording, Rules, StdioRecording, Traffic
from ....clients.wire import Message, Prompt, Tool, ToolCall, deferred_tools
from ....clients.wire.deferred_tools import ToolFinder
from ....engine import Context, Json, action, check
from ..drivers import create_profile
from ..model import Model, choose_endpoint
from ..turns import STEP_TIMEOUT, Turn, require_completion, require_request, send_prompt
from .causes import glued_output, how_it_ended, why_not_started
from .faults import OF_HOST, with_faults
from .names import match_tools
from .server import (
    SdkVisit,
    block_for_unknown_tool,
    options_with_canary,
    relay_python,
    visit_server,
)

HOST_TOKEN = "SEATRIAL_UNRELATED_TOKEN"
"""A variable of the host's that is not meant for the server."""
_PLAIN_PROMPT = "Say hello."


class McpFixture:
    """The host, the model, and what the SDK learnt of the server."""

    def __init__(self, ctx: Context, host: Host, visit: SdkVisit) -> None:
        self.host, self.visit, self.options = host, visit, visit.options
        self.case = ctx.axes["case"]
        endpoint = choose_endpoint(ctx) if self.case == "call" else None
        self.model = Model(ctx, endpoint, self._allows)
        # It avoids the word "error", so that a host's own mark can be told from it.
        made_up = f"The ledger {secrets.token_hex(6)} is closed for the night."
        is_made_up = self.case == "error" and self.options.error_arguments is None
        self.rules = Rules("" if self.case == "tools" else self.options.tool, made_up * is_made_up)

    @property
    def arguments(self) -> Json:
        """What the scripted model calls the tool with."""
        own = self.options.error_arguments if self.case == "error" else None
        return self.options.arguments if own is None else own

    def named_tool(self, prompt: Prompt) -> Tool | None:
        """Return the tool that the user named, as the model knows it."""
        known = {self.options.tool: Json()} | self.visit.traffic.tools
        offered = deferred_tools.reachable_tools(prompt)
        return match_tools(self.options.name, known, offered).get(self.options.tool)

    def begin_turn(self) -> ToolFinder:
        """Give the scripted model a new search for the tools that the case needs."""
        known = self.visit.traffic.tools
        names = list(known) if self.case == "tools" else [self.options.tool]
        finder = ToolFinder(names, partial(match_tools, self.options.name, known))
        self.model.scripted.script = partial(self._script, finder)
        return finder

    def _script(self, finder: ToolFinder, prompt: Prompt) -> Sequence[ToolCall]:
        if self.case == "tools" or not (tool := self.named_tool(prompt)):
            return finder.next_calls(prompt)
        if any(deferred_tools.inner_call(call).name == tool.name for call in prompt.calls):
            return []
        return list(filter(None, [deferred_tools.call_to(prompt, tool.name, self.arguments)]))

    def _allows(self, prompt: Prompt, call: ToolCall) -> bool:
        tool, name = self.named_tool(prompt), deferred_tools.inner_call(call).name
        return deferred_tools.is_search(call) or (tool is not None and name == tool.name)


@dataclass(frozen=True, kw_only=True)
class McpTurn(Turn):
    """A turn, with what the host and the server said to each other."""

    fixture: McpFixture
    traffic: Traffic
    unsought: Sequence[str]
    """The tools for which the model did not search, if the host defers them."""

    @cached_property
    def own_tools(self) -> dict[str, Json]:
        """The server's tools. A server may list them differently for each client."""
        return self.fixture.visit.traffic.tools | self.traffic.tools

    @cached_property
    def matched(self) -> dict[str, Tool]:
        """Those that reached the model, each as the model knows it."""
        offered = deferred_tools.reachable_tools(*self.wire.prompts)
        return match_tools(self.fixture.options.name, self.own_tools, offered)

    @property
    def calls(self) -> list[ToolCall]:
        """The model's calls to the named tool."""
        tool = self.matched.get(self.fixture.options.tool)
        calls = map(deferred_tools.inner_call, self.wire.tool_calls)
        return [call for call in calls if tool and call.name == tool.name]

    @property
    def results(self) -> list[Message]:
        """What the model was given in answer to those calls."""
        names = {call.name for call in self.calls}
        return [m for call, m in self.wire.results if deferred_tools.inner_call(call).name in names]


def run_turn(ctx: Context, fixture: McpFixture, *, stock: bool = False) -> McpTurn:
    """Configure the host with the server, behind a recording, and send the case's prompt."""
    host, model, options = fixture.host.with_target(ctx.target), fixture.model, fixture.options
    server, recording = options.server, _start_recording(ctx, fixture, host)
    entry = McpServer(
        name=options.name,
        timeout=options.timeout,
        command=with_faults(ctx, OF_HOST, relay_python(ctx), recording.command),
        env=server.env,
        url=recording.url,
        headers=server.headers,
    )
    host.configure(Setup(route=model.route, server=entry, stock=stock))
    prompt = _PLAIN_PROMPT
    if fixture.case != "tools":
        prompt = ctx.setting("hosts.mcp.prompt") or (
            f"Call the tool {options.tool} of the MCP server {options.name} once, and say what it "
            f"returned. Use exactly these arguments: {json.dumps(fixture.arguments)}"
        )
    name, env = "stock" if stock else "main", {HOST_TOKEN: ctx.secrets[HOST_TOKEN]}
    finder = fixture.begin_turn()
    seen = send_prompt(ctx, host, model, name, prompt if model.is_real else _PLAIN_PROMPT, env)
    turn = McpTurn(
        **vars(seen), fixture=fixture, traffic=recording.finish(), unsought=finder.unsought
    )
    ctx.record_wire({**turn.document(), "mcp": turn.traffic.document()})
    return turn


def _start_recording(ctx: Context, fixture: McpFixture, host: Host) -> Recording:
    if (server := fixture.options.server).url:
        return HttpRecording(ctx.target, server, fixture.rules)
    place, private = (
        (ctx.target, relay_python(ctx), host.root),
        host.environment(fixture.model.route),
    )
    return StdioRecording(*place, server, fixture.rules, unset=private)


@action(
    "hosts.mcp.turn.run",
    timeout=STEP_TIMEOUT,
    boundaries=["host", "server", "model"],
    changes="a private folder in the home, which holds the host's profile and its workspace",
    removes="that folder",
)
def run_case(ctx: Context) -> None:
    """Ask the server for its tools, add it to a new profile, and run one turn."""
    host, options = create_profile(ctx), options_with_canary(ctx)
    ctx.plant_secret(HOST_TOKEN, f"canary{secrets.token_hex(12)}")
    ctx.record_build(**host.facts)
    visit = visit_server(ctx, options)
    turn = run_turn(ctx, McpFixture(ctx, host, visit))
    if ctx.axes["case"] != "tools" and turn.own_tools and options.tool not in turn.own_tools:
        block_for_unknown_tool(ctx, options.tool, visit.traffic)
    ctx.share(turn, cite=True)


@check("hosts.mcp.started", boundaries=["host", "server"])
def server_started(ctx: Context) -> None:
    """The host starts the server, completes the handshake, and finishes the turn."""
    turn = ctx.shared(McpTurn)
    traffic, logs = turn.traffic, turn.output.logs if turn.output else ""
    if not traffic.entries:
        require_request(ctx, turn)
        ctx.fail(
            "The host never contacted the server. See its logs in the evidence.", observed=logs
        )
    if traffic.greeting is None:
        if turn.output and turn.output.result.exit_code == 0:
            ctx.warn("When the server did not start, the host went on without it, and exited 0.")
        ctx.fail(why_not_started(traffic), expected="an answer to the handshake", observed=logs)
    if not turn.wire.main and (ending := how_it_ended(traffic)):
        ctx.fail(f"The server ended after its handshake, and the host gave up. {ending}")
    require_completion(ctx, turn)
    if glued := glued_output(traffic):
        ctx.warn(f"{glued} This host got over it, but others do not.")
    ctx.expect(traffic.greeting, "the server's greeting").contains("capabilities")
