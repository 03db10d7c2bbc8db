"""Models that follow a script behind OpenAI's API, for runs without a real model."""

import json
import re
import secrets
from collections.abc import Generator, Sequence
from contextlib import contextmanager

from .completions import (
    CHAT,
    Completion,
    call_document,
    error_response,
    messages_of,
    text_of,
    tools_of,
)
from .messages import ToolCall
from .recorder import Json, Request, Response

KIMI = "moonshotai/kimi-k2.6"
THOUGHT = "These words are the model's private reasoning."

_USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}


class ScriptedModel:
    """Checks the key and the model's name, then adds two numbers or says a requested word."""

    def __init__(self, key: str, models: Sequence[str]) -> None:
        self._key = key
        self._models = models
        self._revoked = False

    @contextmanager
    def key_revoked(self) -> Generator[None]:
        """Answer every request with HTTP 401 inside this block."""
        self._revoked = True
        try:
            yield
        finally:
            self._revoked = False

    def __call__(self, request: Request) -> Response:
        known = secrets.compare_digest((request.bearer or "").encode(), self._key.encode())
        if self._revoked or not known:
            return error_response(401, "invalid_api_key", "Incorrect API key provided.")
        if request.route == ("GET", "/v1/models"):
            rows = [{"id": id, "object": "model", "owned_by": "seatrial"} for id in self._models]
            return Response.of(200, {"object": "list", "data": rows})
        if request.route != ("POST", CHAT):
            return error_response(404, "unknown_url", "Only models and chat are served.")
        if not messages_of(request):
            return error_response(400, "invalid_request", "The body must be JSON with messages.")
        if (model := request.json.get("model")) not in self._models:
            return error_response(404, "model_not_found", f"The model {model} does not exist.")
        reply = self.reply(request)
        finish_reason = "tool_calls" if "tool_calls" in reply else "stop"
        return Completion(request).respond(reply, finish_reason, _USAGE)

    def reply(self, request: Request) -> Json:
        """Write the assistant's next message."""
        prompt = ["", *_texts(request, "user")][-1]
        if terms := re.findall(r"(\d{1,9}) plus (\d{1,9})", prompt):
            return {"content": str(sum(map(int, terms[-1])))}
        word = re.search(r"Reply with (?:exactly:? )?(\w+)", prompt)
        return {"content": word[1] if word else "OK"}


class ScriptedKimi(ScriptedModel):
    """Like Kimi, returns its reasoning, and joins the requested commands into one exec call."""

    def reply(self, request: Request) -> Json:
        reply = super().reply(request)
        task = re.search(r"exec tool to run ([^.]*)", "\n".join(_texts(request, "user")))
        if results := _texts(request, "tool"):
            reply = {"content": "\n".join(results)}
        elif task and "exec" in tools_of(request):
            command = "; ".join(re.findall(r"`(\w+)`", task[1]))
            reply = _call_message("exec", {"command": command}, "functions.exec:0")
        return {"reasoning_content": THOUGHT, **reply}


def _texts(request: Request, role: str) -> list[str]:
    return [text_of(message) for message in messages_of(request) if message.get("role") == role]


def _call_message(name: str, arguments: Json, id: str) -> Json:
    call = ToolCall(name, json.dumps(arguments), id)
    return {"content": None, "tool_calls": [{"index": 0, **call_document(call)}]}
