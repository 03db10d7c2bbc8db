"""Reads the requests of OpenAI's chat completions API, and writes its responses."""

import json
import secrets
import time

from .messages import ToolCall, objects_in
from .recorder import Json, Request, Response

CHAT = "/v1/chat/completions"


def messages_of(request: Request) -> list[Json]:
    """List the messages of a chat request."""
    return objects_in(request.json.get("messages"))


def tools_of(request: Request) -> list[str]:
    """List the names of the tools that a request offers the model."""
    return [str(function.get("name")) for function in functions_in(request.json.get("tools"))]


def calls_of(message: Json) -> list[Json]:
    """List the functions that a message calls, each with its `name` and `arguments`."""
    return functions_in(message.get("tool_calls"))


def text_of(message: Json) -> str:
    """Return a message's text, whether it is one string or a list of parts."""
    if isinstance(content := message.get("content"), str):
        return content
    return "\n".join(str(part.get("text", "")) for part in objects_in(content))


def call_document(call: ToolCall) -> Json:
    """Write a call as an entry of a message's `tool_calls`."""
    function = {"name": call.name, "arguments": call.arguments or "{}"}
    return {"id": call.id, "type": "function", "function": function}


def functions_in(value: object) -> list[Json]:
    """List the `function` of each tool or tool call."""
    return objects_in([item.get("function") for item in objects_in(value)])


def error_response(status: int, code: str, message: str) -> Response:
    """Make an error in OpenAI's format."""
    return Response.of(status, {"error": {"message": message, "code": code}})


class Completion:
    """Writes the response to one request: a document, or events if it asked for a stream."""

    def __init__(self, request: Request) -> None:
        self.is_streamed = bool(request.json.get("stream"))
        id, model = f"chatcmpl-{secrets.token_hex(8)}", str(request.json.get("model"))
        self._head = {"id": id, "created": int(time.time()), "model": model}

    def respond(self, reply: Json, finish_reason: str, usage: Json | None) -> Response:
        """Make the whole response, in which `reply` is the assistant's message."""
        message = {"role": "assistant", **reply}
        if self.is_streamed:
            events = [self.event(message), self.event({}, finish_reason, usage)]
            return Response(200, [*events, b"data: [DONE]\n\n"], "text/event-stream")
        choice = {"message": message, "finish_reason": finish_reason}
        return Response.of(200, self._document("chat.completion", choice, usage))

    def event(self, delta: Json, reason: str | None = None, usage: Json | None = None) -> bytes:
        """Make one event of a stream."""
        choice = {"delta": delta, "finish_reason": reason}
        chunk = self._document("chat.completion.chunk", choice, usage)
        return f"data: {json.dumps(chunk)}\n\n".encode()

    def _document(self, kind: str, choice: Json, usage: Json | None) -> Json:
        counted = {"usage": usage} if usage else {}
        return {**self._head, "object": kind, "choices": [{"index": 0, **choice}], **counted}
