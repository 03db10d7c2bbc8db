"""Files that a command writes for the operator."""

import os
from contextlib import suppress
from pathlib import Path

from ..engine.errors import UsageError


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
