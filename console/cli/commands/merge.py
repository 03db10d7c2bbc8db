"""`seatrial merge`"""

from pathlib import Path
from typing import Any

import click

from ....engine.frontend.commands.merge import merge
from ....engine.journal.exit_code import Exit
from ...output.terminal import Terminal
from .. import options
from ..headless import ReportingCommand, finish_run


@click.command("merge", cls=ReportingCommand)
@click.argument("runs", metavar="RUN...", nargs=-1, required=True)
@options.file_option("--expect", help="The output of `plan --json`, which the runs must cover.")
@options.exit_policy
@options.project
@options.as_json
def command(runs: tuple[str, ...], expect: Path | None, as_json: bool, **given: Any) -> int:
    """Join the shards of a run into one run. RUN is an ID or a folder.

    A missing shard or scenario is NOT_EXECUTED. Exits as `seatrial run` would have.

    It refuses runs that tested different builds, steps, manifests, settings or faults. It also
    refuses two runs of the same scenario, and a mix of rehearsals and real runs. An output folder
    stands for its newest run, and is refused if an older run there has another scenario that did
    not pass.
    """
    request = options.make_request(given)
    run = merge(request, runs, expect)
    code = finish_run(run, request, Terminal.for_messages(as_json), as_json)
    return Exit.FAILED if run.write_error else code
