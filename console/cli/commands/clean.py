"""`seatrial clean`"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ....clients.targets import user_path
from ....engine.enums import RunStatus
from ....engine.errors import InputError, UsageError
from ....engine.frontend.request import Request
from ....engine.frontend.settings import read_overrides
from ....engine.history.runs import run_name
from ....engine.journal.exit_code import Exit
from ....engine.machine.ledger import Ledger, ledger_paths
from ....engine.machine.locks import TargetBusy, hold_target
from ....engine.machine.machine import TargetSpec, check_rehearsal_folder, remove_rehearsal
from ....engine.runner.clean import abandoned_runs, recover
from ....engine.runner.reuse import kept_runs
from ....engine.workers.cancellation import Cancellation
from ...output.terminal import Terminal
from .. import options


@click.command("clean")
@click.argument("run", required=False)
@click.option(
    "--target",
    "targets",
    metavar="TARGET",
    multiple=True,
    help="Only runs on this target. A rehearsal://DIR is then removed as well.",
)
@options.out
@options.packs
@options.overrides
def command(run: str | None, **given: Any) -> int:
    """Finish the cleanup that killed runs left, from any folder. RUN is an ID or a folder.

    A run that is still going is left alone, and a kept one goes only when it is named.
    Exits 1 if something could not be removed.
    """
    request, terminal, stop = Request(**given), Terminal.stdout(), Cancellation()
    # The --set options are for the run's own packs, which only its worker loads.
    here = replace(request, overrides=[o for o in request.overrides if o.startswith("targets.")])
    terminal.must_go_on = True
    run_id = _run_id(run, here) if run else None
    target = here.target if request.targets else None
    if target and target.folder:
        check_rehearsal_folder(target.folder)
    named = bool(run or (target and target.folder))
    outcomes: list[bool] = []
    with stop.on_signals():
        for ledger in abandoned_runs(run_id, target and target.address):
            if isinstance(ledger, InputError):
                Terminal.stderr().say(f"Error: {ledger}")
                outcomes.append(False)
            elif ledger.records and not (ledger.pending_records or named):
                name = ledger.header.run_id
                terminal.say(f"Run {name} was kept. `seatrial clean {name}` removes its instance.")
            elif not stop.status:
                outcomes.append(
                    _finish(terminal, ledger, request.overrides, target, stop, kept=named)
                )
        if target and target.folder and all(outcomes) and not (run or stop.status):
            outcomes += _remove_kept(terminal, target, target.folder)
    if not outcomes:
        going = run_id and any(path.stem == run_id for path in ledger_paths())
        terminal.say(f"Run {run_id} is still going." if going else "Nothing to clean.")
    if stop.status:
        return Exit.INTERRUPTED if stop.status is RunStatus.INTERRUPTED else Exit.TERMINATED
    return Exit.PASSED if all(outcomes) else Exit.FAILED


def _run_id(run: str, request: Request) -> str:
    folder, name = user_path(run), run_name(run)
    if kept := kept_runs().get(name):
        return kept.header.run_id
    if any(path.stem == name for path in ledger_paths()):
        return name
    if any((f / "events.jsonl").is_file() for f in (folder, request.out_folder / "runs" / name)):
        return name
    raise UsageError(f"There is no run {run!r}. Give a run's ID or its folder.")


def _finish(
    terminal: Terminal,
    ledger: Ledger,
    overrides: Sequence[str],
    target: TargetSpec | None,
    stop: Cancellation,
    *,
    kept: bool,
) -> bool:
    terminal.say(f"Run {ledger.header.run_id} on {', '.join(ledger.targets)}", bold=True)
    for undone in recover(
        ledger,
        stop,
        overrides=overrides,
        read_overrides=read_overrides,
        kept=kept,
        target=target and target.address,
    ):
        outcome = undone.outcome
        terminal.field("done" if outcome.passed else "NOT DONE", undone.label)
        for text in filter(None, (outcome.message, outcome.observed)):
            terminal.field("", text)
    left = ledger.records if kept else ledger.pending_records
    if left:
        terminal.field("owed", f"Mend the cause and run this again, or give up: rm {ledger.path}")
    else:
        but = ", but for what it kept" if ledger.records else ""
        terminal.field("clean", f"Nothing of it is left{but}.")
    return not left


def _remove_kept(terminal: Terminal, target: TargetSpec, folder: Path) -> list[bool]:
    if not folder.exists():
        return []
    try:
        with hold_target(target, "`seatrial clean`"):
            remove_rehearsal(folder)
    except (TargetBusy, OSError) as error:
        terminal.say(f"{folder} was not removed: {error}")
        return [False]
    terminal.say(f"Removed the rehearsal in {folder}.")
    return [True]
