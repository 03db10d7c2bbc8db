"""The folders of an output folder: `runs/ID` for each run, and `reports` for the newest."""

import errno
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..errors import UsageError
from ..files.ownership import REPORTS, is_foreign
from ..files.text import read_start
from ..journal.run_order import record_order

REFUSED = "refused"
"""The `status` in `result.yaml` of a run that was not allowed to start."""
_OWN_FOLDERS = ("runs", "reports", "proofs")
_RESULT = "reports/result.yaml"


def create_run_folder(out: Path, run_id: str) -> Path:
    """Create `OUT/runs/ID` and `OUT/reports`, private to this user, and record the run's order.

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
        _ignore_in_git(out)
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


def _ignore_in_git(out: Path) -> None:
    """Only in a folder that is all ours, since `--out .` must not hide the user's files."""
    if all(path.name in _OWN_FOLDERS for path in out.iterdir()):
        (out / ".gitignore").write_text("*\n")


def was_refused(out: Path) -> bool:
    """Whether the last run in this output folder was refused, and so left no results."""
    return f"\nstatus: {REFUSED}\n" in read_start(out / _RESULT) and not reported_run_id(out)


def reported_run_id(out: Path) -> str | None:
    """The ID of the run in `OUT/reports`: None if there are no reports, empty after a refusal."""
    if not (start := read_start(out / _RESULT)):
        return None
    found = re.search(r"(?m)^run_id: (?!null$)\W?([\w.-]+)", start)
    return found[1] if found else ""


def store_reports(folder: Path, files: Mapping[str, str]) -> OSError | None:
    """Write every file that can be written, and return the first error."""
    first_error = None
    for name, text in files.items():
        try:
            _store(folder / name, text)
        except OSError as error:
            first_error = first_error or error
    return first_error


def _store(path: Path, text: str) -> None:
    """Replace a report atomically. If that fails, remove the old one, which is now stale."""
    if path.name in REPORTS and is_foreign(path):
        cause = f"{path.name} was not written by seatrial, so it was not replaced"
        raise FileExistsError(errno.EEXIST, cause, str(path))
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
