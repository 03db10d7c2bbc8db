"""Append-only files of JSON lines, whose writer may be killed at any moment."""

import json
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, cast

from ..enums import Json
from ..errors import InputError
from .text import TOO_DENSE, is_too_dense

SIZE_LIMIT, LINE_LIMIT = 512 * 2**20, 128 * 2**20
MAX_LINES = 1_000_000

_CHUNK = 2**16
_encode = json.JSONEncoder(separators=(",", ":"), default=str, check_circular=False).encode
_OPENING = re.compile(r'\{"(?:type|site)":')
"""How a record of a journal or of a ledger begins."""


def open_for_append(path: Path, mode: int = 0o644) -> int:
    """Open or create the file, and return its descriptor."""
    return os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, mode)


def drop_torn_line(descriptor: int) -> None:
    """Cut off a half-written last line, which would spoil the next one.

    A file past the limits is left as it is, for its reader to refuse.
    """
    size = end = os.fstat(descriptor).st_size
    while size <= SIZE_LIMIT and size - end <= LINE_LIMIT:
        start = max(0, end - _CHUNK)
        kept = os.pread(descriptor, end - start, start).rfind(b"\n") + 1
        if kept or not start:
            os.ftruncate(descriptor, start + kept)
            return
        end = start


def append_line(descriptor: int, record: Json) -> None:
    write_all(descriptor, encode_line(record))


def encode_line(record: Json) -> bytes:
    """The record as one line, with its line break."""
    return f"{_encode(record)}\n".encode()


def parse_line(line: bytes) -> Json:
    """The record on a line, even after a killed writer's half line. Raises `ValueError`."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = _after_torn_start(line.decode(errors="replace"))
    if not isinstance(record, dict):
        raise ValueError("this line is not a JSON object")
    return cast(Json, record)


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


class LineReader:
    """Follows a growing file. A last line is not read until it has its newline."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offset = 0
        self._number = 0

    def new_records(self) -> Iterator[tuple[int, Json]]:
        """Each record that was not read before, with its line number."""
        try:
            with open(self._path, "rb", opener=_nonblocking) as file:
                yield from self._records(file)
        except OSError as error:
            raise InputError(f"{self._path}: cannot be read: {error.strerror}.") from None
        except MemoryError:
            raise InputError(f"{self._path}: there is not enough memory to read it.") from None

    def _records(self, file: BinaryIO) -> Iterator[tuple[int, Json]]:
        found = os.fstat(file.fileno())
        if not stat.S_ISREG(found.st_mode):
            raise InputError(f"{self._path}: this is not a regular file.")
        if found.st_size > SIZE_LIMIT:
            raise InputError(f"{self._path}: the file is too large: over {SIZE_LIMIT:,} bytes.")
        file.seek(self._offset)
        # Lines added from now on are left for the next call, so that this one ends.
        while self._offset < found.st_size and (line := file.readline(LINE_LIMIT + 1)):
            if len(line) > LINE_LIMIT:
                raise self._too_large(f"this line has over {LINE_LIMIT:,} bytes")
            if not line.endswith(b"\n"):
                return
            if self._number == MAX_LINES:
                raise self._too_large(f"it has over {MAX_LINES:,} lines")
            if is_too_dense(line.decode("latin-1")):
                raise self._too_large(TOO_DENSE)
            self._offset += len(line)
            self._number += 1
            if not line.isspace():
                yield self._number, self._parse(line.rstrip())

    def _too_large(self, cause: str) -> InputError:
        return InputError(f"{self._path}:{self._number + 1}: the file is too large: {cause}.")

    def _parse(self, line: bytes) -> Json:
        try:
            return parse_line(line)
        except ValueError as error:
            raise InputError(f"{self._path}:{self._number}: {error}.") from None


def _nonblocking(name: str, flags: int) -> int:
    """Opening a pipe would otherwise wait for a writer that may never come."""
    return os.open(name, flags | os.O_NONBLOCK)


def _after_torn_start(line: str) -> object:
    """The record that follows another writer's half line, if there is one."""
    decoder = json.JSONDecoder()
    for opening in islice(_OPENING.finditer(line, 1), 100) if line.startswith("{") else ():
        with suppress(ValueError, RecursionError):
            record, end = decoder.raw_decode(line, opening.start())
            if end == len(line):
                return record
    return None


def require_version(path: Path, found: object, known: int) -> None:
    """Raise `InputError` if a file's schema version is missing, or newer than `known`."""
    if not isinstance(found, int):
        raise InputError(f"{path}:1: there is no schema_version, so seatrial did not write this.")
    if found > known:
        raise InputError(
            f"{path}:1: schema_version {found} is newer than the {known} that this seatrial "
            "reads. Upgrade seatrial."
        )
