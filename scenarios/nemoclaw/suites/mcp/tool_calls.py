"""Calls the recording server's tool from inside the sandbox, as the agent is configured to."""

import json

from .....clients.nemoclaw import Reply
from .....clients.nemoclaw.sandbox.egress import Call, make_calls
from .....clients.nemoclaw.sandbox.mcp import AgentEntry
from .....engine import Context
from ...support.instance import choices_of, clients
from .server import TOKEN, RecordingServer, fail_if_tunnel_is_down

_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def method_of(message: dict[str, object]) -> str:
    """The method that an MCP message names."""
    return str(message.get("method"))


def expect_token_arrived(ctx: Context, server: RecordingServer, before: int) -> list[str]:
    """Returns the methods of the messages that came after the first `before` requests."""
    messages = server.messages_since(before)
    unsigned = [method_of(each.json) for each in messages if each.bearer != ctx.secret(TOKEN)]
    ctx.expect(unsigned, "the messages that reached the server without the token").is_empty()
    return [method_of(each.json) for each in messages]


def call_tool(ctx: Context, server: RecordingServer, entry: AgentEntry) -> Reply:
    """Call the server's first tool, with the URL and the headers of this entry."""
    params = {"name": server.script.tools[0], "arguments": dict[str, str]()}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    given = {name.title(): value for name, value in entry.headers.items()}
    call = Call(entry.url, _HEADERS | given, body)
    return make_calls(clients(ctx).sandbox, choices_of(ctx).agent, [call])[0]


def expect_tool_answers(ctx: Context, server: RecordingServer, name: str) -> None:
    """The agent's entry of this name reaches the server with the token, and gets a result."""
    if (entry := clients(ctx).mcp.agent_entry(choices_of(ctx).agent, name)) is None:
        ctx.fail("the agent's configuration lacks the MCP server", expected=name)
    ctx.expect(entry.url, "the URL in the agent's configuration").equals(server.url)
    before, answered = server.count, len(server.script.results)
    if not (reply := call_tool(ctx, server, entry)).ok:
        fail_if_tunnel_is_down(ctx, server)
    expect_token_arrived(ctx, server, before)
    returned = [text for text in server.script.results[answered:] if text in reply.body]
    outcome = "the tool's result" if returned else str(reply)
    ctx.expect(outcome, "the answer to the call").equals("the tool's result")
