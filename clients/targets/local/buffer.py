"""Holds a stream of any size in bounded memory."""

from collections import deque
from io import BytesIO

from ..models import CUT_NOTICE

WHOLE_BYTES = 64 * 2**20
END_BYTES = 4 * 2**20


class Capture:
    """Keeps a stream whole up to a limit. Of a longer one it keeps both ends, and says so."""

    def __init__(self, whole: int = WHOLE_BYTES, end: int = END_BYTES) -> None:
        self._head = BytesIO()
        self._tail: deque[bytes] = deque()
        self._tail_size = 0
        self._whole, self._end = whole, end

    def add(self, chunk: bytes) -> None:
        if self._tail:
            self._tail.append(chunk)
            self._tail_size += len(chunk)
            while self._tail_size - len(self._tail[0]) >= self._end:
                self._tail_size -= len(self._tail.popleft())
            return
        self._head.write(chunk)
        if self._head.tell() > self._whole:
            self._tail.append(self._head.getvalue()[-self._end :])
            self._tail_size = self._end
            self._head.truncate(self._end)

    def content(self) -> bytes:
        head = self._head.getvalue()
        return b"".join([head, f"\n{CUT_NOTICE}\n".encode(), *self._tail]) if self._tail else head
