"""`seatrial coverage`"""

from typing import Any

import click

from ....engine.history.coverage import Coverage
from ....engine.history.next_tests import next_tests
from ....engine.history.runs import RunHistory
from ....engine.reports.coverage import coverage_tables
from ....engine.reports.parity import NO_PARITY
from ....engine.reports.tables import markdown_page
from ...output.github import append_summary
from ...output.terminal import Terminal, warn
from .. import options


@click.command("coverage")
@options.parity_map
@options.project
@click.option("--markdown", is_flag=True, help="Print it as Markdown.")
@options.as_json
def command(markdown: bool, as_json: bool, **given: Any) -> int:
    """Show what is defined, what has been rehearsed, and what has passed on a real product.

    With a parity map, also count its legacy assertions and rank the gaps that are left.
    """
    request = options.make_request(given)
    parity = request.parity or NO_PARITY
    history = RunHistory.read(request.out_folder)
    for run in history.runs:
        if run.damage:
            warn(f"a run is left out. {run.damage}")
    if parity["map"] and (parity["errors"] or parity["warnings"]):
        warn(
            f"{parity['map']} has {parity['errors']} errors and {parity['warnings']} warnings. "
            "Every assertion is still counted. See `seatrial parity check`."
        )
    coverage = Coverage(request.catalog, history)
    tables = list(coverage_tables(coverage, parity))
    if as_json:
        suggested = [test.document() for test in next_tests(coverage)]
        Terminal.stdout().json(coverage.document(parity) | {"test_next": suggested})
    elif markdown:
        Terminal.stdout().say(markdown_page(tables).rstrip())
    else:
        Terminal.stdout().tables(tables)
    append_summary(lambda _: markdown_page(tables))
    return 0
