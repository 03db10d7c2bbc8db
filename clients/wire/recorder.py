"""An HTTP server for the connections that a target hands it. It records every request."""

import json
import secrets
import socket
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from http.server import BaseHTTPRequestHandler
from typing import Any, cast

Json = dict[str, Any]

LARGEST_BODY = 16 * 2**20


def parse_object(text: str | bytes) -> Json | None:
    """Parse a JSON object. Any other text gives None."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return cast(Json, value) if isinstance(value, dict) else None


@dataclass(frozen=True)
class Request:
    """An HTTP request. Its path lacks the recorder's token, and header names are in lower case."""

    method: str
    path: str
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)

    @property
    def route(self) -> tuple[str, str]:
        """The method, and the path without its query."""
        return self.method, self.path.partition("?")[0]

    @property
    def bearer(self) -> str | None:
        """The bearer token, if there is one."""
        scheme, _, token = self.headers.get("authorization", "").partition(" ")
        return token.strip() if scheme.casefold() == "bearer" else None

    @cached_property
    def json(self) -> Json:
        """The body, or an empty dict if it is not a JSON object."""
        return parse_object(self.body) or {}


@dataclass(frozen=True)
class Response:
    """An HTTP response, whose body is sent chunk by chunk."""

    status: int
    chunks: Iterable[bytes]
    content_type: str = "application/json"
    on_message: Callable[[str], str | int | None] | None = None
    """Opens a WebSocket, with the body as its greeting. Returns a reply, a close code or None."""
    headers: Mapping[str, str] = field(default_factory=dict[str, str])

    @classmethod
    def of(cls, status: int, document: object) -> "Response":
        """Make a JSON response."""
        return cls(status, [json.dumps(document).encode()])


@dataclass(frozen=True)
class Exchange:
    """A recorded request, the status that it got, and the client's WebSocket messages."""

    request: Request
    status: int
    messages: list[str] = field(default_factory=list[str], repr=False)


class Recorder:
    """Answers requests with `answer`. Give `serve` to `target.listen`, then read `exchanges`.

    Only paths that start with `/TOKEN` are served, which keeps out others on that network.
    """

    def __init__(self, answer: Callable[[Request], Response], token: str | None = None) -> None:
        self.answer = answer
        self.token = token or secrets.token_hex(16)
        self.exchanges: list[Exchange] = []

    def serve(self, connection: socket.socket) -> None:
        """Handle one connection."""
        _Handler(connection, ("", 0), cast(Any, self))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    timeout = 120

    def do_GET(self) -> None:
        recorder = cast(Recorder, self.server)
        token, slash, rest = self.path[1:].partition("/")
        if not secrets.compare_digest(token.encode(), recorder.token.encode()):
            return self.send_error(404)
        try:
            body = self._read_body()
        except ValueError as error:
            return self.send_error(400, explain=str(error))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, slash + rest, headers, body)
        response = recorder.answer(request)
        # Always record before answering, so that whoever has the answer finds the record.
        recorder.exchanges.append(exchange := Exchange(request, response.status))
        if not response.on_message:
            return self._send(response)
        from .websocket import serve_websocket  # few runs need wsproto

        greeting = b"".join(response.chunks).decode()
        serve_websocket(self, greeting, response.on_message, exchange.messages)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def _read_body(self) -> bytes:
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
