"""The checks of the cases `call` and `error`, and the search for secrets that ends every case."""

import json
import re

from ....clients.mcp import Call
from ....clients.wire import Message
from ....clients.wire.messages import as_object
from ....engine import Context, check
from ..delivery import holds
from ..findings import Finding, listed, report
from ..turns import fail_by_models_choice, require_output
from .causes import how_it_ended
from .results import compare_result, media_in, texts_of
from .server import CANARY_VARIABLE, require_good_result
from .tools import why_missing
from .turns import HOST_TOKEN, McpTurn


def _require_model_call(ctx: Context) -> McpTurn:
    turn = ctx.shared(McpTurn)
    tool, offered = turn.fixture.options.tool, turn.wire.tools_offered[0]
    if turn.calls:
        return turn
    if turn.has_real_model and turn.withheld:
        reason = f"The model called {listed(turn.withheld)}, which was not run, and never `{tool}`."
        ctx.block(reason, "Word the task in hosts.mcp.prompt.", code="tool-withheld")
    if turn.has_real_model and (tool in turn.matched or "tool_search" in offered):
        fail_by_models_choice(ctx, turn, f"not to call {tool}, which it could have")
    ctx.fail(" ".join(finding.text for finding in why_missing(turn, [tool])))


def _require_result(ctx: Context, turn: McpTurn) -> Message:
    if not turn.results:
        ctx.fail(
            f"The host gave the model no result for its call of `{turn.fixture.options.tool}`."
        )
    return turn.results[-1]


def _require_arrival(ctx: Context) -> tuple[McpTurn, Call]:
    turn = _require_model_call(ctx)
    tool, calls = turn.fixture.options.tool, turn.traffic.calls("tools/call")
    if own := [call for call in calls if call.params.get("name") == tool]:
        return turn, own[-1]
    if calls:
        other = calls[0].params.get("name")
        ctx.fail(f"The host turned a call of `{tool}` into one of `{other}`. Rename one of them.")
    told = " ".join(_require_result(ctx, turn).text.split())[:300].rstrip(".")
    if turn.has_real_model and turn.calls[-1].values != turn.fixture.arguments:
        fail_by_models_choice(ctx, turn, f"arguments that the host refused ({told})")
    ctx.fail(f"The call of `{tool}` never reached the server. The host told the model: {told}.")


@check("hosts.mcp.call.arrived", read_only=True, boundaries=["wire", "server"])
def call_arrived(ctx: Context) -> None:
    """The model's call reaches the server, with the arguments that the model gave."""
    turn, call = _require_arrival(ctx)
    sent, arrived = turn.calls[-1].values, as_object(call.params.get("arguments"))
    findings = [
        Finding(
            f"The host changed the argument `{name}` from {json.dumps(value)[:80]} to "
            f"{json.dumps(arrived[name])[:80] if name in arrived else 'nothing'}. "
            "Does its type in the schema fit that value?",
            # A real model's "5" may rightly become 5, and a null may stand for no value.
            breaks=value is not None and not (turn.has_real_model and name in arrived),
        )
        for name, value in sent.items()
        if name not in arrived or arrived[name] != value
    ]
    if added := [name for name in arrived if name not in sent]:
        findings.append(Finding(f"The host added {listed(added)} to the call's arguments."))
    report(ctx, findings, "arguments")


@check("hosts.mcp.call.answered", read_only=True, boundaries=["server"])
def call_answered(ctx: Context) -> None:
    """The server answers that call without an error, and with the expected text."""
    turn, call = _require_arrival(ctx)
    options, hint = turn.fixture.options, how_it_ended(turn.traffic)
    if turn.traffic.roots and not hint:
        hint = (
            "This host gave the server its workspace as the only root. If the server lets roots "
            "replace the folders on its command line, have it keep both."
        )
    if turn.has_real_model and turn.calls[-1].values != options.arguments:
        text = "\n".join(texts_of(call.result))
        if call.result.get("isError") or not holds(text, options.expect, anywhere=True):
            given = turn.calls[-1].arguments[:200]
            fail_by_models_choice(ctx, turn, f"the arguments {given}, which gave another result")
    require_good_result(ctx, options, call, hint)


@check("hosts.mcp.result.whole", read_only=True, boundaries=["wire", "server"])
def result_is_whole(ctx: Context) -> None:
    """All that the server returned reaches the model."""
    turn, call = _require_arrival(ctx)
    if call.reply is None:
        require_good_result(ctx, turn.fixture.options, call, how_it_ended(turn.traffic))
    received, expect = _require_result(ctx, turn), turn.fixture.options.expect
    # Some hosts send a result's images in a message of their own.
    media = sum(message.media for message in turn.wire.prompts[-1].messages)
    findings = list(compare_result(call.result, received.text, media))
    was_returned = holds("\n".join(texts_of(call.result)), expect, anywhere=True)
    if was_returned and not holds(received.text, expect, anywhere=True):
        findings.append(Finding(f"The expected text {expect!r} did not reach the model.", True))
    report(ctx, findings, "the result")
    if media_in(call.result) and not (media or texts_of(call.result)):
        reason = (
            "The result has no text, and the host passes no image to a model that it does not know."
        )
        remedy = "Add a text block, or name a model that takes images in hosts.HOST.model."
        ctx.block(reason, remedy, code="no-vision")


@check("hosts.mcp.error.visible", read_only=True, boundaries=["wire", "server"])
def error_is_visible(ctx: Context) -> None:
    """The text of a tool's error reaches the model. A warning says if nothing marks it as one."""
    turn = _require_model_call(ctx)
    received = _require_result(ctx, turn)
    if not (turn.traffic.calls("tools/call") or turn.fixture.rules.error):
        reason = f"The host itself refused the arguments: {' '.join(received.text.split())[:200]}"
        ctx.block(reason, "Give hosts.mcp.error_arguments that fit the schema.", code="no-error")
    _, call = _require_arrival(ctx)
    if call.reply is None:
        require_good_result(ctx, turn.fixture.options, call, how_it_ended(turn.traffic))
    if not call.result.get("isError"):
        reason = "The tool did not report an error for hosts.mcp.error_arguments."
        ctx.block(reason, "Have it set `isError`, or give other arguments.", code="no-error")
    findings = list(compare_result(call.result, received.text, 0))
    if not texts_of(call.result):
        findings.append(Finding("The error has no text. Say in it what went wrong.", breaks=True))
    if not (received.is_error or re.search(r"(?i)error|fail", received.text)):
        findings.append(
            Finding(
                "The host passes on an error's text, but nothing marks it as an error. "
                "Word errors so that they cannot be taken for results."
            )
        )
    report(ctx, findings, "the error")


@check("hosts.mcp.secrets.kept", read_only=True, boundaries=["wire", "logs"])
def secrets_kept(ctx: Context) -> None:
    """No key that the server or the host was given reaches the model, or the host's logs."""
    turn = ctx.shared(McpTurn)
    output, variables = require_output(ctx, turn), turn.traffic.variables
    if turn.fixture.options.server.command and CANARY_VARIABLE not in variables:
        ctx.fail("The host did not give the server the variables that its settings list.")
    if HOST_TOKEN in variables and turn.fixture.case == "tools":
        ctx.warn(
            "The host gave the server a token of its own environment. Other hosts do not, so tell "
            "your users to list each variable that the server needs in the host's settings."
        )
    requests = "\n".join(call.request.body.decode(errors="replace") for call in turn.wire.calls)
    said = "\n".join(entry.text for entry in turn.traffic.entries if entry.kind == "server")
    places = (
        (requests, said, "reached the model", "a reply of the server"),
        (
            f"{output.logs}\n{output.result.stdout}",
            turn.traffic.stderr,
            "is in the host's logs",
            "the server's stderr",
        ),
    )
    findings: list[Finding] = []
    for text, source, fate, origin in places:
        if names := ctx.secrets_in(text):
            is_the_servers = set(names) & set(ctx.secrets_in(f"{source}\n"))
            cause = f"It came from {origin}. Keep keys out of that." if is_the_servers else ""
            findings.append(Finding(f"The secret {listed(names)} {fate}. {cause}".strip(), True))
    report(ctx, findings, "secrets")
