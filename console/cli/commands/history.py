"""`seatrial history`"""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from ....engine.enums import JUDGED, Json, RunStatus, Verdict
from ....engine.errors import UsageError
from ....engine.frontend.commands.prune import old_runs, plan_removal, remove
from ....engine.history.index import RunIndex
from ....engine.history.retries import PassedOnRetry, passes_on_retry
from ....engine.history.runs import MAX_RUNS, PastRun, RunHistory
from ....engine.history.series import CheckHistory, Trend, check_histories
from ....engine.journal.writer import shorten
from ....engine.planning.selection import matches
from ....engine.reports.documents import SCHEMA_VERSION, timestamp
from ....engine.reports.tables import Table, list_briefly
from ....engine.reports.triage import result_item, signs
from ...output.indexing import IndexProgress
from ...output.terminal import Terminal
from ...views import labels
from .. import options

_MOST_DETAILED = 3


@click.command("history")
@click.argument("scenarios", metavar="[SCENARIO|CHECK]...", nargs=-1)
@options.out
@click.option(
    "--limit", type=click.IntRange(1, MAX_RUNS), default=20, help="List this many runs.  [20]"
)
@click.option("--prune", is_flag=True, help="Remove old runs, by --keep and --older-than.")
@click.option("--keep", type=click.IntRange(1), metavar="N", help="Keep the newest N runs.")
@click.option(
    "--older-than",
    type=click.FloatRange(0, min_open=True),
    metavar="DAYS",
    help="Remove only the runs that are older than this.",
)
@click.option("--dry-run", is_flag=True, help="Show what --prune would remove.")
@options.as_json
def command(
    scenarios: Sequence[str],
    limit: int,
    prune: bool,
    keep: int | None,
    older_than: float | None,
    dry_run: bool,
    as_json: bool,
    **given: Any,
) -> int:
    """List earlier runs, flaky checks and retried steps, or the results of one check.

    Each argument is a glob, or the ID or alias of a scenario, or the ID of a check.

    --prune removes a run only if it is past every limit that you give. It keeps the newest run,
    runs that are still going or have something to clean up, unfinished checklists, and runs that
    were renamed or cannot be read. Your own files in a run's folder stay, and the JSON lists them
    under `left_files`.
    """
    out, terminal = options.make_request(given).out_folder, Terminal.stdout()
    if prune != bool(keep or older_than) or (dry_run and not prune) or math.isnan(older_than or 0):
        raise UsageError("To remove runs, give --prune with --keep N, --older-than DAYS or both.")
    if prune and scenarios:
        raise UsageError("--prune removes whole runs, so it takes no scenario.")
    if prune:
        _prune(out, keep, older_than, dry_run, as_json)
        return 0
    index = RunIndex.read(out, IndexProgress())
    known = {s.id: [s.id, *s.aliases] for run in index.runs for s in run.scenarios.values()}
    named = {p: [name for name in known if matches(p, known[name])] for p in scenarios}
    chosen = {name for names in named.values() for name in names} or set(known)
    if patterns := [pattern for pattern, names in named.items() if not names]:
        found = [each for each in check_histories(index, patterns) if each.scenario in chosen]
        if not found:
            what = list_briefly(patterns)
            raise UsageError(f"No run in {out} has a scenario or a check that matches {what}.")
        _show_checks(found, limit, as_json)
        return 0
    runs = list(_matching(RunHistory.read(out).runs, scenarios))
    histories = check_histories(index, failed_only=True)
    flaky = [(h, h.flaky_trend) for h in histories if h.scenario in chosen and h.flaky_trend]
    retried = passes_on_retry([run.result for run in reversed(runs)])
    if as_json:
        Terminal.stdout().json(
            {
                "schema_version": SCHEMA_VERSION,
                "runs": [_run_document(run) for run in runs[:limit]],
                "flaky": [_flaky_document(*each) for each in flaky],
                "late_passes": [asdict(each) for each in retried],
            }
        )
    elif runs:
        terminal.tables([_runs_table(runs, limit), _flaky_table(flaky), _retried_table(retried)])
    else:
        terminal.say(f"There is no run in {out} yet.")
    return 0


def _matching(runs: list[PastRun], patterns: Sequence[str]) -> Iterator[PastRun]:
    for run in runs:
        named = {
            name: scenario
            for name, scenario in run.result.scenarios.items()
            if any(matches(pattern, [name, *scenario.plan["aliases"]]) for pattern in patterns)
        }
        if named or not patterns:
            yield replace(run, result=replace(run.result, scenarios=named)) if named else run


def _run_document(run: PastRun) -> Json:
    result = run.result
    if run.damage:
        return {"run_id": run.folder.name, "damage": run.damage}
    return {
        "run_id": result.id,
        "started": timestamp(result.started),
        "verdict": result.verdict,
        "status": "running" if run.in_progress else result.status,
        "tier": result.tier_label,
        "target": result.target,
        "origin": result.origin,
        "faults": result.faults,
        "seconds": result.seconds,
        "rerun_of": _rerun_of(run),
        "scenarios": [
            {
                "id": s.id,
                "verdict": s.verdict,
                "tier": s.tier_label,
                "failure_layer": s.failure_layer,
            }
            for s in result.scenarios.values()
        ],
    }


def _flaky_document(history: CheckHistory, trend: Trend) -> Json:
    last = trend.streaks[-1][-1]
    return {
        **_check_document(history, len(history.results)),
        "build": json.loads(last.scenario.build),
        "message": last.failure and last.failure.outcome.message,
        "results": [result_item(each) for each in history.results if each.verdict in JUDGED],
    }


def _check_document(history: CheckHistory, limit: int) -> Json:
    last = history.results[-1]
    return {
        "scenario": history.scenario,
        "id": history.id,
        "tier": last.scenario.tier,
        "target": last.run.target,
        "flaky": bool(history.flaky_trend),
        "results": [result_item(result) for result in history.results[-limit:]],
    }


def _show_checks(found: list[CheckHistory], limit: int, as_json: bool) -> None:
    """A line for each check and scenario, and then the runs of the first few."""
    terminal = Terminal.stdout()
    if as_json:
        checks = [_check_document(history, limit) for history in found]
        terminal.json({"schema_version": SCHEMA_VERSION, "checks": checks})
        return
    rows = [
        [h.id, h.scenario, h.results[-1].scenario.tier, signs(h.results[-limit:]), _state(h)]
        for h in found
    ]
    overview = Table("Results", ["Check", "Scenario", "Tier", "Oldest first", "Now"], rows)
    detailed = [history for history in found if history.trends] or found
    if detailed[_MOST_DETAILED:]:
        terminal.tables([replace(overview, notes=["Name a scenario too, to list its runs."])])
    else:
        terminal.tables([overview, *(_check_table(history, limit) for history in detailed)])


def _state(history: CheckHistory) -> str:
    if history.flaky_trend:
        return "flaky"
    if history.trends and history.trends[0].is_failing:
        return f"failing since {history.trends[0].first_failed.run.id}"
    return "passing" if history.results[-1].verdict is Verdict.PASS else "not run"


def _check_table(history: CheckHistory, limit: int) -> Table:
    rows = [
        [r.run.id, r.commit[:7], r.verdict, r.failure.signature.summary if r.failure else ""]
        for r in reversed(history.results[-limit:])
    ]
    title = f"{history.id} in {history.scenario}, on {history.results[-1].run.target}"
    return Table(title, ["Run", "Commit", "Result", "Failure"], rows)


def _rerun_of(run: PastRun) -> list[str]:
    scenarios = run.result.scenarios.values()
    return list(dict.fromkeys(f.run_id for each in scenarios for f in each.failed_before))


def _runs_table(runs: list[PastRun], limit: int) -> Table:
    rows = [
        [
            run.folder.name,
            labels.format_time(run.result.started),
            "running" if run.in_progress else "unreadable" if run.damage else run.result.verdict,
            run.result.tier_label,
            labels.duration(run.result.seconds) if run.result.finished else "",
            run.damage or "; ".join(_about(run)),
        ]
        for run in runs[:limit]
    ]
    notes = [f"--limit shows the {len(runs) - limit} older ones."] if runs[limit:] else []
    return Table("Runs", ["Run", "Started", "Result", "Tier", "Took", "What"], rows, notes)


def _about(run: PastRun) -> Iterator[str]:
    result, scenarios = run.result, list(run.result.scenarios.values())
    counts = labels.verdict_counts(scenario.verdict for scenario in scenarios)
    yield scenarios[0].id if len(scenarios) == 1 else f"scenarios: {counts}"
    commits = (scenario.build.get("commit") for scenario in scenarios)
    if commit := next(filter(None, commits), result.origin.get("commit")):
        yield f"at {str(commit)[:7]}"
    if result.status is not RunStatus.FINISHED and not run.in_progress:
        yield result.status
    if result.faults:
        yield f"fault {', '.join(result.faults)}"
    if earlier := _rerun_of(run):
        yield f"rerun of {list_briefly(earlier)}"


def _flaky_table(found: list[tuple[CheckHistory, Trend]]) -> Table:
    rows = [
        [history.scenario, history.id, last.scenario.tier, signs(trend.results[-20:]), message]
        for history, trend in found
        for last in [trend.streaks[-1][-1]]
        for message in [shorten(last.failure.signature.summary, 120) if last.failure else ""]
    ]
    what = "failed and recovered more than once, or with no change of build."
    headings = ["Scenario", "Check", "Tier", "Oldest first", "Last failure"]
    return Table("Flaky checks", headings, rows, [f"{'Each' if found else 'None'} has {what}"])


def _retried_table(found: list[PassedOnRetry]) -> Table:
    rows = [[x.scenario, x.id, x.tier, len(x.late_in), x.passes, x.late_in[-1]] for x in found]
    headings = ["Scenario", "Step", "Tier", "Retried", "Passes", "Last retried in"]
    note = f"{'Each' if found else 'Nothing'} has needed a retry to pass."
    return Table("Passed on retry", headings, rows, [note])


def _prune(out: Path, keep: int | None, days: float | None, dry_run: bool, as_json: bool) -> None:
    old, foreign = old_runs(out, keep, days), dict[str, list[str]]()
    terminal = Terminal.for_messages(as_json)
    for run in old:
        if run.why_kept:
            terminal.say(f"Left {run.folder.name}: {run.why_kept}.")
            continue
        removal, exception = plan_removal(run), ""
        if not dry_run:
            remove(removal)
        if removal.foreign:
            names = foreign[run.folder.name] = [str(path) for path in removal.foreign]
            exception = f", except what seatrial did not write: {list_briefly(names)}"
        terminal.say(f"{'Would remove' if dry_run else 'Removed'} {run.folder}{exception}")
    if not old:
        terminal.say(f"No run in {out} is that old.")
    if as_json:
        Terminal.stdout().json(
            {
                "schema_version": SCHEMA_VERSION,
                "dry_run": dry_run,
                "removed": [run.folder.name for run in old if not run.why_kept],
                "left": {run.folder.name: run.why_kept for run in old if run.why_kept},
                "left_files": foreign,
            }
        )
