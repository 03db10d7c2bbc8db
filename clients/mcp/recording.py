"""Stands between an MCP server and its client, to record them and to keep other calls away."""

import json
import secrets
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ..targets import Target
from ..wire.events import documents_in
from ..wire.forwarder import http_client
from ..wire.recorder import Recorder, Request, Response
from .relay import reply_in_place_of_server
from .traffic import Entry, Traffic

if TYPE_CHECKING:
    import httpx

_OWN_HEADERS = ("host", "connection", "content-length", "transfer-encoding", "accept-encoding")


@dataclass(frozen=True, kw_only=True)
class Server:
    """The server under test: a shell's `command` that is run in `folder`, or a `url`."""

    command: str = ""
    folder: str = ""
    env: Mapping[str, str] = field(default_factory=dict[str, str], repr=False)
    url: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict[str, str], repr=False)


@dataclass(frozen=True)
class Rules:
    """Only calls of `tool` reach the server. With `error`, those get that text as an error too."""

    tool: str = ""
    error: str = ""


class Recording(ABC):
    """One client's visit to the server. Give the client `command` or `url`, then call `finish`."""

    command: tuple[str, ...] = ()
    url: str = ""

    @abstractmethod
    def finish(self) -> Traffic:
        """Return what was said."""


class StdioRecording(Recording):
    """Has the client start `relay.py`, which starts the server.

    The server gets the user's own home back, where its packages and caches are, and none of the
    variables in `unset`. With a `port`, the relay talks to that and not to its own stdin.
    """

    def __init__(
        self,
        target: Target,
        python: str,
        folder: str,
        server: Server,
        rules: Rules,
        *,
        unset: Collection[str] = (),
        port: int = 0,
        token: str = "",
    ) -> None:
        self._target, stem = target, f"{folder}/mcp/{secrets.token_hex(4)}"
        self._log, usual = f"{stem}.log", target.environment
        options = {
            "command": server.command,
            "folder": server.folder,
            "log": self._log,
            "tool": rules.tool,
            "error": rules.error,
            "port": port,
            "token": token,
            "unset": [name for name in unset if name not in server.env],
            "set": {n: usual[n] for n in unset if n in usual and n not in server.env},
        }
        relay = f"{folder}/mcp/relay.py"
        target.write_file(relay, Path(__file__).with_name("relay.py").read_bytes())
        target.write_file(f"{stem}.json", json.dumps(options).encode())
        self.command = (python, "-I", "-S", relay, f"{stem}.json")

    def finish(self) -> Traffic:
        # A relay that is killed may leave half a line.
        lines = (self._target.read_text(self._log) or "").split("\n")[:-1]
        entries: list[Entry] = []
        for line in lines:
            with suppress(ValueError):
                entries.append(Entry(*json.loads(line)))
        return Traffic(entries)


class HttpRecording(Recording):
    """A reverse proxy for Streamable HTTP, on a port of the target."""

    def __init__(self, target: Target, server: Server, rules: Rules) -> None:
        self._server, self._rules = server, rules
        self._entries: list[Entry] = []
        self._open: list[httpx.Response] = []
        recorder = Recorder(self._relay)
        self.listener = target.listen("127.0.0.1", recorder.serve)
        self.url = f"http://127.0.0.1:{self.listener.port}/{recorder.token}/mcp"

    def finish(self) -> Traffic:
        traffic = Traffic(list(self._entries))
        for answer in self._open:  # a stream of notifications has no end of its own
            with suppress(OSError):
                answer.extensions["network_stream"].get_extra_info("socket").shutdown(
                    socket.SHUT_RDWR
                )
        return traffic

    def _relay(self, request: Request) -> Response:
        import httpx

        if request.route[1] != "/mcp":
            return Response.of(404, {})
        if request.body:
            self._entries.append(Entry(0, time.time(), "client", json.dumps(request.json)))
        if reply := reply_in_place_of_server(request.body, self._rules.tool, self._rules.error):
            self._record_replies(reply)
            return Response(200, [reply])
        client = http_client(self._server.url, None)
        try:
            answer = self._send(client, request)
        except httpx.HTTPError as error:
            client.close()
            self._log(f"no answer came: {type(error).__name__}")
            return Response.of(502, {})
        if request.method == "POST" and not answer.is_success:
            self._log(f"{request.json.get('method')} got HTTP {answer.status_code}")
        self._open.append(answer)
        kind = answer.headers.get("content-type", "text/plain")
        headers = {name: value for name, value in answer.headers.items() if name.startswith("mcp-")}
        return Response(answer.status_code, self._chunks(client, answer), kind, headers=headers)

    def _send(self, client: "httpx.Client", request: Request) -> "httpx.Response":
        headers = {k: v for k, v in request.headers.items() if k not in _OWN_HEADERS}
        url = self._server.url
        outgoing = client.build_request(request.method, url, headers=headers, content=request.body)
        answer = client.send(outgoing, stream=True)
        # Many servers redirect /mcp to /mcp/. The headers must go to no other address.
        if (moved := answer.next_request) and urlsplit(str(moved.url))[:2] == urlsplit(url)[:2]:
            answer.close()
            return client.send(moved, stream=True)
        return answer

    def _chunks(self, client: "httpx.Client", answer: "httpx.Response") -> Iterator[bytes]:
        import httpx

        if "event-stream" not in answer.headers.get("content-type", ""):
            with suppress(httpx.HTTPError):
                self._record_replies(body := answer.read())
                yield body
        else:
            pending = b""
            with suppress(httpx.HTTPError):
                for chunk in answer.iter_bytes():
                    pending = (pending + chunk).replace(b"\r\n", b"\n")
                    events, _, pending = pending.rpartition(b"\n\n")
                    self._record_replies(events)
                    yield chunk
        answer.close()
        client.close()

    def _record_replies(self, data: bytes) -> None:
        for message in documents_in(data.decode(errors="replace")):
            if "jsonrpc" in message:
                self._entries.append(Entry(0, time.time(), "server", json.dumps(message)))

    def _log(self, text: str) -> None:
        self._entries.append(Entry(0, time.time(), "stderr", f"{text}\n"))
