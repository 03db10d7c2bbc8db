"""OpenAI's Responses API, with its namespaces, free-text tools and tool search."""

import json
import secrets
import time
from collections.abc import Iterator, Sequence

from ..events import EVENT_STREAM, event, first_error
from ..messages import Answer, Message, Prompt, Tool, ToolCall, as_object, as_text, objects_in
from ..recorder import Json, Request, Response
from .base import Protocol, is_finished

_SEARCH = "tool_search"
_CALLS = ("function_call", "custom_tool_call", "tool_search_call")
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
_TEXT_INPUT = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}
_USAGE = {
    "input_tokens": 1,
    "output_tokens": 1,
    "total_tokens": 2,
    "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
    "output_tokens_details": {"reasoning_tokens": 0},
}


class Responses(Protocol):
    """`POST /v1/responses`."""

    title = "the Responses API"
    path = "/responses"
    history_key = "input"

    def history(self, request: Request) -> list[Json]:
        if isinstance(text := request.json.get("input"), str):
            return [{"role": "user", "content": text}]
        return super().history(request)

    def is_from_model(self, entry: Json) -> bool:
        return super().is_from_model(entry) or entry.get("type") in (*_CALLS, "reasoning")

    def read_request(self, request: Request) -> Prompt:
        items, listed = self.history(request), objects_in(request.json.get("tools"))
        listed += [t for i in items if i.get("type") == "additional_tools" for t in _tools_in(i)]
        searches = [item for item in items if item.get("type") == "tool_search_output"]
        found = {t.name: t for item in searches for t in _read_tools(_tools_in(item), loaded=True)}
        offered = [tool for tool in _read_tools(listed) if tool.name not in found]
        # A namespace's description is said once, and belongs to none of its tools.
        spaces = [*listed, *(entry for item in searches for entry in _tools_in(item))]
        about = [as_text(e.get("description")) for e in spaces if e.get("type") == "namespace"]
        told = dict.fromkeys(filter(None, [as_text(request.json.get("instructions")), *about]))
        messages = [Message("system", text) for text in told]
        messages += filter(None, map(_read_item, items))
        return Prompt(messages, [*offered, *found.values()])

    def write_answer(self, request: Request, answer: Answer) -> Response:
        items, is_whole = _write_items(answer), is_finished(answer.finish_reason)
        cause = "max_output_tokens" if answer.finish_reason == "length" else "content_filter"
        begun: Json = {
            "id": f"resp_{secrets.token_hex(8)}",
            "object": "response",
            "status": "in_progress",
            "created_at": int(time.time()),
            "model": as_text(request.json.get("model")),
            "output": [],
            "tools": [],
            "tool_choice": "auto",
            "parallel_tool_calls": True,
        }
        ended = begun | {
            "status": "completed" if is_whole else "incomplete",
            "incomplete_details": None if is_whole else {"reason": cause},
            "output": items,
            "usage": answer.usage or _USAGE,
        }
        if not self.is_streamed(request):
            return Response.of(200, ended)
        events = [
            ("created", {"response": begun}),
            *(each for index, item in enumerate(items) for each in _item_events(index, item)),
            (ended["status"], {"response": ended}),
        ]
        chunks = [
            event({"type": f"response.{name}", "sequence_number": n, **body}, f"response.{name}")
            for n, (name, body) in enumerate(events)
        ]
        return Response(200, chunks, EVENT_STREAM)

    def write_exchange(self, answer: Answer, reply: str) -> list[Json]:
        # An ID would refer to a stored item, and a host may have asked that none be stored.
        said = [
            {key: value for key, value in item.items() if key != "id" or "summary" in item}
            for item in _write_items(answer)
        ]
        results = [_write_result(call, reply) for call in answer.tool_calls]
        return [*said, *(results or [{"role": "user", "content": reply}])]

    def _read_documents(self, documents: Sequence[Json], offered: Sequence[str]) -> Answer:
        endings = [as_object(d.get("response")) for d in documents if d.get("type") in _ENDINGS]
        ended = next(iter(endings or [d for d in documents if "output" in d]), None)
        done = [d.get("item") for d in documents if d.get("type") == "response.output_item.done"]
        items = objects_in(done) or objects_in((ended or {}).get("output"))
        calls = [_read_call(item) for item in items if _is_for_client(item)]
        deltas = [d for d in documents if d.get("type") == "response.output_text.delta"]
        text = "".join(_text(i.get("content")) for i in items if i.get("type") == "message")
        thoughts = [item for item in items if item.get("type") == "reasoning"]
        return Answer(
            text=text or "".join(as_text(each.get("delta")) for each in deltas),
            tool_calls=calls,
            problem=first_error(endings),
            finish_reason="" if ended is None else _finish_reason(ended, calls),
            reasoning={"items": thoughts} if thoughts else {},
            usage=as_object((ended or {}).get("usage")) or None,
        )


def _finish_reason(response: Json, calls: Sequence[ToolCall]) -> str:
    cause = as_text(as_object(response.get("incomplete_details")).get("reason"))
    if cause or response.get("status") == "incomplete":
        return "length" if cause == "max_output_tokens" else cause or "incomplete"
    if response.get("status", "completed") != "completed":
        return ""
    return "tool_calls" if calls else "stop"


def _tools_in(item: Json) -> list[Json]:
    return objects_in(item.get("tools"))


def _prefix(namespace: str) -> str:
    """What stands before a tool's own name. `functions` is the namespace of tools with none."""
    return "" if namespace in ("", "functions") else f"{namespace.removesuffix('__')}__"


def _read_tools(
    entries: Sequence[Json], namespace: str = "", *, loaded: bool = False
) -> Iterator[Tool]:
    for entry in entries:
        name, about = as_text(entry.get("name")), as_text(entry.get("description"))
        parameters = as_object(entry.get("parameters"))
        waits = bool(entry.get("defer_loading")) and not loaded
        match entry.get("type"):
            case "namespace":
                yield from _read_tools(_tools_in(entry), name, loaded=loaded)
            case "function":
                yield Tool(
                    _prefix(namespace) + name, about, parameters, namespace, "function", waits
                )
            case "custom":
                yield Tool(_prefix(namespace) + name, about, _TEXT_INPUT, namespace, "text", waits)
            case "tool_search" if entry.get("execution") == "client":
                yield Tool(_SEARCH, about, parameters, kind="search")
            case _:
                pass  # the provider runs it, as with web search


def _text(content: object) -> str:
    if isinstance(content, str):
        return content
    parts = [part.get("text", part.get("refusal")) for part in objects_in(content)]
    return "\n".join(as_text(part) for part in parts if part is not None)


def _media(content: object) -> int:
    kinds = ("input_image", "input_file", "input_audio")
    return sum(part.get("type") in kinds for part in objects_in(content))


def _is_for_client(item: Json) -> bool:
    return item.get("type") in _CALLS and item.get("execution") != "server"


def _read_item(item: Json) -> Message | None:
    kind, call_id = item.get("type", "message"), as_text(item.get("call_id"))
    if _is_for_client(item):
        return Message("model", calls=[_read_call(item)])
    if kind in ("function_call_output", "custom_tool_call_output"):
        output = item.get("output")
        return Message("tool", _text(output), call_id=call_id, media=_media(output))
    if kind == "tool_search_output" and item.get("execution") != "server":
        names = ", ".join(tool.name for tool in _read_tools(_tools_in(item)))
        return Message("tool", names, call_id=call_id)
    if kind != "message":
        return None
    role, content = item.get("role"), item.get("content")
    speaker = "model" if role == "assistant" else "user" if role == "user" else "system"
    return Message(speaker, _text(content), media=_media(content))


def _read_call(item: Json) -> ToolCall:
    id, namespace = as_text(item.get("call_id")), as_text(item.get("namespace"))
    name = _prefix(namespace) + as_text(item.get("name"))
    if item["type"] == "tool_search_call":
        return ToolCall(_SEARCH, as_text(item.get("arguments")), id, kind="search")
    if item["type"] == "custom_tool_call":
        arguments = json.dumps({"input": item.get("input")})
        return ToolCall(name, arguments, id, namespace=namespace, kind="text")
    return ToolCall(name, as_text(item.get("arguments")), id, namespace=namespace)


def _write_items(answer: Answer) -> list[Json]:
    items = objects_in(answer.reasoning.get("items"))
    if answer.text or not answer.tool_calls:
        part: Json = {"type": "output_text", "text": answer.text, "annotations": []}
        head = {"type": "message", "id": f"msg_{secrets.token_hex(8)}", "status": "completed"}
        items.append({**head, "role": "assistant", "content": [part]})
    return [*items, *map(_write_call, answer.tool_calls)]


def _write_call(call: ToolCall) -> Json:
    item: Json = {"id": f"fc_{secrets.token_hex(8)}", "call_id": call.id, "status": "completed"}
    if call.kind == "search":
        return item | {"type": "tool_search_call", "execution": "client", "arguments": call.values}
    item["name"] = call.name.removeprefix(_prefix(call.namespace))
    item |= {"namespace": call.namespace} if call.namespace else {}
    if call.kind == "text":
        return item | {"type": "custom_tool_call", "input": as_text(call.values.get("input"))}
    return item | {"type": "function_call", "arguments": call.arguments or "{}"}


def _write_result(call: ToolCall, reply: str) -> Json:
    if call.kind == "search":
        found: Json = {"status": "completed", "execution": "client", "tools": []}
        return {"type": "tool_search_output", "call_id": call.id, **found}
    kind = "custom_tool_call_output" if call.kind == "text" else "function_call_output"
    return {"type": kind, "call_id": call.id, "output": reply}


def _item_events(index: int, item: Json) -> Iterator[tuple[str, Json]]:
    """Clients build an item from its deltas, or take it whole from its last event."""
    place = {"output_index": index, "item_id": item.get("id")}
    empty: dict[object, Json] = {"message": {"content": []}, "function_call": {"arguments": ""}}
    begun = item | empty.get(item["type"], {})
    yield "output_item.added", {"output_index": index, "item": begun}
    if item["type"] == "message":
        [part], place = item["content"], place | {"content_index": 0}
        yield "content_part.added", {**place, "part": part | {"text": ""}}
        yield "output_text.delta", {**place, "delta": part["text"], "logprobs": []}
        yield "output_text.done", {**place, "text": part["text"], "logprobs": []}
        yield "content_part.done", {**place, "part": part}
    elif item["type"] == "function_call":
        whole = {"name": item["name"], "arguments": item["arguments"]}
        yield "function_call_arguments.delta", {**place, "delta": item["arguments"]}
        yield "function_call_arguments.done", {**place, **whole}
    yield "output_item.done", {"output_index": index, "item": item}
