"""`seatrial compare`"""

from typing import Any

import click

from ....clients.targets import user_path
from ....engine.history.comparison import Comparison
from ....engine.history.runs import find_run
from ....engine.journal.reader import read_run
from ....engine.reports.comparison import comparison_tables
from ....engine.reports.tables import markdown_page
from ...output.github import append_summary
from ...output.terminal import Terminal
from .. import options


@click.command("compare")
@click.argument("before")
@click.argument("after")
@options.out
@options.as_json
def command(before: str, after: str, as_json: bool, **given: Any) -> int:
    """Show what changed between two runs. Each is an ID, a run's folder or an output folder.

    Exits 1 if something is newly failing, 3 if something is no longer run, and otherwise 0.
    """
    out = options.make_request(given).out_folder
    old, new = (read_run(find_run(name, user_path(name), out)) for name in (before, after))
    comparison = Comparison(old, new)
    if as_json:
        Terminal.stdout().json(comparison.document())
    else:
        Terminal.stdout().tables(comparison_tables(comparison))
    append_summary(lambda _: markdown_page(comparison_tables(comparison)))
    return comparison.exit_code
