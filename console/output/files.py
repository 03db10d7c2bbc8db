"""Files that a command writes for the operator."""

import json
import os
from pathlib import Path

from ...engine.enums import Json
from ...engine.errors import UsageError
from ...engine.files.atomic import STDOUT, replace_file
from ...engine.files.own_files import is_replaceable
from ...engine.journal.results import RunResult
from ...engine.reports.dump import dump_document, write_dump
from .terminal import Terminal

APPLIED_RUNS = "applied"
"""In the output folder. It keeps `apply` out of the tests' history and newest reports."""


def require_writable(path: Path, *, replaceable: bool) -> None:
    """Asked before the work, so that none is done in vain."""
    if os.path.isdir(path):  # noqa: PTH112  (it takes any name, however odd)
        raise UsageError(f"{path} is a folder. Name a file.")
    if os.path.lexists(path) and not replaceable:
        raise UsageError(f"{path} exists. Name another file, or add --force to replace it.")


def require_earlier_output(path: Path, pattern: str, what: str, *, remedy: str = "") -> None:
    """Refuses a file that holds anything but `what`, which begins as `pattern` says."""
    if not is_replaceable(path, pattern):
        raise UsageError(f"{path} exists, and is not {what}. Name another file{remedy}.")


def write_whole(path: Path, text: str, *, private: bool = False) -> None:
    try:
        replace_file(path, text, private=private)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def deliver_dump(path: Path, run: RunResult, folder: Path) -> None:
    """For `--dump`. An empty `run` empties an earlier dump, before the run begins."""
    if path != STDOUT:
        write_dump(path, run, folder)
    elif run.id:
        Terminal.stdout().json(dump_document(run, folder))


def write_capture(path: Path, document: Json) -> None:
    """For its owner alone, since it names hosts and files."""
    write_whole(path, f"{json.dumps(document, indent=2)}\n", private=True)
