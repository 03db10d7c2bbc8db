"""The folders of an output folder: one for each run, and `reports` for the newest."""

import errno
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..errors import UsageError
from ..files.own_files import REPORTS, is_foreign, is_our_report
from ..files.text import read_start
from ..journal.reader import is_going
from ..journal.run_order import record_order
from .refusal import STATUS, refusal_files

_RESULT = "result.yaml"


def create_run_folder(out: Path, run_id: str) -> Path:
    """Makes `OUT/runs/ID` and `OUT/reports` for this user alone, and records the run's order.

    Raises `UsageError` if the run's reports would replace a file that seatrial did not write.
    """
    folder, reports = out / "runs" / run_id, out / "reports"
    try:
        if foreign := next(filter(is_foreign, (reports / name for name in REPORTS)), None):
            raise UsageError(
                f"{foreign} was not written by seatrial, and this run's reports would replace it. "
                "Move it, or name another folder with --out."
            )
        folder.parent.mkdir(parents=True, exist_ok=True)
        reports.mkdir(mode=0o700, exist_ok=True)
        # A folder that holds the user's own files keeps its mode. Each report is private too.
        if all(path.name in REPORTS or path.name.startswith(".") for path in reports.iterdir()):
            _make_private(reports)
        folder.mkdir(mode=0o700)
        _make_private(folder)
        record_order(folder)
    except OSError as error:
        raise UsageError(f"Cannot write to {error.filename or out}: {error.strerror}.") from None
    return folder


def write_refusal_reports(out: Path, why: str) -> None:
    """For a run that was refused: `OUT/reports` says so, and no longer shows an older run.

    It never raises, creates no folder, and leaves the reports of a run that is still going.
    """
    reports = out / "reports"
    with suppress(OSError, ValueError):
        ours = [reports / name for name in REPORTS if is_our_report(reports / name)]
        shown = reported_run_id(out)
        if not ours or (shown and is_going(out / "runs" / shown)):
            return
        files = refusal_files(why)
        store_reports(reports, files)
        for path in ours:
            if path.name not in files:
                path.unlink(missing_ok=True)


def was_refused(out: Path) -> bool:
    """Whether the last run asked for in this output folder was refused, and so left no results."""
    return f"\nstatus: {STATUS}\n" in read_start(out / "reports" / _RESULT) and not reported_run_id(
        out
    )


def reported_run_id(out: Path) -> str | None:
    """The ID of the run in `OUT/reports`: None if there are no reports, empty if of no run."""
    if not (start := read_start(out / "reports" / _RESULT)):
        return None
    found = re.search(r"(?m)^run_id: (?!null$)\W?([\w.-]+)", start)
    return found[1] if found else ""


def store_reports(folder: Path, files: Mapping[str, str]) -> OSError | None:
    """Returns the first error. A report never replaces a file that seatrial did not write."""
    first_error = None
    for name, text in files.items():
        try:
            if name in REPORTS and is_foreign(folder / name):
                cause = f"{name} was not written by seatrial, so it was not replaced"
                raise FileExistsError(errno.EEXIST, cause, str(folder / name))
            _store(folder / name, text)
        except OSError as error:
            first_error = first_error or error
    return first_error


def _store(path: Path, text: str) -> None:
    """The file appears whole or not at all. One that cannot be renewed is not left stale."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        if not path.parent.is_dir():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(text.encode(errors="replace"))
        draft.replace(path)
    except OSError:
        for stale in (draft, path):
            with suppress(OSError):
                stale.unlink()
        raise


def _make_private(folder: Path) -> None:
    with suppress(PermissionError):  # another user's folder, or a disk that has no modes
        folder.chmod(0o700)
