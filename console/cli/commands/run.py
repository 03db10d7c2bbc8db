"""`seatrial run`"""

from functools import partial
from pathlib import Path
from typing import Any

import click

from ....engine.errors import UsageError
from ....engine.files.atomic import STDOUT
from ....engine.frontend import Cancellation, Descendants, run_plan, runs_with_pending_cleanup
from ....engine.journal.exit_code import Exit
from ....engine.journal.results import RunResult
from ....engine.reports.documents import result_document
from ...output.files import deliver_dump
from ...output.github import tell_github
from ...output.progress import OneScenarioAtATime, Progress
from ...output.summary import show_summary
from ...output.terminal import Terminal
from ...tui.jobs import RunJob
from ...tui.launcher import has_terminal, open_console
from ...tui.run_monitor import RunMonitor
from .. import options
from ..refusals import ReportingCommand
from .plan import preview


@click.command("run", cls=ReportingCommand)
@options.selection
@options.target
@options.planning
@options.out
@options.parity_map
@options.gating
@options.sharding
@click.option("--fail-fast", is_flag=True, help="Start no scenario after one has failed.")
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="The most scenarios at once.  [one a target]",
)
@click.option("--keep", is_flag=True, help="Leave the instance up, for --reuse.")
@click.option("--keep-on-failure", is_flag=True, help="Leave it up only if the scenario failed.")
@click.option("--reuse", metavar="RUN", help="Run suites on the instance that this run kept.")
@click.option(
    "--dump", type=options.UserPath(), metavar="FILE", help="Write the redacted wire record there."
)
@click.option("--rerun-failed", metavar="RUN", help="Run the scenarios that failed in this run.")
@click.option("--plan-only", is_flag=True, help="Show the plan, and run nothing.")
@click.option("--headless", is_flag=True, help="Report as lines, even on a terminal.")
@click.option("--run-id", hidden=True)  # so that the console knows which folder to follow
@options.as_json
def command(plan_only: bool, headless: bool, as_json: bool, **given: Any) -> int:
    """Run scenarios. SELECTION is any number of IDs, aliases or globs.

    Exits 0 if everything passed, 1 if something failed, 2 for bad input, and 3 if nothing failed
    but something was blocked or not executed.
    """
    descendants = Descendants()  # before a pack is loaded, since that may start processes
    stdout_is_taken = as_json or given["dump"] == STDOUT
    opens_console = has_terminal() and not (headless or stdout_is_taken or plan_only)
    request = options.make_request({**given, "is_for_selection_only": not opens_console})
    if plan_only:
        preview(request, as_json)
        return Exit.PASSED
    plan = request.plan()
    run_options, exit_policy = request.run_options(plan), request.exit_policy
    if as_json and request.dump == STDOUT:
        raise UsageError("--json and --dump - would both write to stdout. Give --dump a file.")
    if request.dump:
        deliver_dump(request.dump, RunResult(), Path())  # so that no older record outlasts this run
    if opens_console:
        job = RunJob(request.run_arguments, request.out_folder)
        browsing = request.but(
            selection=(),
            everything=False,
            where=(),
            faults=(),
            shard=None,
            targets=[target.name for target in request.pool],
            reuse=None,
            dump=None,
            rerun_failed=None,
            keep=False,
            keep_on_failure=False,
        )
        return open_console(browsing, RunMonitor(job.folder, job))
    stdout, stderr = Terminal.stdout(), Terminal.stderr()
    lines = stderr if stdout_is_taken else stdout
    lines.must_go_on = stderr.must_go_on = True
    if owed := runs_with_pending_cleanup():
        stderr.say(f"Warning: run {owed[-1]} left cleanup undone. Run `seatrial clean`.")

    stop = Cancellation()
    progress = Progress(lines, stop)
    with stop.on_signals():
        with progress.heartbeat():
            run = run_plan(
                request.catalog,
                plan,
                run_options,
                stop,
                OneScenarioAtATime(progress),
                descendants=descendants,
                export=request.dump and partial(deliver_dump, request.dump),
            )
        decision = exit_policy.decide(run.result)
        show_summary(lines, run, decision, run_options.rerun_options)
        tell_github(run.result, run.folder, lines)
        if as_json:
            stdout.json(result_document(run.result))
    if run.write_error:
        stderr.say(f"Error: the record in {run.folder} is incomplete: {run.write_error.strerror}.")
    elif run.result.problem:
        stderr.say(f"Error: {run.result.problem}")
    return decision.code
