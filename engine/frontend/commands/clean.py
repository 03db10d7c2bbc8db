"""`clean`: chooses the runs to clean up, and reports each step as it happens."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ....clients.targets import user_path
from ....clients.targets.processes import stop_processes
from ...errors import InputError, UsageError
from ...history.runs import run_id_of
from ...journal.writer import FILE_NAME
from ...machine.ledger import Ledger, ledger_paths
from ...machine.locks import TargetBusy, hold_target
from ...machine.machine import TargetSpec, check_rehearsal_folder, remove_rehearsal
from ...runner.ledger_replay import CleanupResult, abandoned_runs, clean_run
from ...runner.reuse import kept_runs
from ...workers.cancellation import Cancellation
from ..request import Request
from ..settings import read_overrides


@dataclass(frozen=True)
class RunBegun:
    """The cleanup of a run begins. A `CleanupResult` for each of its steps follows."""

    run_id: str
    targets: list[str]


@dataclass(frozen=True)
class RunEnded:
    """The cleanup of a run has ended."""

    is_complete: bool
    keeps_instance: bool
    ledger: Path


@dataclass(frozen=True)
class RunLeft:
    """A run was left alone, because it is still going, or was kept and has not been named."""

    run_id: str
    in_progress: bool = False


@dataclass(frozen=True)
class RehearsalRemoved:
    """The folder of a `rehearsal://DIR` was removed, unless there is an `error`."""

    folder: Path
    error: str = ""


CleanEvent = RunBegun | CleanupResult | RunEnded | RunLeft | RehearsalRemoved | InputError
"""An `InputError` is a ledger that cannot be read."""


def clean(request: Request, run: str | None, stop: Cancellation) -> Iterator[CleanEvent]:
    """Clean up the named run, or else every run that has ended, on the request's target."""
    # The --set options are for the run's own packs, which only its worker loads.
    here = replace(request, overrides=[o for o in request.overrides if o.startswith("targets.")])
    run_id = _run_id(run, here) if run else None
    target = here.target if request.targets else None
    address, folder = (target.address, target.folder) if target else (None, None)
    if folder:
        check_rehearsal_folder(folder)
    is_named, found_any, is_complete = bool(run or folder), False, True
    for ledger in abandoned_runs(run_id, address):
        found_any = True
        if isinstance(ledger, InputError):
            is_complete = False
            yield ledger
        elif ledger.records and not (ledger.pending_records or is_named):
            yield RunLeft(ledger.header.run_id)
        elif not stop.status:
            yield RunBegun(ledger.header.run_id, ledger.targets)
            yield from clean_run(
                ledger,
                stop,
                overrides=request.overrides,
                read_overrides=read_overrides,
                kept=is_named,
                target=address,
            )
            yield (ended := _ending(ledger, is_named))
            is_complete &= ended.is_complete
    if target and folder and folder.exists() and is_complete and not (run or stop.status):
        yield _remove(target, folder)
    if run_id and not found_any and any(path.stem == run_id for path in ledger_paths()):
        yield RunLeft(run_id, in_progress=True)


def _run_id(run: str, request: Request) -> str:
    folder, name = user_path(run), run_id_of(run)
    if kept := kept_runs().get(name):
        return kept.header.run_id
    if any(path.stem == name for path in ledger_paths()):
        return name
    places = (folder, folder / "runs" / name, request.out_folder / "runs" / name)
    if any((place / FILE_NAME).is_file() for place in places):
        return name
    raise UsageError(f"There is no run {run!r}. Give a run's ID or its folder.")


def _ending(ledger: Ledger, is_named: bool) -> RunEnded:
    left = ledger.records if is_named else ledger.pending_records
    return RunEnded(not left, bool(ledger.records), ledger.path)


def _remove(target: TargetSpec, folder: Path) -> RehearsalRemoved:
    try:
        with hold_target(target, "`seatrial clean`"):
            # No cleanup ends the stand-in's daemons after `apply`. The mark spares a user's editor.
            stop_processes(lambda each: bool(each.mark) and f"{folder}/" in each.arguments)
            remove_rehearsal(folder)
    except (TargetBusy, OSError) as error:
        return RehearsalRemoved(folder, str(error))
    return RehearsalRemoved(folder)
