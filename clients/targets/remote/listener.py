"""Our end of `relay_script`. Unlike `ssh -R`, it can listen on an address other than loopback."""

import socket
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Event, Lock, Thread

from ..errors import TransportError
from ..listener import Listener, Serve, serve_in_thread
from .pipe import CHUNK, Pipe, stdout_of
from .relay_script import HEADER

_START_SECONDS = 30


def relay_script_command(address: str, port: int) -> tuple[str, ...]:
    """The command line that runs `relay_script` on the target."""
    source = Path(__file__).with_name("relay_script.py").read_text(encoding="utf-8")
    return ("python3", "-I", "-c", source, address, str(port))


class RemoteListener(Listener):
    """Serves the connections that `relay_script` accepts and sends through `pipe`."""

    def __init__(self, pipe: Pipe, address: str, serve: Serve) -> None:
        self._pipe = pipe
        self._serve = serve
        self._closing = False
        self._sending = Lock()
        self._open: dict[int, socket.socket] = {}
        self._started = Event()
        Thread(target=self._receive, daemon=True).start()
        if not self._started.wait(_START_SECONDS) or self.lost:
            self.close()
            raise TransportError(f"cannot listen on {address}: {self.lost or 'no answer'}")

    def close(self) -> None:
        self._closing = True
        self._pipe.close()

    def _receive(self) -> None:
        errors = bytearray()
        try:
            for number, data in _frames(stdout_of(self._pipe, errors)):
                self._deliver(number, data)
            reason = errors.decode(errors="replace").strip() or "the relay on the target has exited"
        except TransportError as error:
            reason = str(error)
        self.lost = "" if self._closing else reason
        self._started.set()
        for number in list(self._open):
            self._deliver(number, b"")

    def _deliver(self, number: int, data: bytes) -> None:
        if number == 0:
            self.port = int(data)
            self._started.set()
        elif number not in self._open:
            self._open[number], served = socket.socketpair()
            serve_in_thread(self._serve, served)
            Thread(target=self._answer, args=(number, self._open[number]), daemon=True).start()
        else:
            with suppress(OSError):  # its handler may have finished
                if data:
                    self._open[number].sendall(data)
                else:
                    self._open.pop(number).shutdown(socket.SHUT_WR)

    def _answer(self, number: int, connection: socket.socket) -> None:
        with connection, suppress(OSError):
            try:
                while data := connection.recv(CHUNK):
                    self._send(number, data)
            finally:
                self._send(number, b"")

    def _send(self, number: int, data: bytes) -> None:
        with self._sending:
            self._pipe.send(HEADER.pack(number, len(data)) + data)


def _frames(chunks: Iterator[bytes]) -> Iterator[tuple[int, bytes]]:
    buffer = bytearray()
    for chunk in chunks:
        buffer += chunk
        while len(buffer) >= HEADER.size:
            number, length = HEADER.unpack_from(buffer)
            if len(buffer) < (end := HEADER.size + length):
                break
            yield number, bytes(buffer[HEADER.size : end])
            del buffer[:end]
