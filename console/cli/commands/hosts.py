"""`seatrial hosts`"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from ....engine.errors import UsageError, suggest
from ....engine.frontend import (
    Cancellation,
    CompletedRun,
    Descendants,
    Request,
    diagnose_request,
    run_plan,
)
from ....engine.journal import events
from ....engine.journal.exit_code import Exit
from ....engine.journal.results import RunResult
from ....engine.planning.catalog import Entry
from ....engine.reports.documents import result_document
from ...output.files import export_dump
from ...output.github import report_to_github
from ...output.summary import show_case_tables
from ...output.terminal import Terminal
from .. import options
from ..headless import ReportingCommand

_NO_HOST = "sdk"
_ABSENT = ("no-host", "wrong-host", "wrong-generation")
_SUBJECTS = {
    "hosts.mcp.command": ("mcp",),
    "hosts.mcp.url": ("mcp",),
    "hosts.skills": ("skill",),
    "hosts.plugin": ("auto", "on-demand"),
}
"""The settings that name something to test, each with the modes of its scenarios."""


@click.command("hosts", cls=ReportingCommand)
@click.argument("names", nargs=-1, metavar="[HOST]...")
@click.option("--mcp", metavar="COMMAND|URL", help="Test this MCP server.")
@click.option("--tool", metavar="NAME", help="The one tool of the server that may be called.")
@click.option("--arguments", metavar="JSON", help="The arguments for that tool.")
@click.option("--expect", metavar="TEXT", help="Text that the tool's result must contain.")
@click.option("--skills", metavar="FOLDER", help="Test this skill, or this folder of skills.")
@click.option("--plugin", metavar="FOLDER", help="Test this retrieval plugin.")
@options.target
@options.project
@options.exit_policy
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Run at most N cases at once.  [one per core]",
)
@click.option("--repeat", type=click.IntRange(1, 1000), metavar="N", help="Run each case N times.")
@options.file_option("--dump", help="Write the redacted traffic to this file.")
@options.as_json
def command(names: tuple[str, ...], as_json: bool, **given: Any) -> int:
    """Test an MCP server, skills or a plugin on each installed agent host, or on those named.

    It needs no API key. Exits 0 if everything passed, 1 if something failed, 2 for bad input, and
    3 if nothing failed but something was blocked.
    """
    descendants, stop = Descendants(), Cancellation()
    typed = _typed_settings(given)
    overrides = [*given.pop("overrides"), *(f"{key}={value}" for key, value in typed.items())]
    request = options.make_request({**given, "overrides": overrides})
    entries = _entries(request, names, typed)
    terminal = Terminal.for_messages(as_json or str(request.dump) == "-")
    terminal.ignores_write_errors = True
    export = request.dump and partial(export_dump, request.dump)
    if export:
        export(RunResult(), Path())  # so that no older dump outlasts this run
    with stop.on_signals():
        entries = entries if names else _on_installed_hosts(request, entries, stop, terminal)
        if stop.status:
            return Exit.of(stop.status)
        request = request.with_options(selection=[entry.id for entry in entries])
        plan, progress = request.plan(), partial(_show_progress, terminal)
        how = request.run_options(plan)
        run = run_plan(
            request.catalog, plan, how, stop, progress, descendants=descendants, export=export
        )
        return _finish(run, request, terminal, as_json)


def _typed_settings(given: dict[str, Any]) -> dict[str, str]:
    """Take the options that stand for settings out of `given`."""
    keys = {name: f"hosts.mcp.{name}" for name in ("tool", "arguments", "expect")}
    keys |= {"mcp": "hosts.mcp.command", "skills": "hosts.skills", "plugin": "hosts.plugin"}
    typed = {key: value for name, key in keys.items() if (value := given.pop(name)) is not None}
    if server := typed.get("hosts.mcp.command"):
        is_url = bool(re.match(r"(?i)\s*https?://", server))
        typed |= {"hosts.mcp.command": "" if is_url else server}
        typed |= {"hosts.mcp.url": server if is_url else ""}
    return typed


def _entries(request: Request, names: Sequence[str], typed: dict[str, str]) -> list[Entry]:
    """The scenarios for what the options name, or else for what the settings do."""
    values = request.settings.values
    keys = [key for key in _SUBJECTS if typed.get(key)] or list(filter(values.get, _SUBJECTS))
    if not (modes := {mode for key in keys for mode in _SUBJECTS[key]}):
        raise UsageError("Name what to test: --mcp COMMAND, --skills FOLDER or --plugin FOLDER.")
    entries = [
        entry
        for entry in request.catalog.entries
        if entry.axes.get("mode") in modes and entry.scenario.table_cell
    ]
    if not entries and any(pack.name == "hosts" for pack in request.catalog.disabled):
        raise UsageError(
            "The setting disabled_packs turns off the agent host tests. "
            "Add `--set disabled_packs=` to run them."
        )
    known = {entry.axes["host"] for entry in entries}
    for name in (name for name in names if name.casefold() not in known):
        raise UsageError(f"No host called {name!r} has such cases. {suggest(name, known)}")
    wanted = {_NO_HOST, *map(str.casefold, names)} if names else known
    uncalled = () if values.get("hosts.mcp.tool") else ("call", "error")
    return [e for e in entries if e.axes["host"] in wanted and e.axes["case"] not in uncalled]


def _on_installed_hosts(
    request: Request, entries: list[Entry], stop: Cancellation, terminal: Terminal
) -> list[Entry]:
    """Leave out the hosts that are not there, unless that is all of them or a setting names one."""
    samples = {e.axes["host"]: e for e in entries if e.axes["host"] != _NO_HOST}
    asking = replace(request, selection=[entry.id for entry in samples.values()], repeat=None)
    found = diagnose_request(asking, stop)
    installed: dict[str, str] = {}
    absent: dict[str, str] = {}
    for (host, entry), diagnosis in zip(samples.items(), found, strict=False):
        title = entry.base.description if entry.base else host
        is_absent = any(outcome.reason in _ABSENT for outcome in diagnosis.unmet.values())
        if is_absent and f"hosts.{host}.command" not in request.settings.sources:
            absent[host] = title
        elif version := diagnosis.found.get("host_version"):
            installed[host] = f"{title} ({version})"
    terminal.say(f"Found: {', '.join(installed.values()) or 'no host'}.")
    if len(absent) == len(samples):
        return entries
    if absent:
        terminal.say(f"Not installed, so not tested: {', '.join(absent.values())}.")
    return [entry for entry in entries if entry.axes["host"] not in absent]


def _show_progress(terminal: Terminal, event: events.Event, run: RunResult) -> None:
    if isinstance(event, events.ScenarioFinished):
        scenario = run.scenarios[event.scenario]
        line = f"  {scenario.verdict:<7} {scenario.id} ({scenario.seconds:.0f} s)"
        terminal.say(line, verdict=scenario.verdict)


def _finish(run: CompletedRun, request: Request, terminal: Terminal, as_json: bool) -> Exit:
    result, decision = run.result, request.exit_policy.decide(run.result)
    terminal.say()
    show_case_tables(terminal, result.scenarios.values())
    has_server = any(each.plan["axes"]["mode"] == "mcp" for each in result.scenarios.values())
    if has_server and not request.settings.values["hosts.mcp.tool"]:
        terminal.say("No tool was called. To test a call, its result and an error, give --tool.")
    if run.has_pending_cleanup:
        terminal.say("Cleanup is not complete. Run `seatrial clean`.")
    for line in filter(None, (result.problem, decision.why)):
        terminal.say(line)
    terminal.say(f"Reports and evidence: {run.folder}")
    ending = f"Result: {result.verdict} in {result.seconds:.1f} s (tier {result.tier_label})"
    terminal.say(ending, verdict=result.verdict)
    report_to_github(result, run.folder, terminal)
    if as_json:
        Terminal.stdout().json(result_document(result))
    return decision.code
