"""The lock that keeps other runs off a remote target. A shell there holds it."""

from collections.abc import Iterator
from contextlib import suppress
from threading import Event, Thread

from ..errors import TransportError
from .pipe import Pipe, stdout_of


class RemoteLock:
    """One attempt to take the lock, through a pipe to `scripts.LOCK`."""

    def __init__(self, pipe: Pipe, target: str) -> None:
        self.dropped = Event()
        """Set when the shell has ended or can no longer be reached."""
        self.close = pipe.close
        chunks, answer = stdout_of(pipe), b""
        try:
            for chunk in chunks:
                if (answer := answer + chunk).endswith(b"\n"):
                    break
            word, _, other = answer.decode(errors="replace").strip().partition(" ")
            if word not in ("ours", "busy"):
                raise TransportError(f"{target} did not say whether another run holds it")
        except BaseException:
            pipe.close()
            raise
        self.other = other if word == "busy" else None
        """The other holder, if the lock was not free."""
        Thread(target=self._watch, args=(chunks,), daemon=True).start()

    def _watch(self, chunks: Iterator[bytes]) -> None:
        with suppress(TransportError):
            list(chunks)
        self.dropped.set()
