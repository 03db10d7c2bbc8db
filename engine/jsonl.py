"""Files of JSON lines that are only ever appended to, by a process that may be killed."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import cast

from .errors import InputError
from .vocabulary import Json

_encode = json.JSONEncoder(separators=(",", ":"), default=str, check_circular=False).encode
_OPENING = re.compile(r'\{"(?:type|site)":')
"""How a record of a journal or of a ledger begins."""


def open_for_append(path: Path, mode: int = 0o644) -> int:
    return os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, mode)


def drop_torn_line(descriptor: int) -> None:
    """Cut off a half-written last line, which would spoil the next one."""
    content = os.pread(descriptor, os.fstat(descriptor).st_size, 0)
    os.ftruncate(descriptor, content.rfind(b"\n") + 1)


def append_line(descriptor: int, record: Json) -> None:
    write_all(descriptor, f"{_encode(record)}\n".encode())


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


class LineReader:
    """Reads on from where it stopped. A last line with no newline is not whole, and waits."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offset = 0
        self._number = 0

    def new_records(self) -> Iterator[tuple[int, Json]]:
        """Each record that was not read before, with its line number."""
        try:
            with self._path.open("rb") as file:
                file.seek(self._offset)
                *lines, _ = file.read().split(b"\n")
        except OSError as error:
            raise InputError(f"{self._path}: cannot be read: {error.strerror}.") from None
        for line in lines:
            self._offset += len(line) + 1
            self._number += 1
            if line.strip():
                yield self._number, self._parse(line)

    def _parse(self, line: bytes) -> Json:
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = _after_torn_start(line.decode(errors="replace")) if self._number > 1 else None
        if not isinstance(record, dict):
            raise InputError(f"{self._path}:{self._number}: this line is not a JSON object.")
        return cast(Json, record)


def _after_torn_start(line: str) -> object:
    """The record that one writer added behind another's half line, if that is what this is."""
    decoder = json.JSONDecoder()
    for opening in islice(_OPENING.finditer(line, 1), 100) if line.startswith("{") else ():
        with suppress(ValueError, RecursionError):
            record, end = decoder.raw_decode(line, opening.start())
            if end == len(line):
                return record
    return None


def require_version(path: Path, found: object, known: int) -> None:
    if not isinstance(found, int):
        raise InputError(f"{path}:1: there is no schema_version, so seatrial did not write this.")
    if found > known:
        raise InputError(
            f"{path}:1: schema_version {found} is newer than the {known} that this seatrial "
            "reads. Upgrade seatrial."
        )
