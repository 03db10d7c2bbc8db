"""A port on the target whose connections are served by seatrial's own process."""

import socket
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from threading import Thread

Serve = Callable[[socket.socket], object]
"""Handles one connection, in a thread of its own. The socket is closed afterwards."""


class Listener(ABC):
    """Accepts connections on `port` until it is closed."""

    port: int
    lost: str = ""
    """Why it stopped listening, if that was unexpected."""

    @abstractmethod
    def close(self) -> None: ...


class SocketListener(Listener):
    """Accepts on a socket of this machine."""

    def __init__(self, server: socket.socket, serve: Serve) -> None:
        self._server = server
        self._serve = serve
        self._address = server.getsockname()
        self.port = 0 if server.family == socket.AF_UNIX else self._address[1]
        self._closing = False
        self._accepting = Thread(target=self._accept, daemon=True)
        self._accepting.start()

    def close(self) -> None:
        self._closing = True
        # On macOS nothing but a connection ends a waiting accept().
        with suppress(OSError), socket.socket(self._server.family) as waker:
            waker.settimeout(1)
            waker.connect(self._address)
            self._accepting.join(1)
        self._server.close()

    def _accept(self) -> None:
        while True:
            try:
                connection, _ = self._server.accept()
            except ConnectionAbortedError:
                continue
            except OSError as error:
                self.lost = "" if self._closing else str(error)
                return
            if self._closing:
                connection.close()
                return
            serve_in_thread(self._serve, connection)


def serve_in_thread(serve: Serve, connection: socket.socket) -> None:
    """Hand the connection to `serve` in a new thread, and close it afterwards."""

    def work() -> None:
        with connection, suppress(OSError):  # the other side may hang up at any moment
            serve(connection)

    Thread(target=work, daemon=True).start()
