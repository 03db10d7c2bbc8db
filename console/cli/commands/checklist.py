"""`seatrial checklist`"""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ....clients.targets import user_path
from ....engine.checklists.forms import blank_form, export_form, import_form, render_for_form
from ....engine.checklists.rendering import RenderedChecklist
from ....engine.checklists.session import ChecklistSession, sessions_of, unfinished_session
from ....engine.enums import RunStatus, Verdict
from ....engine.errors import UsageError
from ....engine.frontend import Cancellation, Request
from ....engine.frontend.commands import checklists
from ....engine.frontend.commands.clean import CleanupResult
from ....engine.history.runs import RunHistory, find_run
from ....engine.journal import events
from ....engine.journal.exit_code import Exit
from ....engine.journal.reader import read_run
from ....engine.journal.results import RunResult, rerun_command
from ....engine.outcome import UNATTENDED
from ....engine.planning.catalog import Entry
from ....engine.planning.selection import select
from ....engine.reports.tables import Table
from ...output.progress import Progress, check_line
from ...output.prompts import ChecklistPrompts
from ...output.streams import in_background, open_input
from ...output.terminal import Terminal
from ...tui.launcher import can_prompt, has_terminal, open_console
from ...views.checklist import state_of
from .. import options
from ..headless import finish_run


@click.command("checklist")
@click.argument("name", metavar="[ID]", required=False)
@click.option("--plain", is_flag=True, help="Ask line by line instead of in the console.")
@click.option("--new", is_flag=True, help="Start a new run, even if one is unfinished.")
@click.option("--run", metavar="RUN", help="Resume this run, or correct it.")
@click.option("--export", metavar="FILE", help="Write a blank Markdown form; - is stdout.")
@options.file_option("--import", "filled", help="Record a filled-in form.")
@options.target
@options.project
def command(
    name: str | None,
    plain: bool,
    new: bool,
    run: str | None,
    export: str | None,
    filled: Path | None,
    **given: Any,
) -> int:
    """Perform a manual checklist, one step at a time. With no ID, list the checklists.

    Any automatic steps run first, and are cleaned up after the last answer. Each answer is saved at
    once, and an unfinished run resumes where it stopped. Exits 0 if every step passed, 1 if one
    failed, 2 for bad input, and otherwise 3.

    With --plain, end an observation with a line that has only a full stop. An observation can have
    20,000 characters.
    """
    request, terminal = options.make_request(given), Terminal.stdout()
    modes = {"--new": new, "--run": run, "--export": export, "--import": filled, "--plain": plain}
    used = [option for option, value in modes.items() if value not in (None, False)]
    if used[1:] and used not in (["--new", "--plain"], ["--run", "--plain"]):
        raise UsageError(f"{used[0]} and {used[1]} cannot be given together.")
    if name is None:
        if used:
            raise UsageError(f"{used[0]} needs an ID. `seatrial checklist` lists them.")
        return _list(request, terminal)
    entry, checklist_options = _entry(request, name), request.checklist_options
    if export == "-":
        terminal.say(blank_form(render_for_form(checklist_options, entry)).rstrip("\n"))
        return Exit.PASSED
    if export is not None:
        export_form(render_for_form(checklist_options, entry), user_path(export))
        terminal.say(f"Wrote {export}. Nothing has passed until it is filled in and imported.")
        return Exit.PASSED
    if filled:
        with closing(ChecklistSession(checklist_options, entry)) as session:
            import_form(filled, render_for_form(checklist_options, entry), session)
        return _print_result(request, session, terminal)
    if in_background(0) or not (plain or can_prompt()):
        return _print_unattended(render_for_form(checklist_options, entry), terminal)

    history = RunHistory.read(out := request.out_folder)
    unfinished = None if new else unfinished_session(history, entry.id)
    folder = find_run(run, user_path(run), out) if run else unfinished and unfinished.folder
    is_new = entry.manual and not (folder or entry.is_all_manual)
    if is_new:
        if earlier := unfinished_session(history, entry.id):
            _clean_up(request, earlier.result.id, terminal)  # it may hold what this one needs
        if isinstance(folder := _set_up(request, entry, terminal), Exit):
            return folder
    try:
        session = ChecklistSession(checklist_options, entry, folder, is_set_up=True)
    except UsageError:
        if folder and is_new:
            _clean_up(request, folder.name, terminal)
        raise
    with closing(session):
        if plain or not has_terminal():
            defaults = session.suggest_environment(history)
            ChecklistPrompts(session, terminal, open_input(0)).run(defaults)
        elif code := open_console(request, session=session):
            return code
    if session.has_instance and not session.unanswered_steps:
        _clean_up(request, session.result.id, terminal)
        checklists.finish(request, session)
    return _print_result(request, session, terminal)


def _entry(request: Request, name: str) -> Entry:
    entry, *others = select(request.catalog, [name])
    if others:
        raise UsageError(f"{name} names {len(others) + 1} scenarios. Name only one.")
    return entry


def _list(request: Request, terminal: Terminal) -> int:
    history = RunHistory.read(request.out_folder)
    rows = [
        (entry.id, state_of(last)[0][2:], entry.scenario.description)
        for entry in request.catalog.entries
        if entry.manual
        for last in [next(iter(sessions_of(history, entry.id)), None)]
    ]
    if rows:
        terminal.table(Table("", ("Checklist", "Last run", "About"), rows))
    else:
        terminal.say("No loaded pack has a checklist.")
    return Exit.PASSED


def _set_up(request: Request, entry: Entry, terminal: Terminal) -> Path | Exit:
    """Run the automatic steps. Gives the run's folder, or the exit code if the run is over."""
    stop = Cancellation()
    progress = Progress(terminal, stop)

    def show(event: events.Event, run: RunResult) -> None:
        # From the first manual step on, the run only gets ready for the tester.
        if not any(step.outcome.reason == UNATTENDED for step in run.scenarios[entry.id].checks):
            progress(event, run)

    with stop.on_signals(), progress.heartbeat():
        run = checklists.set_up(request, entry, stop, show)
    if run.result.status is not RunStatus.PAUSED:
        return finish_run(run, request, terminal, as_json=False)
    terminal.say()
    return Exit.of(stop.status) if stop.status else run.folder


def _clean_up(request: Request, run_id: str, terminal: Terminal) -> None:
    terminal.say("\nCleaning up.")
    with (stop := Cancellation()).on_signals():
        for event in checklists.remove_instance(request, run_id, stop):
            if isinstance(event, CleanupResult):
                said = "done" if event.outcome.passed else "failed"
                terminal.field(said, f"{event.label}: {event.outcome.message}".rstrip(": "))


def _print_unattended(checklist: RenderedChecklist, terminal: Terminal) -> int:
    verdict, tier = Verdict.NOT_EXECUTED, checklist.plan.scenarios[0].tier
    for step in checklist.steps:
        terminal.say(f"{verdict}: {step.id} [{tier}] it needs a tester", verdict=verdict)
    terminal.say("Nobody is at a terminal, so nothing was recorded. See --plain and --export.")
    return Exit.INCOMPLETE


def _print_result(request: Request, session: ChecklistSession, terminal: Terminal) -> int:
    if not session.result.id:
        terminal.say("The checklist was not started, so nothing was recorded.")
        return Exit.INCOMPLETE
    run = read_run(session.folder)  # the console may have reopened it
    scenario = run.scenarios[session.checklist.id]
    terminal.say()
    for step in (step for step in scenario.steps.values() if step.reported):
        terminal.say(check_line(step, scenario.tier), verdict=step.verdict)
    terminal.say(f"\nReports: {session.folder}")
    # The entries that it began with, so that the exit code agrees with its reports.
    policy = replace(request.exit_policy, known_failures=run.known_failures)
    finished, decision = run.status is RunStatus.FINISHED, policy.decide(run)
    again = rerun_command(
        scenario.id, [*request.checklist_options.options, "--run", run.id], is_checklist=True
    )
    terminal.say(f"To {'correct an answer' if finished else 'resume'}: {again}")
    if session.has_instance:
        terminal.say(f"What was set up is still there. To remove it: seatrial clean {run.id}")
    if decision.why:
        terminal.say(f"{decision.why} Exit {decision.code:d}.")
    ending = "" if finished else f", {run.status}"
    terminal.say(f"Result: {run.verdict}{ending} (tier {scenario.tier})", verdict=run.verdict)
    return decision.code
