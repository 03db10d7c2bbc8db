"""An HTTP server for connections that a target hands it. It keeps every request, in memory."""

import json
import secrets
import socket
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from http.server import BaseHTTPRequestHandler
from typing import Any, cast

from .websocket import WebSocket, accept_key

LARGEST_BODY = 16 * 2**20
_IDLE_SECONDS = 120


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    """Without the recorder's token."""
    headers: Mapping[str, str] = field(repr=False)
    """By lower-case name."""
    body: bytes = field(repr=False)

    @property
    def bearer(self) -> str | None:
        scheme, _, token = self.headers.get("authorization", "").partition(" ")
        return token.strip() if scheme.casefold() == "bearer" else None

    @property
    def wants_websocket(self) -> bool:
        upgrade = self.headers.get("upgrade", "").casefold()
        return upgrade == "websocket" and "sec-websocket-key" in self.headers

    @cached_property
    def json(self) -> dict[str, Any]:
        """Empty if the body is no JSON object."""
        try:
            value = json.loads(self.body)
        except (ValueError, RecursionError):
            return {}
        return cast(dict[str, Any], value) if isinstance(value, dict) else {}


@dataclass(frozen=True)
class Response:
    status: int
    chunks: Iterable[bytes]
    content_type: str = "application/json"
    conversation: Callable[[WebSocket], None] | None = None
    headers: Mapping[str, str] = field(default_factory=dict[str, str])

    @classmethod
    def of(cls, status: int, document: object) -> "Response":
        return cls(status, [json.dumps(document).encode()])

    @classmethod
    def upgrading(cls, conversation: Callable[[WebSocket], None]) -> "Response":
        """For a request that `wants_websocket`."""
        return cls(101, [], conversation=conversation)


@dataclass(frozen=True)
class Exchange:
    request: Request
    status: int
    messages: list[str] = field(default_factory=list[str], repr=False)
    """What the client has said so far, if the request opened a WebSocket."""


class Recorder:
    def __init__(self, answer: Callable[[Request], Response], token: str | None = None) -> None:
        self.token = token or secrets.token_hex(16)
        """Only paths that start with it are served, which keeps out others on that network."""
        self.exchanges: list[Exchange] = []
        self._answer = answer

    def serve(self, connection: socket.socket) -> None:
        _Handler(connection, ("", 0), cast(Any, self))

    def respond(self, request: Request, messages: list[str] | None = None) -> Response:
        response = self._answer(request)
        # Before the answer is sent, so that whoever has the answer finds the record.
        self.exchanges.append(
            Exchange(request, response.status, [] if messages is None else messages)
        )
        return response


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    timeout = _IDLE_SECONDS

    def do_GET(self) -> None:
        recorder = cast(Recorder, self.server)
        own, slash, rest = self.path[1:].partition("/")
        if not secrets.compare_digest(own.encode(), recorder.token.encode()):
            return self.send_error(404)
        try:
            body = self._body()
        except ValueError as error:
            return self.send_error(400, explain=str(error))
        headers = {name.lower(): value for name, value in self.headers.items()}
        heard: list[str] = []
        response = recorder.respond(Request(self.command, slash + rest, headers, body), heard)
        if response.conversation is None:
            return self._send(response)
        self._upgrade(headers["sec-websocket-key"])
        response.conversation(WebSocket(self.rfile.read, self.wfile.write, heard))

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def _body(self) -> bytes:
        if self.headers.get("Transfer-Encoding", "").casefold() != "chunked":
            return self._read(int(self.headers.get("Content-Length", 0)), LARGEST_BODY)
        body = bytearray()
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            body += self._read(size, LARGEST_BODY - len(body))
            self.rfile.readline(2)
        self.rfile.readline(2)
        return bytes(body)

    def _read(self, size: int, room: int) -> bytes:
        if not 0 <= size <= room:
            raise ValueError("a body can have up to 16 MiB")
        return self.rfile.read(size)

    def _upgrade(self, key: str) -> None:
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        self.send_header("Sec-WebSocket-Accept", accept_key(key))
        self.end_headers()
        self.close_connection = True

    def _send(self, response: Response) -> None:
        self.send_response(response.status)
        self.send_header("Content-Type", response.content_type)
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.send_header("Transfer-Encoding", "chunked")
        self.send_header("Connection", "close")
        self.end_headers()
        for chunk in filter(None, response.chunks):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, format: str, *args: object) -> None:
        """Keep quiet: stderr belongs to the run."""
