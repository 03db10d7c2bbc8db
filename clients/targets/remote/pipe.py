"""The two-way stream to a program or a port on another machine."""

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
    @abstractmethod
    def send(self, data: bytes) -> None:
        """Waits for room. Raises OSError if the other end takes no more."""

    @abstractmethod
    def end_input(self) -> None: ...

    @abstractmethod
    def outputs(self) -> list[Output]:
        """Each needs a thread of its own, and raises TransportError if the link is lost.

        Stdout is in the first.
        """

    @abstractmethod
    def close(self) -> None:
        """Also wakes whatever waits in the other methods."""


def stdout_of(pipe: Pipe, errors: bytearray | None = None) -> Iterator[bytes]:
    """What the pipe prints. Stderr is drained meanwhile, and its start is kept in `errors`."""
    kept = bytearray() if errors is None else errors

    def sort(output: Output) -> Iterator[bytes]:
        for stream, chunk in output:
            if stream == "stdout":
                yield chunk
            elif len(kept) < CHUNK:
                kept.extend(chunk)

    def drain(output: Output) -> None:
        with suppress(TransportError):  # the first output reports it
            list(sort(output))

    first, *others = pipe.outputs()
    draining = [Thread(target=drain, args=(output,), daemon=True) for output in others]
    for thread in draining:
        thread.start()
    yield from sort(first)
    for thread in draining:
        thread.join(1)


def splice(connection: socket.socket, pipe: Pipe) -> None:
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
    """The path of a private Unix socket. Each connection to it is joined to a new pipe.

    If the way there fails, that error is raised in place of whatever the library made of it.
    """
    failures: list[TargetError] = []

    def serve(connection: socket.socket) -> None:
        try:
            splice(connection, dial())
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
