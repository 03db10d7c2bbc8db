"""The operations that only report. What each says must agree with the facts."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ....clients.nemoclaw import Fields
from ....clients.nemoclaw.host.backups import parse_snapshots
from ....clients.nemoclaw.host.cli import parse_credentials, parse_presets
from ....engine import Call, CommandResult, Context, Operation
from ..support.instance import clients
from .commands import EXISTS, HEALTHY, REACHABLE, UP, Prepare, command
from .facts import (
    CHANNEL,
    CREDENTIAL,
    PRESET,
    SNAPSHOT,
    SUBAGENT,
    Facts,
    first_route,
    observe,
    second_model,
)
from .locks import if_supported

_NOT_RUNNING = {"sandbox": ("stopped", "absent", "lost")}
_TAIL = 2


def _report(
    id: str,
    words: str,
    read: Callable[[Context, CommandResult], Facts],
    prepare: Prepare = lambda _, call: call,
    *,
    seconds: float = 3,
    **promises: Any,
) -> Operation:
    return command(id, words, prepare, reports=read, seconds=seconds, **promises)


def _last_lines(ctx: Context, result: CommandResult) -> Facts:
    lines = result.stdout.splitlines()
    ctx.expect(lines, "the lines of the log").is_not_empty()
    ctx.expect(len(lines), "the number of lines").at_most(_TAIL)
    return {}


def _all_is_up(_ctx: Context, _result: CommandResult) -> Facts:
    """What a diagnosis claims by exiting 0."""
    return dict(UP)


def _model(ctx: Context, name: str | None) -> Facts:
    known = {first_route(ctx).model: "first", second_model(ctx) or "": "second"}
    by_name = {model.removesuffix(":latest"): value for model, value in known.items() if model}
    return {"model": by_name.get((name or "").removesuffix(":latest"), name)}


def _preset(ctx: Context, names: list[str]) -> Facts:
    """Later releases keep no presets in the registry, and so may leave them out of a summary."""
    record = clients(ctx).state.records().get(clients(ctx).instance.sandbox)
    has_presets = record is not None and record.has("policies")
    return {"preset": "on" if PRESET in names else "off"} if has_presets else {}


def _status(ctx: Context, result: CommandResult) -> Facts:
    fields = dict(re.findall(r"(?m)^ +(Model|Policies): +(.*?) *$", result.output))
    presets = fields.get("Policies", "").split(", ")
    return {**UP, **_model(ctx, fields.get("Model")), **_preset(ctx, presets)}


def _status_json(ctx: Context, result: CommandResult) -> Facts:
    return {**UP, **_entry(ctx, Fields(result.json(), "`nemoclaw NAME status`"))}


def _entry(ctx: Context, entry: Fields) -> Facts:
    presets = entry.strings("policies") if entry.has("policies") else []
    return _model(ctx, entry.maybe("model", str)) | _preset(ctx, presets)


def _overview(ctx: Context, result: CommandResult) -> Facts:
    name = re.escape(clients(ctx).instance.sandbox)
    row = re.search(rf"(?m)^ +{name}(?: \*)? \((.+?)\)", result.output)
    if row is None:
        raise result.unreadable("a line with the sandbox and its model")
    return _model(ctx, row[1])


def _list(ctx: Context, result: CommandResult) -> Facts:
    stack, listing = clients(ctx), Fields(result.json(), "`nemoclaw list`")
    rows = {row.need("name", str): row for row in listing.rows("sandboxes")}
    ctx.expect(sorted(rows), "the listed sandboxes").equals(sorted(stack.state.records()))
    own = rows.get(stack.instance.sandbox)
    # Its default sandbox is not compared, since the run's NEMOCLAW_SANDBOX_NAME overrides that.
    return {} if own is None else _entry(ctx, own)


def _route(ctx: Context, result: CommandResult) -> Facts:
    return _model(ctx, Fields(result.json(), "`nemoclaw inference get`").maybe("model", str))


def _presets(_: Context, result: CommandResult) -> Facts:
    return {"preset": "on" if parse_presets(result).get(PRESET) else "off"}


def _credentials(_: Context, result: CommandResult) -> Facts:
    return {"credential": "added" if CREDENTIAL in parse_credentials(result).providers else "none"}


def _channels(_: Context, result: CommandResult) -> Facts:
    if f"{CHANNEL} registered but currently paused" in result.output:
        return {"channel": "paused"}
    if not re.search(r"Channel registration: |Configured channels: none", result.output):
        raise result.unreadable("a channel's registration, or a notice that there is none")
    return {"channel": "added" if f"{CHANNEL} registered" in result.output else "none"}


def _agents(_: Context, result: CommandResult) -> Facts:
    names = re.findall(r"(?m)^- (\S+)", result.stdout)
    if "main" not in names:
        raise result.unreadable("a list of agents that has `main`")
    return {"subagent": "added" if SUBAGENT in names else "none"}


def _snapshots(_: Context, result: CommandResult) -> Facts:
    labels = [row.label for row in parse_snapshots(result)]
    return {"snapshot": "taken" if SNAPSHOT in labels else "none"}


def _shields(_: Context, result: CommandResult) -> Facts:
    posture = re.search(r"(?m)^ *Shields: (UP|DOWN|NOT CONFIGURED)", result.output)
    if posture is None:
        raise result.unreadable("a line that starts with `Shields:`")
    return {"shields": {"UP": "up", "DOWN": "down"}.get(posture[1], "unused")}


def _not_called_stuck(ctx: Context, call: Call) -> Call:
    def verify(result: CommandResult) -> None:
        claim = re.search(r"Sandbox \S+ is stuck in .*", result.output)
        if claim and observe(ctx)["sandbox"] == "running":
            message = "status called a running sandbox stuck"
            ctx.fail(message, expected="a true report", observed=claim[0])

    return replace(call, verify_failure=verify)


_DIAGNOSIS: dict[str, Any] = {"needs": HEALTHY, "must_fail": _NOT_RUNNING, "seconds": 8}
OPERATIONS = [
    _report("status", "<name> status", _status, _not_called_stuck, **_DIAGNOSIS),
    _report("status-json", "<name> status --json", _status_json, **_DIAGNOSIS),
    _report("overview", "status", _overview, needs=UP, only_in={"installed": "yes", **EXISTS}),
    _report("doctor", "<name> doctor --fix", _all_is_up, **_DIAGNOSIS),
    _report("logs", f"<name> logs --tail {_TAIL}", _last_lines, needs=UP, seconds=8),
    _report("list", "list --json", _list),
    _report("inference-get", "inference get --json", _route, needs=REACHABLE),
    _report("policy-list", "<name> policy list", _presets, needs=REACHABLE),
    _report("credentials-list", "credentials list", _credentials, needs={"gateway": "up"}),
    _report("channels-status", "<name> channels status", _channels, needs=UP),
    _report("agents-list", "<name> agents list", _agents, needs=UP, seconds=12),
    _report("snapshot-list", "<name> snapshot list", _snapshots, if_supported, needs=EXISTS),
    _report("shields-status", "<name> shields status", _shields, if_supported, needs=UP),
]
