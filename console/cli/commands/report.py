"""`seatrial report`"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ....clients.targets import user_path
from ....engine.errors import UsageError, suggest
from ....engine.files.atomic import STDOUT
from ....engine.files.ownership import REPORTS, json_with
from ....engine.frontend import Request
from ....engine.history.groups import Failure, FailureGroup, failure_groups
from ....engine.history.runs import find_run, run_folders
from ....engine.journal.reader import JournalReader, read_run
from ....engine.journal.results import RunResult
from ....engine.planning.selection import matches
from ....engine.reports.documents import result_document
from ....engine.reports.folders import was_refused
from ....engine.reports.issue import bug_report
from ....engine.reports.writer import report_files, rewrite_reports
from ...output.files import require_earlier_output, write_file
from ...output.terminal import Terminal, warn
from .. import options

_FILES = {
    "summary": "summary.md",
    "gaps": "gap-report.md",
    "html": "report.html",
    "junit": "junit.xml",
}
_RESULT = json_with("run_id", "verdict", "status", "tiers")
_ISSUE = r"# [\w.-]+: [^\n]*\n\n`[\w.-]+` fails in `"


@click.command("report")
@click.argument("runs", metavar="[RUN]", nargs=-1)
@click.option(
    "--format",
    "kind",
    type=options.choice(*_FILES, "issue"),
    help="Which report to print.  [summary]",
)
@click.option("--release", is_flag=True, help="Join any number of runs in a pack's release report.")
@options.list_option(
    "--check", "checks", metavar="GLOB", help="With --format issue, report only these checks."
)
@options.output
@options.force
@options.parity_map
@options.project
@options.as_json
def command(
    runs: Sequence[str],
    kind: str | None,
    checks: Sequence[str],
    release: bool,
    output: Path | None,
    force: bool,
    as_json: bool,
    **given: Any,
) -> int:
    """Write a run's reports again from its journal, and print one.

    RUN is an ID, a run's folder or an output folder. The default is the newest run. Exits 0
    whatever the run's verdict is.
    """
    if bool(kind) + release + as_json > 1:
        raise UsageError("Give only one of --format, --release and --json.")
    if checks and kind != "issue":
        raise UsageError("--check chooses the failures for --format issue.")
    request = options.make_request(given)
    output = None if output == STDOUT else output
    if release:
        text = _release_report(request, runs)
        # Each pack has its own format, so an earlier report is recognised by its title.
        title = re.escape(text.lstrip().partition("\n")[0])
        _write_report(text, output, rf"\s*{title}\n", force)
        return 0
    if len(runs) > 1:
        raise UsageError("Give one run. `seatrial merge` joins shards, and `compare` compares two.")
    reader = JournalReader(_folders(request, runs)[0].resolve())
    reader.catch_up()
    folder = reader.folder
    run = reader.result if reader.result.id else read_run(folder)
    if was_refused(out := user_path(runs[0]) if runs else request.out_folder):
        warn(f"the last run in {out} was refused. This is the earlier run {run.id}.")
    if kind == "issue":
        _write_report(bug_report(run, _chosen_groups(run, checks)), output, _ISSUE, force)
        return 0
    # A run keeps the parity map that it was made with, even if the settings now name another.
    files = report_files(run, folder, request.parity if request.parity_map else None)
    if reader.alive:
        Terminal.stderr().say(
            f"The run {run.id} is still going, so its reports were not rewritten."
        )
    elif error := rewrite_reports(run, folder, files):
        warn(f"cannot write to {folder}: {error.strerror}.")
    else:
        Terminal.stderr().say(f"Reports: {folder}")
    if as_json and not output:
        Terminal.stdout().json(result_document(run))
    elif as_json:
        _write_report(json.dumps(result_document(run), indent=2) + "\n", output, _RESULT, force)
    else:
        name = _FILES[kind or "summary"]
        _write_report(files[name], output, REPORTS[name], force)
    return 0


def _chosen_groups(run: RunResult, checks: Sequence[str]) -> list[FailureGroup]:
    """A known failure has been filed already, so it is taken only if there is no other."""
    if not (groups := failure_groups(run)):
        raise UsageError(f"Nothing failed in {run.id}, so there is no bug to report.")
    if not checks:
        return [group for group in groups if not group.known] or groups

    def is_chosen(failure: Failure) -> bool:
        return any(matches(glob, [failure.id]) for glob in checks)

    chosen = [group for group in groups if any(map(is_chosen, group.failures))]
    if not chosen:
        hint = suggest(checks[0], [name for group in groups for name in group.check_ids])
        raise UsageError(f"No failure of {run.id} matches --check {checks[0]}. {hint}")
    return [FailureGroup(sorted(g.failures, key=is_chosen, reverse=True)) for g in chosen]


def _folders(request: Request, names: Sequence[str]) -> list[Path]:
    """An output folder stands for all of its runs, newest first."""
    out = request.out_folder
    found = [
        folder
        for name in names
        for folder in run_folders(user_path(name)) or [find_run(name, user_path(name), out)]
    ]
    if not (found := found or run_folders(out)):
        raise UsageError(f"There is no run in {out}. Name a run's folder, or give --out.")
    return list({folder.resolve(): folder for folder in found}.values())


def _release_report(request: Request, names: Sequence[str]) -> str:
    runs = sorted(map(read_run, _folders(request, names)), key=lambda run: run.order)
    tested = {scenario.plan["pack"] for run in runs for scenario in run.scenarios.values()}
    writers = {
        name: p.release_report for name, p in request.catalog.packs.items() if p.release_report
    }
    if not (wanted := [write for name, write in writers.items() if name in tested]):
        offered = ", ".join(writers) or "none"
        raise UsageError(f"No pack in these runs has a release report. Packs that do: {offered}.")
    return "\n".join(write(runs, request.settings.values) for write in wanted)


def _write_report(text: str, output: Path | None, earlier: str, force: bool) -> None:
    if output:
        if not force:
            what = "an earlier report of this kind"
            require_earlier_output(output, earlier, what, remedy=", or add --force to replace it")
        write_file(output, text)
    else:
        Terminal.stdout().say(text.removesuffix("\n"))
