"""Asks a server for its tools, and calls one, with the official `mcp` SDK and no host."""

import secrets
import socket
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from threading import Event
from typing import Any, cast

import anyio
import anyio.abc
import httpx2
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from ..targets import LocalTarget, Target
from ..targets.models import READ_LIMIT
from ..wire.recorder import Json
from .recording import HttpRecording, Rules, Server, StdioRecording
from .traffic import Traffic

_MOST_PAGES = 100
_SPARE_SECONDS = 60


@dataclass
class _Visit:
    """One session. `problem` says why it got no further than its `stage`."""

    tool: str
    arguments: Json
    seconds: float
    stage: str = "the handshake"
    problem: str = "The SDK was not connected to the server."

    async def make(self, transport: Any) -> None:
        is_done = False
        try:
            with anyio.fail_after(self.seconds) as limit:
                async with Client(transport) as client:
                    await self._ask(client, limit)
                    is_done, self.problem = True, ""
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = cast(ExceptionGroup[Exception], error).exceptions[0]
            said = f"no answer in {self.seconds:g} s" if isinstance(error, TimeoutError) else error
            if not is_done:
                self.problem = f"The SDK failed in {self.stage}: {str(said) or repr(said)}"

    async def _ask(self, client: Client, limit: anyio.CancelScope) -> None:
        self.stage, cursor, names = "tools/list", None, list[str]()
        for _ in range(_MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            names += [tool.name for tool in page.tools]
            if not (cursor := page.next_cursor):
                break
        if self.tool in names:
            self.stage, limit.deadline = "tools/call", anyio.current_time() + self.seconds
            await client.call_tool(self.tool, self.arguments)


def ask_server(
    target: Target,
    python: str,
    folder: str,
    server: Server,
    seconds: float,
    call: tuple[str, Json] | None = None,
) -> tuple[Traffic, str]:
    """List the server's tools and make the call. Returns the traffic, and the SDK's complaint."""
    tool, arguments = call or ("", {})
    visit = _Visit(tool, arguments, seconds)
    if server.url:
        recording = HttpRecording(LocalTarget(), server, Rules(tool))
        with closing(recording.listener):
            anyio.run(_visit_over_http, visit, recording.url, dict(server.headers))
        return recording.finish(), visit.problem
    # The server runs on the target, so the relay carries its stdin and stdout to this process.
    token, has_ended = secrets.token_hex(16), Event()

    def serve(link: socket.socket) -> None:
        if link.recv(len(token), socket.MSG_WAITALL) == token.encode():
            anyio.run(visit.make, _lines_over(link.dup()))
            has_ended.set()

    port = target.listen("127.0.0.1", serve).port
    relay = StdioRecording(target, python, folder, server, Rules(tool), port=port, token=token)
    result = target.run(relay.command, env=server.env, timeout=2 * seconds + _SPARE_SECONDS)
    if not (traffic := relay.finish()).entries:
        raise result.unreadable("that it starts the server")
    has_ended.wait(_SPARE_SECONDS)
    return traffic, visit.problem


async def _visit_over_http(visit: _Visit, url: str, headers: dict[str, str]) -> None:
    async with httpx2.AsyncClient(headers=headers, timeout=None, trust_env=False) as http:
        await visit.make(streamable_http_client(url, http_client=http, max_sse_event_size=None))


@asynccontextmanager
async def _lines_over(link: socket.socket) -> AsyncGenerator[tuple[Any, Any]]:
    """The SDK's stdio transport, on a socket in place of a child process."""
    received, reading = anyio.create_memory_object_stream[SessionMessage | Exception]()
    writing, to_send = anyio.create_memory_object_stream[SessionMessage]()
    ended = (anyio.IncompleteRead, anyio.BrokenResourceError, anyio.ClosedResourceError)

    async def read(lines: BufferedByteReceiveStream) -> None:
        with received, suppress(*ended):
            while True:
                line = await lines.receive_until(b"\n", READ_LIMIT)
                with suppress(ValueError):  # the SDK's own transport passes over such a line too
                    message = jsonrpc_message_adapter.validate_json(line, by_name=False)
                    await received.send(SessionMessage(message))

    async def write(stream: anyio.abc.SocketStream) -> None:
        with to_send, suppress(*ended):
            async for each in to_send:
                line = each.message.model_dump_json(by_alias=True, exclude_unset=True)
                await stream.send(line.encode() + b"\n")

    # A remote target hands over a Unix socket.
    is_unix = link.family == socket.AF_UNIX
    kind = anyio.abc.UNIXSocketStream if is_unix else anyio.abc.SocketStream
    async with await kind.from_socket(link) as stream, anyio.create_task_group() as tasks:
        tasks.start_soon(read, BufferedByteReceiveStream(stream))
        tasks.start_soon(write, stream)
        yield reading, writing
        tasks.cancel_scope.cancel()
