"""Files that a command writes for the operator."""

import json
import os
from pathlib import Path

from ..engine.errors import UsageError
from ..engine.vocabulary import Json
from ..engine.writing import replace_file

APPLIED_RUNS = "applied"
"""In the output folder. It keeps `apply` out of the tests' history and newest reports."""


def require_writable(path: Path, *, replaceable: bool) -> None:
    """Asked before the work, so that none is done in vain."""
    if os.path.isdir(path):  # noqa: PTH112  (it takes any name, however odd)
        raise UsageError(f"{path} is a folder. Name a file.")
    if os.path.lexists(path) and not replaceable:
        raise UsageError(f"{path} exists. Name another file, or add --force to replace it.")


def write_whole(path: Path, text: str, *, private: bool = False) -> None:
    try:
        replace_file(path, text, private=private)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def write_capture(path: Path, document: Json) -> None:
    """For its owner alone, since it names hosts and files."""
    write_whole(path, f"{json.dumps(document, indent=2)}\n", private=True)
