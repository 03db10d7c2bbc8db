"""Text files, whichever editor or shell saved them."""

import json
import stat
from pathlib import Path

from ..errors import InputError

DEFAULT_LIMIT = 1_048_576
TOO_DENSE = "it has too many values, or too much nesting, for its size"
_SMALL_TEXT = 200_000
_MAX_COLLECTIONS, _MAX_ITEMS = 3_000_000, 10_000_000


def read_text(path: Path, *, limit: int = DEFAULT_LIMIT, is_log: bool = False) -> str:
    """The text of a UTF-8, UTF-16 or UTF-32 file, with LF line ends and no byte order mark.

    `limit` is in bytes. Raises `InputError`, which never quotes the content. Unless it is
    a log, a file is also refused if parsing it would take too much memory.
    """
    raw = _read_bytes(path, limit + 1)
    encoding = json.detect_encoding(raw)

    def error_at(offset: int, cause: str) -> InputError:
        line = _normalise(raw[:offset].decode(encoding, "replace")).count("\n") + 1
        return InputError(f"{path}:{line}: {cause}")

    if len(raw) > limit:
        raise error_at(limit, f"the file is too large: it passes {limit:,} bytes on this line.")
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        cause = f"this is not valid {error.encoding.upper()} text. Save the file as UTF-8."
        raise error_at(error.start, cause) from None
    if "\0" in text:
        offset = len(text.partition("\0")[0].encode(encoding))
        raise error_at(offset, "this is binary data, not text. Save the file as UTF-8.")
    if not is_log and is_too_dense(text):
        raise InputError(f"{path}:1: the file is too large: {TOO_DENSE}.")
    return _normalise(text)


def read_start(path: Path) -> str:
    """The first few kilobytes of a file of our own, or nothing if no regular file can be read."""
    try:
        return _read_bytes(path, 4096).decode(errors="replace")
    except InputError:
        return ""


def peek_text(path: Path, size: int) -> str:
    """As `read_start`, but for a user's file, in any encoding that `read_text` accepts."""
    try:
        raw = _read_bytes(path, size)
    except InputError:
        return ""
    return raw.decode(json.detect_encoding(raw), "replace")


def is_too_dense(text: str) -> bool:
    """Whether this JSON or YAML would be huge in memory. Ours has 40 characters per collection."""
    if len(text) <= _SMALL_TEXT:
        return False
    if text.count("{") + text.count("[") > min(_SMALL_TEXT + len(text) // 16, _MAX_COLLECTIONS):
        return True
    return text.count(",") > min(_SMALL_TEXT + len(text) // 6, _MAX_ITEMS)


def _read_bytes(path: Path, limit: int) -> bytes:
    try:
        # Look before opening: opening a pipe waits for a writer that may never come.
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            raise InputError(f"{path}: this is a directory, not a file.")
        if not stat.S_ISREG(mode):
            raise InputError(f"{path}: this is a pipe, socket or device, not a regular file.")
        with path.open("rb") as file:
            return file.read(limit)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except ValueError:
        raise InputError(f"{str(path)!r}: this is not a valid file name.") from None


def _normalise(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
