"""`seatrial merge`"""

from pathlib import Path
from typing import Any

import click

from ....engine.frontend.merge import merge
from ....engine.journal.exit_code import Exit
from ....engine.reports.documents import result_document
from ...output.github import tell_github
from ...output.summary import show_summary
from ...output.terminal import Terminal
from .. import options
from ..refusals import ReportingCommand


@click.command("merge", cls=ReportingCommand)
@click.argument("runs", metavar="RUN...", nargs=-1, required=True)
@click.option(
    "--expect",
    type=options.UserPath(),
    metavar="FILE",
    help="The output of `plan --json`. Its scenarios that no run holds are NOT_EXECUTED.",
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
    run = merge(request, runs, expect)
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
