"""`history --prune`: removes old runs from an output folder."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...checklists.rendering import MATERIALS_LIST
from ...enums import Phase, RunStatus
from ...errors import InputError, UsageError
from ...files.ownership import REPORTS, is_our_report
from ...files.text import read_text
from ...history.runs import PastRun, read_runs, run_folders
from ...journal.reader import read_run
from ...journal.run_order import ORDER_FILE, order_of_results
from ...journal.writer import FILE_NAME
from ...machine.ledger import ledger_path
from ...reports.folders import reported_run_id

_DAY = 86_400
_OF_A_SCENARIO = ("context.env", MATERIALS_LIST, *(f"{phase}.result.json" for phase in Phase))


@dataclass(frozen=True)
class OldRun:
    """A run that is old enough to be removed."""

    folder: Path
    why_kept: str = ""
    """Why it is kept anyway, if it is."""


@dataclass(frozen=True)
class Removal:
    """What a run's folder holds. Paths are relative to it."""

    folder: Path
    ours: list[Path]
    foreign: list[Path]
    """What seatrial did not write. It stays, and so do the folders that hold it."""


def old_runs(out: Path, keep: int | None, days: float | None) -> list[OldRun]:
    """The runs that are past every limit that is given. The newest run never is."""
    cutoff = time.time() - days * _DAY if days else float("inf")
    runs, others = list[tuple[int, bool, OldRun]](), list[OldRun]()
    for run in read_runs(run_folders(out)):
        if why := _not_ours(run):
            others.append(OldRun(run.folder, why))
            continue
        old = OldRun(run.folder, _why_kept(run) or ("" if runs else "it is the newest"))
        started = run.result.started
        runs.append((order_of_results(run.folder, started), (started or 0) < cutoff, old))
    runs.sort(key=lambda each: each[0], reverse=True)
    return [old for _, is_old, old in runs[keep or 1 :] if is_old] + others


def plan_removal(old: OldRun) -> Removal:
    """Sort a run's files into ours and others'. No path of the journal can lead out of it."""
    run = PastRun(old.folder, read_run(old.folder))
    written = set(map(Path, _written(run)))
    folders = {parent for path in written for parent in path.parents}
    removal = Removal(run.folder, [], [])

    def visit(folder: Path) -> None:
        with os.scandir(run.folder / folder) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                path = folder / entry.name
                if path in folders and entry.is_dir(follow_symlinks=False):
                    visit(path)
                    removal.ours.append(path)
                elif path in written and entry.is_file(follow_symlinks=False):
                    removal.ours.append(path)
                else:
                    removal.foreign.append(path)

    try:
        visit(Path())
    except OSError as error:
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return removal


def remove(removal: Removal) -> None:
    """Delete our files. The journal goes last, so that a half-removed run is still found."""
    needed = {parent for path in removal.foreign for parent in path.parents}
    try:
        for path in [*sorted(removal.ours, key=lambda path: path == Path(FILE_NAME)), Path()]:
            if not (place := removal.folder / path).is_dir():
                place.unlink()
            elif path not in needed:
                place.rmdir()
    except OSError as error:
        raise UsageError(f"Cannot remove {error.filename}: {error.strerror}.") from None


def _written(run: PastRun) -> Iterator[str]:
    yield from (FILE_NAME, ORDER_FILE)
    yield from (name for name in REPORTS if is_our_report(run.folder / name))
    for scenario in run.result.scenarios.values():
        yield from (f"{scenario.id}/{name}" for name in _OF_A_SCENARIO)
        yield from scenario.captures.values()
        for step in scenario.steps.values():
            yield from (*step.evidence, *step.writing)
        if run.result.is_checklist:
            with suppress(InputError):
                names = read_text(run.folder / scenario.id / MATERIALS_LIST).splitlines()
                yield from (f"{scenario.id}/files/{name}" for name in names)


def _not_ours(run: PastRun) -> str:
    if run.folder.is_symlink():
        return "it is a link to another place"
    if run.damage:
        return "its journal cannot be read, so it may not be ours"
    if run.folder.name != run.result.id:
        return f"someone copied or renamed it from {run.result.id}"
    return ""


def _why_kept(run: PastRun) -> str:
    if reported_run_id(run.folder.parent.parent) == run.result.id:
        return "the folder `reports` shows it"
    if run.alive:
        return "it is still going"
    if ledger_path(run.result.id).exists():
        return f"it has an instance up or cleanup to do (seatrial clean {run.result.id})"
    if run.result.is_checklist and run.result.status is not RunStatus.FINISHED:
        return "it is a checklist that is not finished"
    return ""
