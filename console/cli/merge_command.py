"""`seatrial merge`"""

import json
from pathlib import Path
from typing import Any

import click

from ...engine import jsonl
from ...engine.errors import InputError
from ...engine.gate import Exit
from ...engine.history import find_run
from ...engine.machines import user_path
from ...engine.merging import merge_runs
from ...engine.plan import SCHEMA_VERSION
from ...engine.reading.shapes import require_shape
from ...engine.reading.text import read_text
from ...engine.reports.documents import result_document
from ...engine.stored import require_plan
from ...engine.vocabulary import Json
from ..closing import show_closing
from ..github import tell_github
from ..terminal import Terminal
from . import options

_PLAN_LIMIT = 64 * 2**20


@click.command("merge")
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
    run = merge_runs(folders, request.out_folder, expected)
    lines = Terminal.stderr() if as_json else Terminal.stdout()
    decision = request.gate.decide(run.result)
    show_closing(lines, run, decision, ())
    tell_github(run.result, run.folder, lines)
    if as_json:
        Terminal.stdout().json(result_document(run.result))
    if run.write_error:
        Terminal.stderr().say(
            f"Error: the reports in {run.folder} are incomplete: {run.write_error.strerror}."
        )
        return Exit.FAILED
    return decision.code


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
