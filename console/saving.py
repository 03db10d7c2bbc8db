"""Writes a report where the operator asked for it."""

from pathlib import Path

from ..engine.errors import UsageError


def save(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
