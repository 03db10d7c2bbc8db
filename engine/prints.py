"""Sends what a step prints to its evidence, so that it too is redacted and inert."""

import io
import sys
from collections.abc import Generator
from contextlib import contextmanager
from threading import current_thread, local, main_thread
from typing import TextIO

from ..clients.targets.messages import Stream
from .evidence import Evidence, OutputLog

_this_thread = local()


class _Diverted(io.TextIOBase):
    def __init__(self, original: TextIO, stream: Stream) -> None:
        self._original = original
        self._stream: Stream = stream

    def write(self, text: str) -> int:
        if log := getattr(_this_thread, "log", None):
            log.add(self._stream, text.encode(errors="replace"))
        elif current_thread() is main_thread():
            self._original.write(text)
        # What a step's own threads print belongs to no evidence, and is dropped.
        return len(text)

    def flush(self) -> None:
        if current_thread() is main_thread():
            self._original.flush()


@contextmanager
def diverting_prints() -> Generator[None]:
    before = sys.stdout, sys.stderr
    sys.stdout, sys.stderr = _Diverted(before[0], "stdout"), _Diverted(before[1], "stderr")
    try:
        yield
    finally:
        sys.stdout, sys.stderr = before


@contextmanager
def printing_to(evidence: Evidence) -> Generator[None]:
    _this_thread.log = log = OutputLog(evidence)
    try:
        yield
    finally:
        log.close()
