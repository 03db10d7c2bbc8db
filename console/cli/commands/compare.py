"""`seatrial compare`"""

from itertools import islice
from pathlib import Path
from typing import Any

import click

from ....clients.targets import user_path
from ....engine.errors import UsageError
from ....engine.history.comparison import Comparison
from ....engine.history.runs import find_run, run_folders
from ....engine.journal.reader import has_live_process, read_run
from ....engine.reports.comparison import comparison_tables
from ....engine.reports.tables import markdown_page
from ...output.github import append_summary
from ...output.terminal import Terminal
from .. import options


@click.command("compare")
@click.argument("before", required=False)
@click.argument("after", required=False)
@options.out
@options.as_json
def command(before: str | None, after: str | None, as_json: bool, **given: Any) -> int:
    """Show what changed between two runs. Each is an ID, a run's folder or an output folder.

    AFTER defaults to the newest run, and BEFORE to the one before that.

    Exits 1 if something is newly failing, 3 if something is no longer run, and otherwise 0.
    """
    out = options.make_request(given).out_folder
    named = [find_run(name, user_path(name), out) for name in (before, after) if name is not None]
    others = [f for f in run_folders(out) if f.resolve() not in map(Path.resolve, named)]
    ended = (folder for folder in others if not has_live_process(folder))
    if len(folders := [*named, *reversed(list(islice(ended, 2 - len(named))))]) < 2:
        raise UsageError(f"There are not two runs in {out}. Name them, or give --out.")
    old, new = map(read_run, folders)
    comparison = Comparison(old, new)
    if as_json:
        Terminal.stdout().json(comparison.document())
    else:
        Terminal.stdout().tables(comparison_tables(comparison))
    append_summary(lambda _: markdown_page(comparison_tables(comparison)))
    return comparison.exit_code
