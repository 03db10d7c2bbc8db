"""Text files, whichever editor or shell saved them."""

import codecs
import stat
from pathlib import Path

from ..errors import InputError
from .density import TOO_DENSE, is_too_dense

DEFAULT_LIMIT = 1_048_576

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_BY_MARK = {
    codecs.BOM_UTF32_LE: "UTF-32-LE",
    codecs.BOM_UTF32_BE: "UTF-32-BE",
    codecs.BOM_UTF16_LE: "UTF-16-LE",
    codecs.BOM_UTF16_BE: "UTF-16-BE",
}


def read_text(path: Path, *, limit: int = DEFAULT_LIMIT, is_log: bool = False) -> str:
    """The text of a UTF-8, UTF-16 or UTF-32 file, with LF line ends and no byte order mark.

    `limit` is in bytes. Raises `InputError`, which never quotes the content. Any file but a
    log is going to be parsed, and is refused if that would take too much memory.
    """
    raw = _read_bytes(path, limit + 1)
    encoding = _encoding(raw)

    def error_at(offset: int, cause: str) -> InputError:
        line = _normalise(raw[:offset].decode(encoding, "replace")).count("\n") + 1
        return InputError(f"{path}:{line}: {cause}")

    if len(raw) > limit:
        raise error_at(limit, f"the file is too large: it passes {limit:,} bytes on this line.")
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        cause = f"this is not valid {encoding} text. Save the file as UTF-8."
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


def _read_bytes(path: Path, most: int) -> bytes:
    try:
        # Look before opening: opening a pipe waits for a writer that may never come.
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            raise InputError(f"{path}: this is a directory, not a file.")
        if not stat.S_ISREG(mode):
            raise InputError(f"{path}: this is a pipe, socket or device, not a regular file.")
        with path.open("rb") as file:
            return file.read(most)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except ValueError:
        raise InputError(f"{str(path)!r}: this cannot be the name of a file.") from None


def _encoding(raw: bytes) -> str:
    for mark, encoding in _BY_MARK.items():
        if raw.startswith(mark):
            return encoding
    # Our formats start with an ASCII character, so its zero padding shows width and byte order.
    match tuple(raw[:4]):
        case (0, 0, 0, _):
            return "UTF-32-BE"
        case (_, 0, 0, 0):
            return "UTF-32-LE"
        case (0, _, *_):
            return "UTF-16-BE"
        case (_, 0, *_):
            return "UTF-16-LE"
        case _:
            return "UTF-8"


def _normalise(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
