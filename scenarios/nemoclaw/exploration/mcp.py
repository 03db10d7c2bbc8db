"""The operations on an MCP server, and the rule that the agent can always use it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ....clients.nemoclaw import Fields
from ....engine import Call, CommandResult, Context, Operation, Transition, fixture
from ..suites.mcp.server import TOKEN, RecordingServer, serve_mcp
from ..suites.mcp.tool_calls import expect_tool_answers
from ..support.features import require_command
from ..support.instance import clients
from .commands import (
    OWN_POLICY,
    UP,
    WRITABLE,
    Prepare,
    command,
    extended,
    is_healthy,
    nemoclaw,
    run,
)
from .facts import MCP_SERVER, Facts
from .locks import LOWER, if_supported
from .provisioning import DESTROY

_JUST_ADDED = {**OWN_POLICY, "mcp": "added"}
_WORTH_TRYING = {
    "start": {"mcp": "added", "shields": "up", "sandbox": "stopped"},
    "backup-all": {"mcp": "added", "shields": "up"},
    "onboard-recreate": {"mcp": "added", "shields": "unused"},
    "rebuild": {"mcp": "added", "shields": ("unused", "up")},
    "destroy": {"mcp": "none", "shields": "up"},
}
"""Slow operations, each with the states that no other walk tries it in."""


@fixture
def _server(ctx: Context) -> RecordingServer:
    require_command(ctx, "<name> mcp add")
    return serve_mcp(ctx)


def _with_address(ctx: Context, call: Call) -> Call:
    server = _server(ctx)
    trust = [] if server.tunnel else ["--trusted-private-host", server.host]
    options = ["--url", server.url, "--env", TOKEN, *trust]
    return extended(call, *options, env={TOKEN: ctx.secret(TOKEN)})


def _listed(_: Context, result: CommandResult) -> Facts:
    names = [row.need("server", str) for row in Fields(result.json(), "`mcp list`").rows("bridges")]
    return {"mcp": "added" if MCP_SERVER in names else "none"}


def tool_answers(ctx: Context, ended: Transition) -> None:
    """After each change, the agent's entry for the server still brings back a tool's result."""
    if is_healthy(ended.after) and ended.after["mcp"] == "added" and ended.operation.effect:
        expect_tool_answers(ctx, _server(ctx), MCP_SERVER)


def in_fewer_states(operations: Sequence[Operation]) -> list[Operation]:
    """The same operations, with the slow ones limited to the states that are worth trying."""
    return [
        replace(each, only_in={**each.only_in, **_WORTH_TRYING.get(each.id, {})})
        for each in operations
    ]


def _while_lowered(id: str, change: Operation) -> Operation:
    """NemoClaw's advice for a locked sandbox: lower the shields, make the change, raise them."""

    def prepare(ctx: Context, call: Call) -> Call:
        lowering = if_supported(ctx, nemoclaw(ctx, f"{LOWER} 30m", 13))
        for earlier in (lowering, change.prepare(ctx)):
            assert isinstance(earlier, Call)
            run(ctx, earlier).succeeded()
        return call

    return command(
        id,
        f"<name> shields up (after `shields down` and {change.id})",
        prepare,
        only_in={**change.needs, "shields": "up"},
        effect=change.effect,
        resume=partial(nemoclaw, words="<name> shields up", seconds=13),
        seconds=60,
    )


def _change(verb: str, before: str, after: str, prepare: Prepare = lambda _, c: c) -> Operation:
    return command(
        f"mcp-{verb}",
        f"<name> mcp {verb} {MCP_SERVER}",
        prepare,
        needs={**OWN_POLICY, "mcp": before},
        only_in={"installed": "yes", "mcp": before, "shields": ("unused", "up")},
        effect={"mcp": after},
        seconds=30,
    )


def _add_again(ctx: Context) -> Call:
    """NemoClaw does not adopt a provider whose ID it never recorded, and says to delete it."""
    stack, key = clients(ctx), f"mcp.bridges.{MCP_SERVER}"
    record = stack.state.records().get(stack.instance.sandbox)
    if record and record.has(f"{key}.addState") and not record.has(f"{key}.providerId"):
        for name in (name for name in stack.gateway.providers() if MCP_SERVER in name):
            stack.gateway.delete_provider(name).succeeded()
    return _with_address(ctx, nemoclaw(ctx, f"<name> mcp add {MCP_SERVER}", 30))


_ADD = replace(_change("add", "none", "added", _with_address), resume=_add_again)
_REMOVE = _change("remove", "added", "none")
OPERATIONS = [
    _ADD,
    _REMOVE,
    _change("restart", "added", "added"),
    _while_lowered("mcp-add-while-lowered", _ADD),
    _while_lowered("mcp-remove-while-lowered", _REMOVE),
    command("mcp-list", "<name> mcp list --json", reports=_listed, only_in=_JUST_ADDED),
    # It first removes the server from the agent's files, so it may refuse if those are locked.
    replace(
        DESTROY,
        id="destroy-with-mcp",
        needs=WRITABLE,
        only_in={**UP, "mcp": "added", "shields": ("up", "down")},
    ),
]
