"""Values that are worked out once in a run, whichever of its processes asks first."""

import fcntl
import io
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO, TypeVar, cast

T = TypeVar("T")


class Known:
    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._values: dict[str, object] = {}

    def share(self) -> None:
        """With the processes that are forked from now on."""
        self._file = TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        fcntl.fcntl(self._file, fcntl.F_SETFL, os.O_APPEND)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def get(self, key: str, work: Callable[[], T]) -> T:
        if key not in self._read():
            value = work()
            if self._file:
                self._file.write(pickle.dumps((key, value)))
            self._read().setdefault(key, value)  # of two that raced, the first to write stands
        return cast(T, self._values[key])

    def _read(self) -> dict[str, object]:
        if self._file:
            descriptor = self._file.fileno()
            records = io.BytesIO(os.pread(descriptor, os.fstat(descriptor).st_size, 0))
            with suppress(EOFError):
                while True:
                    self._values.setdefault(*pickle.load(records))
        return self._values
