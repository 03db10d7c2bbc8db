"""`seatrial merge`"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from ....clients.targets import user_path
from ....engine.authoring.plan import SCHEMA_VERSION
from ....engine.enums import Json, Verdict
from ....engine.errors import InputError, UsageError
from ....engine.files import jsonl
from ....engine.files.shapes import require_shape
from ....engine.files.text import read_text
from ....engine.frontend.scope import excuses_of
from ....engine.frontend.settings import COMMAND_LINE
from ....engine.history.runs import find_run, read_runs, run_folders
from ....engine.journal.exit_code import Exit
from ....engine.journal.reader import require_plan
from ....engine.reports import was_refused
from ....engine.reports.documents import result_document
from ....engine.reports.tables import some
from ....engine.runner.merge import merge_runs
from ...output.github import tell_github
from ...output.summary import show_summary
from ...output.terminal import Terminal
from .. import options
from ..refusals import ReportingCommand

_PLAN_LIMIT = 64 * 2**20


@click.command("merge", cls=ReportingCommand)
@click.argument("runs", metavar="RUN...", nargs=-1, required=True)
@click.option(
    "--expect",
    type=options.UserPath(),
    metavar="FILE",
    help="The output of `plan --json`. What no run holds of it is NOT_EXECUTED.",
)
@options.gating
@options.out
@options.packs
@options.overrides
@options.as_json
def command(runs: tuple[str, ...], expect: Path | None, as_json: bool, **given: Any) -> int:
    """Join the shards of a run into one run. RUN is an ID or a folder.

    A shard that is missing is NOT_EXECUTED. Exits as `seatrial run` would have.
    """
    request = options.make_request(given)
    folders = [find_run(name, user_path(name), request.out_folder) for name in runs]
    expected = expect and _read_plan(expect)
    scope = [*_older_runs(runs, folders), *excuses_of(request)]
    run = merge_runs(folders, request.out_folder, expected, request.exit_policy, scope)
    lines = Terminal.stderr() if as_json else Terminal.stdout()
    decision = request.exit_policy.decide(run.result)
    show_summary(lines, run, decision, ())
    tell_github(run.result, run.folder, lines)
    if as_json:
        Terminal.stdout().json(result_document(run.result))
    if run.write_error:
        Terminal.stderr().say(
            f"Error: the reports in {run.folder} are incomplete: {run.write_error.strerror}."
        )
        return Exit.FAILED
    return decision.code


def _older_runs(names: Sequence[str], merged: Sequence[Path]) -> Iterator[dict[str, str]]:
    """An output folder stands for its newest run. Its other runs must not hide a failure."""
    taken = [folder.resolve() for folder in merged]
    for name in names:
        if was_refused(user_path(name)):
            raise UsageError(
                f"The last run in {name} was refused, so it has no result to merge. "
                "To merge an older one, name that run's own folder."
            )
        if not (older := [f for f in run_folders(user_path(name)) if f.resolve() not in taken]):
            continue
        settled = {id for run in read_runs(taken) for id in run.result.scenarios}
        for run in read_runs(older):
            for id, scenario in run.result.scenarios.items():
                if id not in settled and scenario.verdict is not Verdict.PASS:
                    raise UsageError(
                        f"{name} also holds the run {run.result.id}, in which {id} is "
                        f"{scenario.verdict}. Name the folder of each run that is to be merged."
                    )
                settled.add(id)
        effect = f"Older runs in that folder were not merged: {some(f.name for f in older)}"
        yield {"option": name, "source": COMMAND_LINE, "effect": effect}


def _read_plan(path: Path) -> Json:
    try:
        plan = json.loads(read_text(path, limit=_PLAN_LIMIT))
        require_shape(plan, Json, "the plan")
        jsonl.require_version(path, plan.get("schema_version"), SCHEMA_VERSION)
        require_plan(plan)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: this is not JSON: {error.msg}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is no output of `seatrial plan --json`: {error}.") from None
    return plan
