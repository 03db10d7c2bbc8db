"""What the commands that produce a run share: showing it as lines, ending it, and refusing it."""

from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from ...clients.targets import user_path
from ...engine.errors import UsageError
from ...engine.frontend import Cancellation, CompletedRun, Request
from ...engine.frontend.settings import out_folder_despite_errors
from ...engine.journal.exit_code import Exit
from ...engine.journal.writer import Listener
from ...engine.reports.documents import result_document
from ...engine.reports.refused_run import write_refusal_reports
from ..output.github import report_to_github
from ..output.progress import OneScenarioAtATime, Progress, Verbosity
from ..output.summary import show_summary
from ..output.terminal import Terminal


def run_headless(
    start: Callable[[Cancellation, Listener], CompletedRun],
    request: Request,
    terminal: Terminal,
    *,
    as_json: bool,
    rerun_options: Sequence[str] = (),
    is_test: bool = True,
    verbosity: Verbosity = Verbosity.NORMAL,
) -> tuple[CompletedRun, Exit]:
    """Show the progress of the run that `start` performs, and then end as `finish_run` does."""
    terminal.ignores_write_errors = Terminal.stderr().ignores_write_errors = True
    stop = Cancellation()
    progress = Progress(terminal, stop, verbosity=verbosity)
    with stop.on_signals():
        with progress.heartbeat():
            run = start(stop, OneScenarioAtATime(progress))
        return run, finish_run(run, request, terminal, as_json, rerun_options, is_test, verbosity)


def finish_run(
    run: CompletedRun,
    request: Request,
    terminal: Terminal,
    as_json: bool,
    rerun_options: Sequence[str] = (),
    is_test: bool = True,
    verbosity: Verbosity = Verbosity.NORMAL,
) -> Exit:
    """Print a run's result, and return its exit code. Only tests are reported to GitHub."""
    decision, stderr = request.exit_policy.decide(run.result), Terminal.stderr()
    show_summary(terminal, run, decision, rerun_options, verbosity)
    if is_test:
        report_to_github(run.result, run.folder, terminal)
    if as_json:
        Terminal.stdout().json(result_document(run.result))
    if run.write_error:
        stderr.say(f"Error: the record in {run.folder} is incomplete: {run.write_error.strerror}.")
    elif run.result.problem:
        stderr.say(f"Error: {run.result.problem}")
    return decision.code


class ReportingCommand(click.Command):
    """Withdraws `OUT/reports` on bad usage, so that no older PASS looks like its result."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[__name__] = list(args)
        with _withdraw_on_error(ctx.meta[__name__]):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _withdraw_on_error(ctx.meta[__name__]):
            return super().invoke(ctx)


@contextmanager
def _withdraw_on_error(arguments: list[str]) -> Generator[None]:
    try:
        yield
    except (UsageError, click.UsageError) as error:
        if "--plan-only" not in arguments:
            write_refusal_reports(_out_folder(arguments), str(error))
        raise


def _out_folder(arguments: list[str]) -> Path:
    """Find the output folder in a command line that may be invalid anywhere."""
    words = [part for word in arguments for part in _split(word)]
    given = [value for option, value in pairwise(words) if option == "--out" and value]
    overrides = [value for option, value in pairwise(words) if option == "--set"]
    return user_path(given[-1]) if given else out_folder_despite_errors(overrides)


def _split(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]
