"""Files that a command writes for the user."""

import json
import os
from pathlib import Path

from ...engine.enums import Json
from ...engine.errors import UsageError
from ...engine.files.atomic import STDOUT, replace_file
from ...engine.files.ownership import is_replaceable, json_with
from ...engine.journal.results import RunResult
from ...engine.reports.documents import dump_document
from .terminal import Terminal

_EARLIER_DUMP = json_with() + r'\s*"run_id": "[^"]*",\s*"faults": \['
APPLIED_RUNS = "applied"
"""The subfolder for the runs of `apply`, which keeps them out of the tests' history."""


def require_writable(path: Path, *, replaceable: bool) -> None:
    """Refuse a folder or an existing file. Call this before the work, so none is wasted."""
    if os.path.isdir(path):  # noqa: PTH112  (it takes any name, however odd)
        raise UsageError(f"{path} is a folder. Name a file.")
    if os.path.lexists(path) and not replaceable:
        raise UsageError(f"{path} exists. Name another file, or add --force to replace it.")


def require_earlier_output(path: Path, pattern: str, what: str, *, remedy: str = "") -> None:
    """Refuse an existing file unless its start matches `pattern`, which recognises `what`."""
    if not is_replaceable(path, pattern):
        raise UsageError(f"{path} exists, and is not {what}. Name another file{remedy}.")


def write_file(path: Path, text: str, *, private: bool = False) -> None:
    """Replace a file atomically, or raise `UsageError`."""
    try:
        replace_file(path, text, private=private)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def export_dump(path: Path, run: RunResult, folder: Path) -> None:
    """Write `--dump`. An empty `run` clears an earlier dump."""
    if path != STDOUT:
        require_earlier_output(path, _EARLIER_DUMP, "an earlier dump")
        write_file(path, json.dumps(dump_document(run, folder), indent=1) + "\n")
        return
    stdout = Terminal.stdout()  # opened by the call before the run, while stdout is not diverted
    if run.id:
        stdout.json(dump_document(run, folder))


def write_capture(path: Path, document: Json) -> None:
    """Write a capture that only its owner can read, since it names hosts and files."""
    write_file(path, f"{json.dumps(document, indent=2)}\n", private=True)
