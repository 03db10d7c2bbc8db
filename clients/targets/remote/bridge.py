"""Lets a library that wants a socket of this machine talk to something on another."""

import socket
import tempfile
from collections.abc import Callable, Generator
from contextlib import closing, contextmanager, suppress

from ..errors import TargetError
from ..listener import SocketListener
from .pipe import Pipe, splice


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
