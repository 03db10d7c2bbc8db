"""`seatrial run`"""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from ....engine.errors import UsageError
from ....engine.files.atomic import STDOUT
from ....engine.frontend import (
    Debugger,
    Descendants,
    Request,
    is_ci,
    run_plan,
    runs_with_pending_cleanup,
)
from ....engine.frontend.command_line import run_arguments
from ....engine.journal.exit_code import Exit
from ....engine.journal.results import RunResult
from ...output.files import export_dump
from ...output.progress import Verbosity
from ...output.terminal import Terminal, warn
from ...tui.jobs import RunJob, RunMonitor
from ...tui.launcher import has_terminal, open_console
from .. import options
from ..headless import ReportingCommand, run_headless
from .plan import preview

_FOR_THIS_RUN_ONLY = (
    *(
        "selection",
        "everything",
        "where",
        "faults",
        "shard",
        "checks",
        "repeat",
        "seed",
        "steps",
        "replay",
    ),
    *("reuse", "dump", "rerun_failed", "keep", "keep_on_failure"),
)
"""The options that do not carry over to later runs that are started from the console."""


@click.command("run", cls=ReportingCommand)
@options.selection
@options.target
@options.planning
@options.out
@options.parity_map
@options.exit_policy
@options.sharding
@click.option("--fail-fast", is_flag=True, help="Start no scenario after one has failed.")
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Run at most N scenarios at once. By default each target runs one, but rehearsals and "
    "agent host tests run about one for each core.",
)
@click.option("--keep", is_flag=True, help="Leave the instance up, for --reuse.")
@click.option(
    "--keep-on-failure", is_flag=True, help="Leave the instance up if its scenario failed."
)
@click.option(
    "--reuse",
    metavar="RUN",
    help="Run suites on the instance that this run kept. "
    "Give its ID, its folder, or an output folder for the newest run there.",
)
@options.file_option("--dump", help="Write the redacted model traffic to this file.")
@click.option(
    "--rerun-failed", metavar="RUN", help="Run the scenarios that did not pass in this run."
)
@click.option("--pdb", is_flag=True, help="Open the debugger at each failure.")
@click.option("--plan-only", is_flag=True, help="Show the plan, and run nothing.")
@click.option("--headless", is_flag=True, help="Print lines, and do not open the console.")
@click.option("-q", "--quiet", is_flag=True, help="Print only the failures and the result.")
@click.option(
    "-v",
    "--verbose",
    is_flag=True,
    help="Print every failure in full, and whatever the checks print.",
)
@click.option("--run-id", hidden=True)  # so that the console knows which folder to follow
@options.as_json
def command(
    plan_only: bool,
    headless: bool,
    pdb: bool,
    quiet: bool,
    verbose: bool,
    as_json: bool,
    **given: Any,
) -> int:
    """Run scenarios. SELECTION is any number of IDs, aliases or globs.

    Exits 0 if everything passed, 1 if something failed, 2 for bad input, and 3 if nothing failed
    but something was blocked or not executed.

    It opens the console, unless there is no terminal, TERM is dumb or unset, or it runs in CI or as
    a background job. --json, --quiet, --verbose and --pdb also keep the console closed.
    """
    if quiet and verbose:
        raise UsageError("Give either --quiet or --verbose, not both.")
    headless = headless or quiet or verbose
    descendants = Descendants()  # before a pack is loaded, since that may start processes
    stdout_is_taken = as_json or given["dump"] == STDOUT
    opens_console = has_terminal() and not (headless or pdb or stdout_is_taken or plan_only)
    request = options.make_request({**given, "is_for_selection_only": not opens_console})
    if plan_only:
        preview(request, as_json)
        return Exit.PASSED
    plan = request.plan()
    run_options = replace(request.run_options(plan), shows_prints=verbose)
    if as_json and request.dump == STDOUT:
        raise UsageError("--json and --dump - would both write to stdout. Give --dump a file.")
    if request.dump:
        export_dump(request.dump, RunResult(), Path())  # so that no older dump outlasts this run
    if opens_console:
        job = RunJob(run_arguments(request), request.out_folder)
        own = {name: getattr(Request(), name) for name in _FOR_THIS_RUN_ONLY}
        browsing = request.with_options(targets=[target.name for target in request.pool], **own)
        return open_console(browsing, RunMonitor(job.folder, job))
    if pending := runs_with_pending_cleanup():
        Terminal.stderr().ignores_write_errors = True
        warn(f"run {pending[-1]} left cleanup undone. Run `seatrial clean`.")
    if pdb or not is_ci(os.environ):  # in CI, a forgotten breakpoint() would wait for ever
        debugger = Debugger.on_own_streams(on_failure=pdb)
        run_options = replace(run_options, debugger=debugger, jobs=1 if pdb else run_options.jobs)
    export = request.dump and partial(export_dump, request.dump)
    start = partial(
        run_plan, request.catalog, plan, run_options, descendants=descendants, export=export
    )
    terminal, again = Terminal.for_messages(stdout_is_taken), run_options.rerun_options
    return run_headless(
        start,
        request,
        terminal,
        as_json=as_json,
        rerun_options=again,
        verbosity=Verbosity(verbose - quiet),
    )[1]
