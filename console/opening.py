"""Opens the console on a terminal, and sees to its runs however it ends."""

import gc
import os
import sys
from collections.abc import Generator
from contextlib import contextmanager

from ..engine.environment import is_ci
from ..engine.gate import Exit
from ..engine.manual.walk import Walk
from ..engine.vocabulary import RunStatus
from .request import Request
from .streams import has_escapes, in_background, open_output
from .terminal import Terminal
from .watched import Watched


def can_prompt() -> bool:
    """Whether someone can answer on stdin. CI often gives a job a terminal, with nobody at it."""
    at_terminal = bool(sys.stdin and sys.stdin.isatty())
    return at_terminal and not is_ci(os.environ) and not in_background(0)


def has_terminal() -> bool:
    """Whether the console can be opened."""
    return can_prompt() and has_escapes() and bool(sys.stdout and sys.stdout.isatty())


def open_console(request: Request, watched: Watched | None = None, walk: Walk | None = None) -> int:
    """Returns the exit code of the run that it was opened to start, if there is one."""
    from .app import Console

    sys.__stderr__ = open_output(2)  # pyright: ignore  # Textual draws on it
    terminal = Terminal.stdout()
    terminal.must_go_on = True
    started, left_going = [watched] if watched and watched.job else [], False
    try:
        with _kept_for_good():
            console = Console(request, watched, walk)
        started = console.started
        console.run()
        left_going = console.leaves_runs_going
    finally:
        for each in started:
            _finish(terminal, each, left_going)
    if console.crash:
        raise console.crash
    if console.return_code or not (watched and watched.job):
        return console.return_code or Exit.PASSED
    return Exit.INCOMPLETE if watched.job.exit_code is None else watched.job.exit_code


@contextmanager
def _kept_for_good() -> Generator[None]:
    """Hides the packs from the garbage collector, whose walks of them would delay keys."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _finish(terminal: Terminal, watched: Watched, left_going: bool) -> None:
    job, folder = watched.job, watched.follower.folder
    assert job is not None
    if job.running and left_going:
        terminal.say(f"A run is still going. To see it: seatrial open {folder}")
        return
    if job.running and watched.result.status is RunStatus.UNFINISHED:
        terminal.say("Stopping the run, and cleaning up after it.")
        job.cancel()
    job.wait()
    watched.catch_up()
    if (result := watched.result).id:
        tiers = result.standing
        terminal.say(
            f"Result: {result.verdict} (tier {tiers}). Reports: {folder}", verdict=result.verdict
        )
    if watched.problem:
        terminal.field("problem", watched.problem, indent=0)
