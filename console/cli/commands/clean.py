"""`seatrial clean`"""

from typing import Any

import click

from ....engine.errors import InputError
from ....engine.frontend import Cancellation, Request
from ....engine.frontend.commands.clean import (
    CleanEvent,
    RehearsalRemoved,
    RunBegun,
    RunEnded,
    RunLeft,
    clean,
)
from ....engine.journal.exit_code import Exit
from ...output.terminal import Terminal
from .. import options


@click.command("clean")
@click.argument("run", required=False)
@options.target_option("Only the runs on this target. A rehearsal://DIR is removed as well.")
@options.project
def command(run: str | None, **given: Any) -> int:
    """Finish the cleanup that killed runs left, from any folder.

    RUN is an ID, a run's folder, or an output folder for the newest run there.

    A run that is still going is left alone, and a kept one is removed only if you name it. Exits 1
    if something could not be removed.

    It uses the settings and variables that the run recorded, and not those of your shell. If a
    cleanup needs a value that was not recorded, the message says which --set to add. If your shell
    no longer has the run's secrets, the cleanup's output is not kept, since it could not be
    redacted.
    """
    terminal, stop, events = Terminal.stdout(), Cancellation(), list[CleanEvent]()
    terminal.ignores_write_errors = True
    with stop.on_signals():
        for event in clean(Request(**given), run, stop):
            events.append(event)
            _show(terminal, event)
    if all(isinstance(event, RunLeft) and not event.in_progress for event in events):
        terminal.say("Nothing to clean.")
    if stop.status:
        return Exit.of(stop.status)
    return Exit.FAILED if any(map(_is_failure, events)) else Exit.PASSED


def _show(terminal: Terminal, event: CleanEvent) -> None:
    match event:
        case InputError():
            Terminal.stderr().say(f"Error: {event}")
        case RunLeft(run_id, in_progress=True):
            terminal.say(f"Run {run_id} is still going.")
        case RunLeft(run_id):
            terminal.say(f"Run {run_id} was kept. `seatrial clean {run_id}` removes its instance.")
        case RunBegun():
            terminal.say(f"Run {event.run_id} on {', '.join(event.targets)}", bold=True)
        case RunEnded(is_complete=False):
            advice = f"Fix the cause and run this again, or give up: rm {event.ledger}"
            terminal.field("pending", advice)
        case RunEnded():
            but = ", except the instance that it kept" if event.keeps_instance else ""
            terminal.field("clean", f"Nothing of this run is left{but}.")
        case RehearsalRemoved(folder, ""):
            terminal.say(f"Removed the rehearsal in {folder}.")
        case RehearsalRemoved(folder, error):
            terminal.say(f"{folder} was not removed: {error}")
        case _:
            terminal.field("done" if event.outcome.passed else "NOT DONE", event.label)
            for text in filter(None, (event.outcome.message, event.outcome.observed)):
                terminal.field("", text)


def _is_failure(event: CleanEvent) -> bool:
    match event:
        case RunEnded():
            return not event.is_complete
        case RehearsalRemoved():
            return bool(event.error)
        case _:
            return isinstance(event, InputError)
