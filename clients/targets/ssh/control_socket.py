"""Requests to a running `ssh` over its control socket, as OpenSSH's PROTOCOL.mux defines them.

A second `ssh` for each request would take longer than most commands do.
"""

import socket
import struct
from collections.abc import Sequence

_HELLO, _VERSION = 0x00000001, 4
_NEW_SESSION, _NEW_STDIO_FORWARD = 0x10000002, 0x10000008
_OPEN_FORWARD, _REMOTE_FORWARD, _UNIX_SOCKET = 0x10000006, 2, 0xFFFFFFFE
_SESSION_OPENED, _REMOTE_PORT = 0x80000006, 0x80000007
_NO_ESCAPE_CHARACTER = 0xFFFFFFFF


class MuxClient:
    """One connection to the socket, for one request. Raises `OSError` if ssh has ended.

    A channel lasts until this is closed.
    """

    def __init__(self, path: str, timeout: float) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            self._socket.connect(path)
            self._socket.settimeout(timeout)
            self._send(_HELLO, _VERSION)
            self._receive()
        except BaseException:
            self.close()
            raise

    def run(self, command: str, streams: Sequence[socket.socket]) -> bool:
        """Start a command with that stdin, stdout and stderr. False if the server refuses."""
        terminal = x11 = agent = subsystem = 0
        flags = (terminal, x11, agent, subsystem, _NO_ESCAPE_CHARACTER)
        self._send(_NEW_SESSION, 0, "", *flags, "", command)
        return self._attach(streams)

    def connect(self, host: str, port: int, streams: Sequence[socket.socket]) -> bool:
        """Join an input and an output to a port. False if the server refuses."""
        self._send(_NEW_STDIO_FORWARD, 0, "", host, port)
        return self._attach(streams)

    def listen(self, path: str) -> int | None:
        """Forward a new loopback port there to a socket here. None if the server refuses."""
        self._send(_OPEN_FORWARD, 0, _REMOTE_FORWARD, "127.0.0.1", 0, path, _UNIX_SOCKET)
        answer = self._receive()
        return int.from_bytes(answer[8:]) if int.from_bytes(answer[:4]) == _REMOTE_PORT else None

    def close(self) -> None:
        self._socket.close()

    def _attach(self, streams: Sequence[socket.socket]) -> bool:
        for stream in streams:
            socket.send_fds(self._socket, [b"\0"], [stream.fileno()])
        return int.from_bytes(self._receive()[:4]) == _SESSION_OPENED

    def _send(self, *fields: str | int) -> None:
        self._socket.sendall(_with_length(b"".join(map(_encode, fields))))

    def _receive(self) -> bytes:
        return self._read(int.from_bytes(self._read(4)))

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (chunk := self._socket.recv(size - len(data))):
                raise ConnectionResetError
            data += chunk
        return data


def _encode(field: str | int) -> bytes:
    return struct.pack("!I", field) if isinstance(field, int) else _with_length(field.encode())


def _with_length(data: bytes) -> bytes:
    return struct.pack("!I", len(data)) + data
