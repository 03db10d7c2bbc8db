"""Removes old runs from an output folder."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from .errors import UsageError
from .history import PastRun, read_runs, run_folders
from .journal import FILE_NAME
from .ledger import ledger_path
from .reports.folders import shown_run
from .vocabulary import RunStatus

_DAY = 86_400


@dataclass(frozen=True)
class OldRun:
    folder: Path
    spared: str = ""
    """Why it stays all the same."""


def old_runs(out: Path, keep: int | None, days: float | None) -> list[OldRun]:
    """Those that are past each limit that is given. The newest run never is."""
    runs = [(run.result.started, _spared(run), run.folder) for run in read_runs(run_folders(out))]
    dated = sorted(((t or _changed(folder), why, folder) for t, why, folder in runs), reverse=True)
    cutoff = time.time() - (days or 0) * _DAY
    return [OldRun(folder, why) for t, why, folder in dated[keep or 1 :] if not days or t < cutoff]


def remove(run: OldRun) -> None:
    """The journal goes last, so that a folder which is half removed is still found."""
    try:
        for path in sorted(run.folder.iterdir(), key=lambda path: path.name == FILE_NAME):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        run.folder.rmdir()
    except OSError as error:
        raise UsageError(f"Cannot remove {error.filename}: {error.strerror}.") from None


def _spared(run: PastRun) -> str:
    if run.folder.is_symlink():
        return "it is a link to another place"
    if run.damage:
        return "its journal cannot be read, so it may not be ours"
    if shown_run(run.folder.parent.parent) == run.result.id:
        return "the folder `reports` shows it"
    if run.alive:
        return "it is still going"
    if ledger_path(run.result.id).exists():
        return f"it has an instance up or cleanup to do (seatrial clean {run.result.id})"
    if run.result.walked and run.result.status is not RunStatus.FINISHED:
        return "it is a checklist that is not finished"
    return ""


def _changed(folder: Path) -> float:
    return (folder / FILE_NAME).lstat().st_mtime
