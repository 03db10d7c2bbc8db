"""A small MCP server for Streamable HTTP, with tools and answers that no client can guess."""

import secrets

from ..wire.messages import as_object
from ..wire.recorder import Json, Request, Response


class ScriptedServer:
    """Give it to a `Recorder`. It needs a bearer token, and lists one tool on each page."""

    def __init__(self, token: str) -> None:
        self._token = token
        self.tools = sorted(f"tool_{secrets.token_hex(4)}" for _ in range(2))
        self.results: list[str] = []
        """The random text with which each call of a tool was answered."""

    def __call__(self, request: Request) -> Response:
        if request.route != ("POST", "/mcp"):
            return Response(405, [], headers={"Allow": "POST"})
        if not secrets.compare_digest((request.bearer or "").encode(), self._token.encode()):
            return Response.of(401, {"error": "invalid_token"})
        message = request.json
        if "id" not in message:
            return Response(202, [])
        result = self._answer(message.get("method"), as_object(message.get("params")))
        unknown = {"error": {"code": -32601, "message": "Method not found"}}
        outcome = unknown if result is None else {"result": result}
        return Response.of(200, {"jsonrpc": "2.0", "id": message["id"], **outcome})

    def _answer(self, method: object, params: Json) -> Json | None:
        match method:
            case "initialize":
                return {
                    "protocolVersion": params.get("protocolVersion", "2025-03-26"),
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": "seatrial", "version": "1"},
                }
            case "ping":
                return {}
            case "tools/list":
                page = int(params.get("cursor") == "second")
                tool = {"name": self.tools[page], "inputSchema": {"type": "object"}}
                return {"tools": [tool]} | ({} if page else {"nextCursor": "second"})
            case "tools/call" if params.get("name") in self.tools:
                self.results.append(text := secrets.token_hex(12))
                return {"content": [{"type": "text", "text": text}], "isError": False}
            case _:
                return None
