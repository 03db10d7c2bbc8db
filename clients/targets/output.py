"""A command's output: a buffer of bounded size for it, and the removal of terminal escapes."""

import re
from io import BytesIO
from typing import Literal

Stream = Literal["stdout", "stderr"]
STREAMS: tuple[Stream, ...] = ("stdout", "stderr")

CUT_NOTICE = "[seatrial cut output here]"
"""Replaces the middle of an oversized stream."""

_SEQUENCE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # colours and cursor movement
    r"|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # titles, links and clipboard writes
    r"|\x1b[()][0-B]"  # character sets
)


def strip_escapes(text: str) -> str:
    """Remove terminal escape sequences, which real programs print even into a pipe."""
    return _SEQUENCE.sub("", text) if "\x1b" in text or "\x9b" in text else text


class OutputBuffer:
    """Keeps up to `whole` bytes. Of a longer stream, it keeps `end` bytes at each end."""

    def __init__(self, whole: int = 64 * 2**20, end: int = 4 * 2**20) -> None:
        self._head = BytesIO()
        self._tail = bytearray()
        self._whole, self._end = whole, end

    def add(self, chunk: bytes) -> None:
        if self._tail:
            self._tail += chunk
            del self._tail[: -self._end]
            return
        self._head.write(chunk)
        if self._head.tell() > self._whole:
            self._tail += self._head.getvalue()[-self._end :]
            self._head.truncate(self._end)

    def content(self) -> bytes:
        head = self._head.getvalue()
        return head + f"\n{CUT_NOTICE}\n".encode() + self._tail if self._tail else head


def is_cut(value: object) -> bool:
    """Whether this output, or this collection of lines, holds `CUT_NOTICE`."""
    if isinstance(value, bytes):
        return CUT_NOTICE.encode() in value
    if isinstance(value, list | tuple | set):
        return CUT_NOTICE in value
    return isinstance(value, str) and CUT_NOTICE in value
