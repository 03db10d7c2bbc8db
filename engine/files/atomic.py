"""Writes a file so that it appears whole or not at all."""

import errno
import os
import stat
from contextlib import suppress
from pathlib import Path

STDOUT = Path("-")
"""The file name that means stdout in an option."""

_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


def holds_data(path: Path) -> bool:
    """Whether `replace_file` would lose data. It only appends to a stream or a device."""
    try:
        found = path.stat()
    except (OSError, ValueError):
        return False
    return stat.S_ISREG(found.st_mode) and found.st_size > 0 and not str(path).startswith(_STREAMS)


def replace_file(path: Path, text: str, *, private: bool = False) -> None:
    """Write atomically, keeping a link and the mode. Only its owner can read a `private` file."""
    content = text.encode(errors="replace")
    try:
        old = path.stat()
    except FileNotFoundError:
        old = None
    if old and (not stat.S_ISREG(old.st_mode) or str(path).startswith(_STREAMS)):
        with path.open("ab") as stream:  # whoever holds it open would not see a new file
            stream.write(content)
        return
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    place = path.resolve()
    place.parent.mkdir(parents=True, exist_ok=True)
    draft = place.with_name(f".seatrial-{os.urandom(8).hex()}")
    mode = 0o600 if old or private else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if old:
                _copy_access(file.fileno(), old, private)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(place)
    finally:
        with suppress(OSError):
            draft.unlink()


def _copy_access(descriptor: int, old: os.stat_result, private: bool) -> None:
    """Copy the owner and the mode if possible. That may need root, and some disks have no modes."""
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        with suppress(OSError):
            os.fchown(descriptor, owner, group)
    with suppress(OSError):
        os.fchmod(descriptor, old.st_mode & (0o700 if private else 0o777))
