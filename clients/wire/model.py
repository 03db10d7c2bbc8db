"""A model with OpenAI's interface that can add, and say a word that it is told to."""

import json
import re
import secrets
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

from .recorder import Request, Response

CHAT = "/v1/chat/completions"
MODELS = "/v1/models"

Json = dict[str, Any]

_USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}


def messages_of(request: Request) -> list[Json]:
    return objects_in(request.json.get("messages"))


def tools_of(request: Request) -> list[str]:
    """The names of the tools that a request offers the model."""
    return [str(function.get("name")) for function in functions_in(request.json.get("tools"))]


def calls_of(message: Json) -> list[Json]:
    """The functions that an assistant's message calls, each with its `name` and `arguments`."""
    return functions_in(message.get("tool_calls"))


def text_of(message: Json) -> str:
    content = message.get("content")
    if isinstance(content, str):
        return content
    return "\n".join(str(part.get("text", "")) for part in objects_in(content))


def objects_in(value: object) -> list[Json]:
    items = cast(list[object], value) if isinstance(value, list) else []
    return [cast(Json, item) for item in items if isinstance(item, dict)]


def functions_in(value: object) -> list[Json]:
    return objects_in([item.get("function") for item in objects_in(value)])


class ScriptedModel:
    def __init__(self, key: str, models: Sequence[str]) -> None:
        self._key = key
        self._models = models
        self._revoked = False

    @contextmanager
    def key_revoked(self) -> Generator[None]:
        """Meanwhile every request gets HTTP 401."""
        self._revoked = True
        try:
            yield
        finally:
            self._revoked = False

    def __call__(self, request: Request) -> Response:
        known = secrets.compare_digest((request.bearer or "").encode(), self._key.encode())
        if self._revoked or not known:
            return error_response(401, "invalid_api_key", "Incorrect API key provided.")
        route = (request.method, request.path.partition("?")[0])
        if route == ("GET", MODELS):
            rows = [
                {"id": name, "object": "model", "owned_by": "seatrial"} for name in self._models
            ]
            return Response.of(200, {"object": "list", "data": rows})
        if route != ("POST", CHAT):
            return error_response(
                404, "unknown_url", "Only models and chat completions are served."
            )
        if not messages_of(request):
            return error_response(
                400, "invalid_request", "The body must be JSON with a list of messages."
            )
        if (model := request.json.get("model")) not in self._models:
            return error_response(404, "model_not_found", f"The model {model} does not exist.")
        reply, completion = self.reply(request), Completion(str(model))
        ending = "tool_calls" if "tool_calls" in reply else "stop"
        if request.json.get("stream"):
            return Response(200, completion.events(reply, ending, _USAGE), "text/event-stream")
        return completion.whole(reply, ending, _USAGE)

    def reply(self, request: Request) -> Json:
        """The assistant's next message."""
        messages = messages_of(request)
        asked = next((text_of(m) for m in reversed(messages) if m.get("role") == "user"), "")
        if terms := re.findall(r"(\d{1,9}) plus (\d{1,9})", asked):
            return {"content": str(sum(map(int, terms[-1])))}
        word = re.search(r"Reply with (?:exactly:? )?(\w+)", asked)
        return {"content": word[1] if word else "OK"}


def error_response(status: int, code: str, message: str) -> Response:
    return Response.of(status, {"error": {"message": message, "code": code}})


class Completion:
    """Writes one chat completion, whole or as a stream of events."""

    def __init__(self, model: str) -> None:
        id = f"chatcmpl-{secrets.token_hex(8)}"
        self._head = {"id": id, "created": int(time.time()), "model": model}

    def whole(self, reply: Json, ending: str, usage: Json | None) -> Response:
        """`reply` is the assistant's message, and `ending` its finish reason."""
        choice = {"index": 0, "message": {"role": "assistant", **reply}, "finish_reason": ending}
        return Response.of(200, self._document("chat.completion", choice, usage))

    def events(self, reply: Json, ending: str, usage: Json | None) -> Iterator[bytes]:
        """The same as a stream, up to its end."""
        yield self.event({"role": "assistant", **reply})
        yield self.event({}, ending, usage)
        yield b"data: [DONE]\n\n"

    def event(self, delta: Json, ending: str | None = None, usage: Json | None = None) -> bytes:
        """One event of a stream."""
        choice = {"index": 0, "delta": delta, "finish_reason": ending}
        chunk = self._document("chat.completion.chunk", choice, usage)
        return f"data: {json.dumps(chunk)}\n\n".encode()

    def _document(self, kind: str, choice: Json, usage: Json | None) -> Json:
        counted = {"usage": usage} if usage else {}
        return {**self._head, "object": kind, "choices": [choice], **counted}
