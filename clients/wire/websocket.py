"""The server's side of a WebSocket: as much of RFC 6455 as a short exchange of texts needs."""

import base64
import hashlib
from collections.abc import Callable
from itertools import cycle

LARGEST_MESSAGE = 2**20

_HANDSHAKE_SUFFIX = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
_TEXT, _CLOSE, _PING, _PONG = 0x1, 0x8, 0x9, 0xA
_FINAL = _MASKED = 0x80
_LONGER_LENGTHS = {126: 2, 127: 8}


def accept_key(key: str) -> str:
    digest = hashlib.sha1((key + _HANDSHAKE_SUFFIX).encode(), usedforsecurity=False).digest()
    return base64.b64encode(digest).decode()


class WebSocket:
    def __init__(
        self, read: Callable[[int], bytes], write: Callable[[bytes], object], heard: list[str]
    ) -> None:
        """Each message is added to `heard` before anything can answer it."""
        self._read, self._write, self._heard = read, write, heard

    def send(self, text: str) -> None:
        self._send(_TEXT, text.encode())

    def close(self, code: int) -> None:
        self._send(_CLOSE, code.to_bytes(2))

    def receive(self) -> str | None:
        """None once the other side has closed, hung up or sent too much."""
        message = b""
        while frame := self._frame(LARGEST_MESSAGE - len(message)):
            first, payload = frame
            opcode = first & 0x0F
            if opcode == _CLOSE:
                self._send(_CLOSE, payload[:2])
                break
            if opcode == _PING:
                self._send(_PONG, payload)
            elif opcode != _PONG:
                message += payload
                if first & _FINAL:
                    self._heard.append(text := message.decode(errors="replace"))
                    return text
        return None

    def _frame(self, room: int) -> tuple[int, bytes] | None:
        if len(head := self._read(2)) < 2:
            return None
        size = head[1] & 0x7F
        if size in _LONGER_LENGTHS:
            size = int.from_bytes(self._read(_LONGER_LENGTHS[size]))
        mask = self._read(4) if head[1] & _MASKED else bytes(4)
        if size > room or len(payload := self._read(size)) < size:
            return None
        return head[0], bytes(byte ^ key for byte, key in zip(payload, cycle(mask)))

    def _send(self, opcode: int, payload: bytes) -> None:
        size = len(payload)
        if size < 126:
            length = bytes([size])
        else:
            length = b"\x7e" + size.to_bytes(2) if size < 2**16 else b"\x7f" + size.to_bytes(8)
        self._write(bytes([_FINAL | opcode]) + length + payload)
