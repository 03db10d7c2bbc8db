"""Standard streams that work in whatever mode the caller left them."""

import io
import os
import select
import signal
from typing import Any, BinaryIO, TextIO


class _Blocking(io.RawIOBase):
    """Waits on a non-blocking descriptor, whose flag is shared with the caller and must stay."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._is_terminal = os.isatty(descriptor)

    def fileno(self) -> int:
        return self._descriptor

    def isatty(self) -> bool:
        return self._is_terminal

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            try:
                return os.readv(self._descriptor, [buffer])
            except BlockingIOError:
                select.select([self._descriptor], [], [])

    def write(self, data: Any) -> int:
        if not self._is_terminal:
            return self._write(data)
        # With `stty tostop`, a background job that writes is stopped unless it blocks SIGTTOU.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])
        try:
            return self._write(data)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def _write(self, data: Any) -> int:
        while True:
            try:
                return os.write(self._descriptor, data)
            except BlockingIOError:
                select.select([], [self._descriptor], [])


def open_output(descriptor: int) -> TextIO:
    """Open a stream that writes UTF-8 in any locale and waits for a slow reader."""
    buffered = io.BufferedWriter(_Blocking(descriptor))
    return io.TextIOWrapper(buffered, encoding="utf-8", errors="replace", line_buffering=True)


def open_input(descriptor: int) -> BinaryIO:
    """Open a stream that waits for input even if the descriptor is non-blocking."""
    return io.BufferedReader(_Blocking(descriptor))


def in_background(descriptor: int) -> bool:
    """Whether reading this terminal, or changing its modes, would stop the process."""
    try:
        return os.tcgetpgrp(descriptor) != os.getpgrp()
    except OSError:  # job control applies only to the controlling terminal
        return False


def has_escapes() -> bool:
    """Whether `TERM` names a terminal that has colours and can move its cursor."""
    return os.environ.get("TERM", "") not in ("", "dumb", "unknown")
