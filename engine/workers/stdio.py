"""Sends what a step prints to its evidence, where it is redacted and escaped."""

import io
import logging
import os
import sys
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from threading import local
from typing import Protocol, TextIO, cast

from ...clients.targets.output import Stream

_this_thread = local()


class Log(Protocol):
    """Where a step's prints go."""

    def add(self, stream: Stream, chunk: bytes) -> None: ...

    def close(self) -> None: ...


class _Diverted(io.TextIOBase):
    def __init__(self, stream: Stream) -> None:
        self._stream: Stream = stream

    def write(self, text: str) -> int:
        # What any other thread prints belongs to no evidence, and is dropped.
        if log := getattr(_this_thread, "log", None):
            log.add(self._stream, _this_thread.hide(text).encode(errors="replace"))
        return len(text)


@contextmanager
def diverting_prints() -> Generator[None]:
    """Keep stdout and stderr off the screen. Only copies that were made earlier still reach it."""
    stdout, stderr = cast(TextIO, _Diverted("stdout")), cast(TextIO, _Diverted("stderr"))
    originals = [stream for stream in (sys.stdout, sys.stderr) if stream]
    with ExitStack() as stack, open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        for descriptor in (1, 2):  # for libraries and child processes, which write to these
            saved = os.dup(descriptor)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, descriptor)
            os.dup2(nowhere.fileno(), descriptor)
        for stream in originals:
            stack.callback(stream.flush)
        for handler in logging.root.handlers:
            if getattr(handler, "stream", None) in originals:
                to_screen = cast("logging.StreamHandler[TextIO]", handler)
                stack.callback(to_screen.setStream, to_screen.stream)
                to_screen.setStream(stderr)
        stack.enter_context(redirect_stdout(stdout))
        stack.enter_context(redirect_stderr(stderr))
        yield


@contextmanager
def printing_to(log: Log, hide: Callable[[str], str]) -> Generator[None]:
    """Send what this thread prints to the log, after passing it through `hide`."""
    _this_thread.hide = hide
    _this_thread.log = log
    try:
        yield
    finally:
        log.close()
