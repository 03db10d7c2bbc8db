"""`merge`: finds the runs and the plan that the user named, and joins them."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

from ....clients.targets import user_path
from ...authoring.plan import SCHEMA_VERSION
from ...authoring.plan_document import PlanDocument
from ...enums import Json, Verdict
from ...errors import InputError, UsageError
from ...files import jsonl
from ...files.text import read_text
from ...history.runs import find_run, read_runs, run_folders
from ...journal.events import ScopeItem
from ...journal.validation import stored_plan
from ...reports.folders import was_refused
from ...reports.tables import list_briefly
from ...runner.merge import merge_runs
from ...runner.run import CompletedRun
from ..request import Request
from ..scope import excuses_of
from ..settings import COMMAND_LINE

_PLAN_LIMIT = 64 * 2**20


def merge(request: Request, runs: Sequence[str], expect: Path | None) -> CompletedRun:
    """Join these runs, each an ID or a folder. `expect` is a plan that they must cover."""
    folders = [find_run(name, user_path(name), request.out_folder) for name in runs]
    expected = expect and _read_plan(expect)
    scope = [*_older_runs(runs, folders), *excuses_of(request)]
    return merge_runs(folders, request.out_folder, expected, request.exit_policy, scope)


def _older_runs(names: Sequence[str], merged: Sequence[Path]) -> Iterator[ScopeItem]:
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
        effect = f"Older runs in that folder were not merged: {list_briefly(f.name for f in older)}"
        yield {"option": name, "source": COMMAND_LINE, "effect": effect}


def _read_plan(path: Path) -> PlanDocument:
    try:
        plan = json.loads(read_text(path, limit=_PLAN_LIMIT))
        if isinstance(plan, dict):  # first, since a newer plan may have another shape
            jsonl.require_version(path, cast(Json, plan).get("schema_version"), SCHEMA_VERSION)
        return stored_plan(plan)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: this is not JSON: {error.msg}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path}: this is not the output of `seatrial plan --json`: {error}."
        ) from None
