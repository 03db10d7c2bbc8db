"""The checks of the case `tools`: every tool reaches the model as the server defined it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from ....clients.wire import Tool
from ....clients.wire.deferred_tools import MOST_SOUGHT
from ....clients.wire.messages import as_object, as_text
from ....engine import Context, Json, check
from ..delivery import holds, loss_of
from ..findings import Finding, listed, report
from ..turns import STEP_TIMEOUT
from .causes import glued_output, how_it_ended, invalid_schemas
from .names import rival_of
from .schemas import Change, compare_schemas, has_union_at_root, parameter_names
from .turns import McpTurn, run_turn

_LONGEST_NAME = 64
_MOST_TOOLS = 128
_LOGGED = re.compile(r"(?i)^(?=.*(?:mcp|server))(?=.*(?:error|fail|invalid|unavailable|skip)).*")


def why_missing(turn: McpTurn, names: list[str]) -> Iterator[Finding]:
    """Explain why these tools of the server did not reach the model."""
    traffic, asked = turn.traffic, turn.fixture.visit.traffic.tools
    if not turn.matched:
        logged = map(_LOGGED.match, turn.output.logs.splitlines() if turn.output else ())
        said = next((f"It logged: {found[0].strip()[-200:]}." for found in logged if found), "")
        cause = invalid_schemas(traffic) or glued_output(traffic) or how_it_ended(traffic) or said
        if not traffic.listings:
            cause = (
                cause or "It never got the list. Does the server declare the capability `tools`?"
            )
        text = (
            f"The host gave the model none of the server's tools. {cause or 'It gave no reason.'}"
        )
        yield Finding(text, breaks=True)
        return
    groups: defaultdict[tuple[str, bool], list[str]] = defaultdict(list)
    for name in names:
        groups[_cause(turn, name, was_listed_to_sdk=name in asked)].append(name)
    for (cause, breaks), own in groups.items():
        yield Finding(f"The model was not offered {listed(own)}. {cause}", breaks)


def _cause(turn: McpTurn, name: str, *, was_listed_to_sdk: bool) -> tuple[str, bool]:
    tool, traffic = turn.own_tools[name], turn.traffic
    visibility = as_object(as_object(tool.get("_meta")).get("ui")).get("visibility")
    if name not in traffic.tools and traffic.has_unread_page:
        return "The host read only the first page of the list. List all tools on one page.", True
    if name not in traffic.tools:
        return "The server listed that for the SDK, but not for this host.", False
    if name in turn.unsought and "tool_search" in turn.wire.tools_offered[0]:
        return f"That is untested, since only {MOST_SOUGHT} deferred tools are looked for.", False
    if rival := rival_of(name, turn.matched):
        shared = turn.matched[rival].name
        return f"Like `{rival}`, the host renamed it to `{shared}`. Rename one of the two.", True
    if isinstance(visibility, list) and "model" not in visibility:
        return "The server marks that as not for the model.", False
    if as_object(tool.get("execution")).get("taskSupport") == "required":
        return "That must be called as a task, which this host cannot do.", False
    if not was_listed_to_sdk:
        return "The server listed that only for this host, perhaps too late for the turn.", False
    return invalid_schemas(traffic) or "The server listed it, and the host dropped it.", True


def _require_tools(ctx: Context) -> McpTurn:
    turn = ctx.shared(McpTurn)
    if not turn.own_tools:
        ctx.fail(f"The server lists no tools. {how_it_ended(turn.traffic)}".strip())
    if not turn.matched:
        report(ctx, why_missing(turn, []), "tools")
    return turn


@check("hosts.mcp.tools.offered", timeout=STEP_TIMEOUT, boundaries=["host", "wire"])
def tools_offered(ctx: Context) -> None:
    """Every tool reaches the model. A warning names any setting that the host needs for that."""
    turn = _require_tools(ctx)
    ctx.record_build(tools_reached=f"{len(turn.matched)} of {len(turn.own_tools)}")
    missing = [name for name in turn.own_tools if name not in turn.matched]
    report(ctx, [*why_missing(turn, missing), *_how_offered(turn)], "tools")
    _warn_of_default_settings(ctx, turn)


def _warn_of_default_settings(ctx: Context, turn: McpTurn) -> None:
    """Run the turn again without the driver's adjustments, unless they cannot have mattered."""
    host = turn.fixture.host
    seconds = max((call.seconds for call in turn.traffic.listings[:1]), default=0)
    if not host.mcp_adjustments or seconds < host.mcp_wait / 2:
        return
    stock = run_turn(ctx, turn.fixture, stock=True)
    lost = [name for name in turn.matched if name not in stock.matched]
    slow = (
        f"The server took {seconds:.1f} s to list its tools, and the host waits {host.mcp_wait:g} s"
    )
    if lost:
        which = f"no {listed(lost)}" if stock.matched else "none of the tools"
        cause = f" {slow}. Start faster, or tell" if host.mcp_wait else " Tell"
        ctx.warn(
            f"With the host's default settings, the model got {which}.{cause} your users to set "
            f"{host.mcp_adjustments}."
        )


def _how_offered(turn: McpTurn) -> Iterator[Finding]:
    first, host = turn.wire.prompts[0], turn.fixture.host
    shown = {tool.name for tool in first.tools if not tool.is_deferred}
    if hidden := [name for name, tool in turn.matched.items() if tool.name not in shown]:
        yield Finding(
            f"The host keeps {len(hidden)} of the tools out of the request until the model "
            "searches for them. Give them names and descriptions that a search will find."
        )
    if len(first.tools) > _MOST_TOOLS and turn.wire.main[0].protocol.title == "chat completions":
        yield Finding(
            f"The request has {len(first.tools)} tools, and OpenAI takes only {_MOST_TOOLS}. "
            "Let users turn groups of tools off."
        )
    hints = {name: as_object(turn.own_tools[name].get("annotations")) for name in turn.matched}
    unmarked = [name for name, own in hints.items() if not own.get("readOnlyHint")]
    if host.mcp_approval and unmarked:
        yield Finding(
            f"A headless run refuses to call {listed(unmarked, 3)} unless users set "
            f"{host.mcp_approval}. Give `readOnlyHint` to each tool that only reads."
        )


@check("hosts.mcp.tools.names", read_only=True, boundaries=["wire"])
def tool_names(ctx: Context) -> None:
    """Each tool has a name of its own. A warning names any that a provider would refuse."""
    report(ctx, _name_findings(_require_tools(ctx)), "names")


def _name_findings(turn: McpTurn) -> Iterator[Finding]:
    counts = Counter(tool.name for tool in turn.wire.prompts[-1].tools)
    for name in (tool.name for tool in turn.matched.values() if counts[tool.name] > 1):
        own = [original for original, tool in turn.matched.items() if tool.name == name]
        text = f"The model was offered `{name}` twice, for {listed(own)}. Rename one of them."
        yield Finding(text, breaks=True)
    wire = {
        name: tool.name[len(tool.namespace) :].lstrip("_") for name, tool in turn.matched.items()
    }
    if long := [name for name, sent in wire.items() if len(sent) > _LONGEST_NAME]:
        yield Finding(
            f"The host sent a name of over {_LONGEST_NAME} characters for {listed(long, 2)}. "
            "Many providers refuse the whole request for that. Use shorter names."
        )
    letters = {name: re.sub(r"[\W_]", "", name).casefold() for name in wire}
    changed = [n for n in wire if not re.sub(r"[\W_]", "", wire[n]).casefold().endswith(letters[n])]
    if changed:
        yield Finding(
            f"The host changed the name of {listed(changed, 2)}, as in `{wire[changed[0]]}`. "
            "It keeps a short name that has only letters, digits and `_`."
        )


@check("hosts.mcp.tools.parameters", read_only=True, boundaries=["wire"])
def tool_parameters(ctx: Context) -> None:
    """Each tool keeps its parameters, their types and their allowed values."""
    turn = _require_tools(ctx)
    groups: defaultdict[tuple[str, bool], dict[str, list[str]]] = defaultdict(dict)
    for name, tool in turn.matched.items():
        for change in _changes(as_object(turn.own_tools[name].get("inputSchema")), tool):
            groups[change.what, change.breaks].setdefault(name, []).append(change.path)
    report(ctx, _parameter_findings(turn, groups), "parameters")


def _changes(schema: Json, tool: Tool) -> list[Change]:
    if tool.parameters or "declare " not in tool.description:
        return list(compare_schemas(schema, tool.parameters))
    # A tool that is called from a script has a declaration in place of a schema.
    declared = tool.description.rpartition("declare ")[2]
    return [Change("lost", n, True) for n in parameter_names(schema) if not holds(declared, n)]


def _parameter_findings(
    turn: McpTurn, groups: dict[tuple[str, bool], dict[str, list[str]]]
) -> Iterator[Finding]:
    def places(paths: dict[str, list[str]]) -> list[str]:
        return [f"{tool}.{path}".rstrip(".") for tool, own in paths.items() for path in own]

    dropped: dict[str, list[str]] = {}
    for (what, breaks), paths in groups.items():
        schemas = [as_object(turn.own_tools[name].get("inputSchema")) for name in paths]
        flatten = "Replace the union at the schema's root with one object that has all its fields."
        if keyword := re.fullmatch(r"dropped `(\w+)` from", what):
            dropped[keyword[1]] = places(paths)
        elif what == "added the parameter":
            added = listed(path for own in paths.values() for path in own)
            yield Finding(f"The host added the parameter {added} to {len(paths)} of the tools.")
        else:
            advice = "Make the schema simpler there." if breaks else ""
            advice = flatten if any(map(has_union_at_root, schemas)) else advice
            verb = "dropped the parameters" if what == "lost" else what
            yield Finding(f"The host {verb} {listed(places(paths))}. {advice}".strip(), breaks)
    if dropped:
        where = listed((place for own in dropped.values() for place in own), 4)
        yield Finding(
            f"The host dropped the keywords {listed(dropped, 14)} from {where}. Say what matters "
            "in the description, and check it in the server."
        )
    if unions := [
        name for name, tool in turn.matched.items() if has_union_at_root(tool.parameters)
    ]:
        yield Finding(
            f"The schema of {listed(unions)} reached the model with a union at its root, which "
            "OpenAI and Anthropic refuse. Use one object that has all the fields."
        )


@check("hosts.mcp.tools.descriptions", read_only=True, boundaries=["wire"])
def tool_descriptions(ctx: Context) -> None:
    """Each tool keeps its description. A warning says if the server's instructions are left out."""
    report(ctx, _description_findings(_require_tools(ctx)), "descriptions")


def _description_findings(turn: McpTurn) -> Iterator[Finding]:
    losses = {
        name: loss
        for name, tool in turn.matched.items()
        if (loss := loss_of(as_text(turn.own_tools[name].get("description")), tool.description))
    }
    if lost := [name for name, loss in losses.items() if loss.is_total]:
        yield Finding(f"The host dropped the description of {listed(lost)}.", breaks=True)
    if cut := [name for name, loss in losses.items() if not loss.is_total]:
        yield Finding(
            f"The description of {listed(cut)} did not arrive whole. For `{cut[0]}`, "
            f"{losses[cut[0]]}. Shorten it, and put what matters first."
        )
    instructions = as_text((turn.traffic.greeting or {}).get("instructions"))
    if loss := loss_of(instructions, turn.wire.prompt_text):
        fate = "were not sent to the model" if loss.is_total else f"were cut: {loss}"
        advice = "Put what the model must know into the tools' descriptions."
        yield Finding(f"The server's instructions {fate}. {advice}")
