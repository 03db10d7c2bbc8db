"""Google's Gemini API."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import quote

from ..events import EVENT_STREAM, event
from ..messages import Answer, Message, Prompt, Tool, ToolCall, as_object, as_text, objects_in
from ..recorder import Json, Request, Response
from .base import Outgoing, Protocol, is_finished

_ROUTE = re.compile(r"/v1(?:beta|alpha)?/models/.+:(?:generate|streamGenerate)Content")
_SIGNATURE = "thoughtSignature"
_USAGE = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}


class Gemini(Protocol):
    """`POST /v1beta/models/MODEL:generateContent`, and `:streamGenerateContent`."""

    title = "the Gemini API"
    history_key = "contents"
    keepalive = event({"candidates": [{"content": {"role": "model", "parts": [{"text": ""}]}}]})

    def serves(self, request: Request) -> bool:
        return request.method == "POST" and bool(_ROUTE.fullmatch(request.route[1]))

    def is_streamed(self, request: Request) -> bool:
        return "alt=sse" in request.path

    def is_from_model(self, entry: Json) -> bool:
        return entry.get("role") == "model"

    def outgoing(
        self, request: Request, base_path: str, key: str, fields: Mapping[str, object]
    ) -> Outgoing:
        root = re.sub(r"/v1(?:beta)?(?:/openai)?$", "", base_path)
        named, _, method = request.route[1].partition("/models/")[2].rpartition(":")
        model = quote(as_text(fields.get("model")).removeprefix("models/")) or named
        path = f"{root}/v1beta/models/{model}:{method}"
        query = "alt=sse" if self.is_streamed(request) else ""
        return Outgoing(path, {"x-goog-api-key": key}, request.json, query)

    def read_request(self, request: Request) -> Prompt:
        system = _text(_parts(_field(request.json, "systemInstruction")))
        messages = [Message("system", system)] if system else []
        messages += [message for entry in self.history(request) for message in _read_entry(entry)]
        tools = [
            Tool(
                as_text(each.get("name")),
                as_text(each.get("description")),
                as_object(_field(each, "parametersJsonSchema") or each.get("parameters")),
            )
            for group in objects_in(request.json.get("tools"))
            for each in objects_in(_field(group, "functionDeclarations"))
        ]
        return Prompt(messages, tools)

    def write_answer(self, request: Request, answer: Answer) -> Response:
        usual = "STOP" if is_finished(answer.finish_reason) else "OTHER"
        reason = "MAX_TOKENS" if answer.finish_reason == "length" else usual
        candidate = {"content": _write_content(answer), "finishReason": reason, "index": 0}
        document = {"candidates": [candidate], "usageMetadata": answer.usage or _USAGE}
        if self.is_streamed(request):
            return Response(200, [event(document)], EVENT_STREAM)
        return Response.of(200, [document] if ":stream" in request.path else document)

    def write_exchange(self, answer: Answer, reply: str) -> list[Json]:
        results = [
            {"functionResponse": {"id": call.id, "name": call.name, "response": {"error": reply}}}
            for call in answer.tool_calls
        ]
        return [_write_content(answer), {"role": "user", "parts": results or [{"text": reply}]}]

    def _read_documents(self, documents: Sequence[Json], offered: Sequence[str]) -> Answer:
        events = [first for d in documents for first in objects_in(d.get("candidates"))[:1]]
        parts = [part for each in events for part in _parts(each.get("content"))]
        reasons = [as_object(d.get("promptFeedback")).get("blockReason") for d in documents]
        reasons += [each.get("finishReason") for each in events]
        reason = min(map(str, filter(None, reasons)), key=is_finished, default="")
        calls, usages = _calls(parts), objects_in([d.get("usageMetadata") for d in documents])
        known = {"STOP": "tool_calls" if calls else "stop", "MAX_TOKENS": "length"}
        return Answer(
            text=_text(parts, ""),
            tool_calls=calls,
            finish_reason=known.get(reason, reason),
            usage=usages[-1] if usages else None,
        )


def _field(document: Json, name: str) -> object:
    """The API takes each field's name in camel case or in snake case."""
    return document.get(name) or document.get(re.sub(r"[A-Z]", r"_\g<0>", name).lower())


def _parts(content: object) -> list[Json]:
    return objects_in(as_object(content).get("parts"))


def _text(parts: Sequence[Json], separator: str = "\n") -> str:
    return separator.join(as_text(p["text"]) for p in parts if "text" in p and not p.get("thought"))


def _media(parts: Sequence[Json]) -> int:
    return sum(bool(_field(part, "inlineData") or _field(part, "fileData")) for part in parts)


def _with_ids(parts: Sequence[Json], name: str) -> Iterator[tuple[Json, Json, str]]:
    """IDs are optional. Without them, the results of one tool come in the order of its calls."""
    seen = Counter[str]()
    for part in parts:
        if inner := as_object(_field(part, name)):
            seen[tool := as_text(inner.get("name"))] += 1
            yield part, inner, as_text(inner.get("id")) or f"{tool}-{seen[tool]}"


def _calls(parts: Sequence[Json]) -> list[ToolCall]:
    return [
        ToolCall(
            as_text(call.get("name")),
            as_text(call.get("args") or {}),
            id,
            {_SIGNATURE: part[_SIGNATURE]} if _SIGNATURE in part else {},
        )
        for part, call, id in _with_ids(parts, "functionCall")
    ]


def _read_entry(entry: Json) -> Iterator[Message]:
    parts = _parts(entry)
    if entry.get("role") == "model":
        yield Message("model", _text(parts), _calls(parts))
        return
    for _, result, id in _with_ids(parts, "functionResponse"):
        response = as_object(result.get("response"))
        is_plain = response.keys() in ({"output"}, {"error"})
        text = as_text(next(iter(response.values())) if is_plain else response)
        yield Message("tool", text, (), id, "error" in response, _media(_parts(result)))
    if _text(parts) or _media(parts):
        yield Message("user", _text(parts), media=_media(parts))


def _write_content(answer: Answer) -> Json:
    parts: list[Json] = [{"text": answer.text}] if answer.text or not answer.tool_calls else []
    for call in answer.tool_calls:
        signature = {key: value for key, value in call.extras.items() if key == _SIGNATURE}
        called = {"id": call.id, "name": call.name, "args": call.values}
        parts.append({"functionCall": called, **signature})
    return {"role": "model", "parts": parts}
