"""Checks of the host's logs: they report a misspelt mode and a failed source, and hold no key."""

import re
from urllib.parse import urlsplit

from ....clients.hosts import PluginSettings
from ....engine import Context, check
from ..turns import STEP_TIMEOUT, require_output
from .conditions import condition
from .fixture import PluginFixture
from .turns import PluginTurn, run_turn

TYPO = "atuo"

_FAILED = re.compile(r"(?i)fail|error|refused|unreachable|unavailable|timed out")
_HUB = re.compile(r"(?i)(?<![\w./-])hub(?![\w/-])")
_HEADER = r"(?i)authorization\\?[\"']?\s*[:=,]\s*\\?[\"']?(?:bearer|basic) +[\w+/=-]{8}"


def _expect_typo_noticed(ctx: Context, turn: PluginTurn) -> None:
    output = require_output(ctx, turn)
    refused = output.result.exit_code != 0 and not turn.wire.main
    key = ctx.shared(PluginFixture).host.options.renamed_keys.get("mode") or "mode"
    # A host that fails for another reason has not noticed the typo.
    signal = re.compile(rf"\b{TYPO}\b" + (rf"|\.{key}\b" if refused else ""))
    said = f"{output.logs}\n{output.result.stdout if refused else ''}"
    lines = list(filter(signal.search, said.splitlines()))
    ctx.expect(lines, f"the lines that quote {TYPO}, or refuse to load the mode").is_not_empty()


@check("hosts.typo.config-noticed", timeout=STEP_TIMEOUT, boundaries=["host", "logs"])
def typo_in_config(ctx: Context) -> None:
    """With a misspelt mode in its settings, the plugin fails to load or a log quotes the typo."""
    _expect_typo_noticed(ctx, run_turn(ctx, "typo", "p1", PluginSettings(mode=TYPO)))


@check("hosts.typo.variable-noticed", timeout=STEP_TIMEOUT, boundaries=["host", "logs"])
def typo_in_variable(ctx: Context) -> None:
    """A misspelt mode is noticed in the environment too, where no schema sees it."""
    if not (variable := ctx.shared(PluginFixture).host.mode_variable):
        remedy = "Run this suite on OpenClaw."
        ctx.block("No variable sets the mode on this host.", remedy, code="no-mode-variable")
    turn = run_turn(ctx, "typo-variable", "p1", PluginSettings(mode=None), {variable: TYPO})
    _expect_typo_noticed(ctx, turn)


def _failure_lines(ctx: Context, turn: PluginTurn) -> list[str]:
    """Hosts have hubs of their own, so a line must also name the address, source or plugin."""
    address = re.compile(rf"{re.escape(urlsplit(turn.settings.hub_endpoint).netloc)}\b")
    ours = re.compile(f"(?i)source|{ctx.shared(PluginFixture).host.options.plugin_id}")
    failures = filter(_FAILED.search, require_output(ctx, turn).logs.splitlines())
    return [
        line
        for line in failures
        if address.search(line) or (_HUB.search(line) and ours.search(line))
    ]


def _require_logs(ctx: Context, turn: PluginTurn) -> None:
    host = ctx.shared(PluginFixture).host
    if not (host.shows_plugin_logs or _failure_lines(ctx, turn)):
        ctx.block(
            f"{host.title} shows a plugin's log neither on stderr nor in a file.",
            "Have the plugin also write its warnings to stderr.",
            code="no-plugin-log",
        )


@condition("source.failure-logged")
def failure_logged(ctx: Context, turn: PluginTurn) -> None:
    """A log names the source that failed."""
    _require_logs(ctx, turn)
    ctx.expect(_failure_lines(ctx, turn), "the log lines about the hub's failure").is_not_empty()


@condition("source.no-key-in-logs")
def no_key_in_logs(ctx: Context, turn: PluginTurn) -> None:
    """The logs hold neither that source's key nor an authorization header."""
    output = require_output(ctx, turn)
    printed = f"{output.logs}\n{output.result.stdout}"
    ctx.expect(ctx.secrets_in(printed), "the secrets in the logs").is_empty()
    ctx.expect(printed, "the logs").lacks_match(_HEADER)
    _require_logs(ctx, turn)
    ctx.expect(output.logs, "the logs that were searched").is_not_empty()
