"""Holds a stream of any size in bounded memory."""

from collections import deque

from .messages import CUT_NOTICE

HEAD_BYTES = 60 * 2**20
TAIL_BYTES = 4 * 2**20


class Capture:
    """Keeps the head and the tail, and says so where it dropped the middle."""

    def __init__(self, head: int = HEAD_BYTES, tail: int = TAIL_BYTES) -> None:
        self._head = bytearray()
        self._head_limit = head
        self._tail: deque[bytes] = deque()
        self._tail_size = 0
        self._tail_limit = tail
        self._cut = False

    def add(self, chunk: bytes) -> None:
        if len(self._head) < self._head_limit:
            self._head += chunk
            return
        self._tail.append(chunk)
        self._tail_size += len(chunk)
        while self._tail_size - len(self._tail[0]) >= self._tail_limit:
            self._tail_size -= len(self._tail.popleft())
            self._cut = True

    def content(self) -> bytes:
        notice = f"\n{CUT_NOTICE}\n".encode() if self._cut else b""
        return b"".join([self._head, notice, *self._tail])
