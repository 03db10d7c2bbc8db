"""Files that a command writes for the operator."""

import json
import os
from contextlib import suppress
from pathlib import Path

from ..engine.errors import UsageError
from ..engine.vocabulary import Json

APPLIED_RUNS = "applied"
"""In the output folder. It keeps `apply` out of the tests' history and newest reports."""


def require_writable(path: Path, *, replaceable: bool) -> None:
    """Asked before the work, so that none is done in vain."""
    if os.path.isdir(path):  # noqa: PTH112  (it takes any name, however odd)
        raise UsageError(f"{path} is a folder. Name a file.")
    if os.path.lexists(path) and not replaceable:
        raise UsageError(f"{path} exists. Name another file, or add --force to replace it.")


def write_whole(path: Path, text: str, mode: int = 0o666) -> None:
    """The file appears whole or not at all."""
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
            path.write_text(text, encoding="utf-8")
            return
        place = path.resolve()
        place.parent.mkdir(parents=True, exist_ok=True)
        draft = place.with_name(f".seatrial-{os.getpid()}")
        try:
            draft.touch(mode)
            draft.write_text(text, encoding="utf-8")
            draft.replace(place)
        finally:
            with suppress(OSError):
                draft.unlink()
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def write_capture(path: Path, document: Json) -> None:
    """For its owner alone, since it names hosts and files."""
    write_whole(path, f"{json.dumps(document, indent=2)}\n", 0o600)
