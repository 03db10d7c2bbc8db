"""Opens the console on a terminal, and finishes its runs however the console ends."""

import gc
import os
import sys

from ...engine.checklists.session import ChecklistSession
from ...engine.enums import RunStatus
from ...engine.frontend import Request, is_ci
from ...engine.journal.exit_code import Exit
from ..output.streams import has_escapes, in_background, open_output
from ..output.terminal import Terminal
from .jobs import RunMonitor


def can_prompt() -> bool:
    """Whether someone can answer on stdin. CI often gives a job a terminal, with nobody at it."""
    at_terminal = bool(sys.stdin and sys.stdin.isatty())
    return at_terminal and not is_ci(os.environ) and not in_background(0)


def has_terminal() -> bool:
    """Whether the console can be opened."""
    return can_prompt() and has_escapes() and bool(sys.stdout and sys.stdout.isatty())


def open_console(
    request: Request, monitor: RunMonitor | None = None, session: ChecklistSession | None = None
) -> int:
    """Run the console. If it was opened to start a run, return that run's exit code."""
    from .app import Console

    sys.__stderr__ = open_output(2)  # pyright: ignore  # Textual draws on it
    terminal = Terminal.stdout()
    terminal.ignores_write_errors = True
    started, left_going = [monitor] if monitor and monitor.job else [], False
    try:
        # Loading the packs creates many objects, and collecting among them would delay keys.
        gc.disable()
        try:
            console = Console(request, monitor, session)
        finally:
            gc.freeze()
            gc.enable()
        started = console.started
        console.run()
        left_going = console.leaves_runs_going
    finally:
        for each in started:
            _finish(terminal, each, left_going)
    if console.crash:
        raise console.crash
    if console.return_code or not (monitor and monitor.job):
        return console.return_code or Exit.PASSED
    return Exit.INCOMPLETE if monitor.job.exit_code is None else monitor.job.exit_code


def _finish(terminal: Terminal, monitor: RunMonitor, left_going: bool) -> None:
    job, folder = monitor.job, monitor.reader.folder
    assert job is not None
    if job.exit_code is None and left_going:
        terminal.say(f"A run is still going. To see it: seatrial open {folder}")
        return
    if job.exit_code is None and monitor.result.status is RunStatus.UNFINISHED:
        terminal.say("Stopping the run, and cleaning up after it.")
        job.cancel()
    job.wait()
    monitor.catch_up()
    if (result := monitor.result).id:
        names = list(result.scenarios)
        terminal.say(f"Last run: {names[0] if len(names) == 1 else f'{len(names)} scenarios'}")
        text = f"Result: {result.verdict} (tier {result.tier_label}). Reports: {folder}"
        terminal.say(text, verdict=result.verdict)
    if monitor.problem:
        terminal.field("problem", monitor.problem, indent=0)
