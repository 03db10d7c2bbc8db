"""Streams to another machine, and a bridge from a local socket to one."""

import socket
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from threading import Thread

from ..errors import TargetError, TransportError
from ..listener import SocketListener
from ..output import Stream

CHUNK = 2**16

Output = Iterator[tuple[Stream, bytes]]


class Pipe(ABC):
    """A two-way stream to a program or a port on another machine."""

    @abstractmethod
    def send(self, data: bytes) -> None:
        """Block until all is sent. Raises `OSError` if the other end has closed."""

    @abstractmethod
    def end_input(self) -> None: ...

    @abstractmethod
    def outputs(self) -> list[Output]:
        """Stdout is in the first. Each needs a thread, and raises `TransportError` on a loss."""

    @abstractmethod
    def close(self) -> None:
        """Close the pipe, and wake any thread that is blocked on it."""


def stdout_of(pipe: Pipe, errors: bytearray | None = None) -> Iterator[bytes]:
    """Yield the pipe's stdout. Stderr is drained too, and its start is kept in `errors`."""
    kept = bytearray() if errors is None else errors

    def split(output: Output) -> Iterator[bytes]:
        for stream, chunk in output:
            if stream == "stdout":
                yield chunk
            elif len(kept) < CHUNK:
                kept.extend(chunk)

    def drain(output: Output) -> None:
        with suppress(TransportError):  # the first output reports it
            list(split(output))

    first, *others = pipe.outputs()
    draining = [Thread(target=drain, args=(output,), daemon=True) for output in others]
    for thread in draining:
        thread.start()
    yield from split(first)
    for thread in draining:
        thread.join(1)


def _splice(connection: socket.socket, pipe: Pipe) -> None:
    """Pass bytes both ways until either side ends."""

    def upstream() -> None:
        with suppress(OSError):
            while data := connection.recv(CHUNK):
                pipe.send(data)
        pipe.close()

    Thread(target=upstream, daemon=True).start()
    try:
        for chunk in stdout_of(pipe):
            connection.sendall(chunk)
    finally:
        pipe.close()


@contextmanager
def bridge(dial: Callable[[], Pipe]) -> Generator[str]:
    """Yield the path of a private Unix socket that joins each connection to a new pipe.

    It is for libraries that need a local socket. If a pipe fails, its error replaces theirs.
    """
    failures: list[TargetError] = []

    def serve(connection: socket.socket) -> None:
        try:
            _splice(connection, dial())
        except TargetError as error:
            failures.append(error)
        finally:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    # Not in TMPDIR, whose path may be too long for a socket.
    with tempfile.TemporaryDirectory(prefix="seatrial-", dir="/tmp") as folder:
        path = f"{folder}/socket"
        server = socket.create_server(path, family=socket.AF_UNIX)
        with closing(SocketListener(server, serve)):
            try:
                yield path
            except Exception:
                if not failures:
                    raise
            if failures:
                raise failures[0]
