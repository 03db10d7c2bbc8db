"""Anthropic's Messages API."""

import json
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..events import EVENT_STREAM, event
from ..messages import Answer, Message, Prompt, Tool, ToolCall, as_object, as_text, objects_in
from ..recorder import Json, Request, Response
from .base import Outgoing, Protocol, is_finished

_REASONS = {"end_turn": "stop", "tool_use": "tool_calls", "max_tokens": "length"}
_THOUGHTS = ("thinking", "redacted_thinking")
_USAGE = {"input_tokens": 1, "output_tokens": 1}


class AnthropicMessages(Protocol):
    """`POST /v1/messages`."""

    title = "Anthropic's Messages API"
    path = "/messages"
    history_key = "messages"
    keepalive = event({"type": "ping"}, "ping")

    def outgoing(
        self, request: Request, base_path: str, key: str, fields: Mapping[str, object]
    ) -> Outgoing:
        usual = super().outgoing(request, base_path, key, fields)
        own = {k: v for k, v in request.headers.items() if k.startswith("anthropic-")}
        headers = {**usual.headers, "x-api-key": key, "anthropic-version": "2023-06-01", **own}
        return replace(usual, headers=headers)

    def read_request(self, request: Request) -> Prompt:
        history = self.history(request)
        system = _text(_blocks(request.json.get("system")))
        messages = [Message("system", system)] if system else []
        messages += [message for entry in history for message in _read_entry(entry)]
        loaded = {name for entry in history for name in _referenced(entry.get("content"))}
        tools = [
            Tool(
                name=(name := as_text(tool.get("name"))),
                description=as_text(tool.get("description")),
                parameters=as_object(tool.get("input_schema")),
                is_deferred=bool(tool.get("defer_loading")) and name not in loaded,
            )
            for tool in objects_in(request.json.get("tools"))
        ]
        return Prompt(messages, tools)

    def write_answer(self, request: Request, answer: Answer) -> Response:
        usual = "end_turn" if is_finished(answer.finish_reason) else "refusal"
        reason = next((k for k, v in _REASONS.items() if v == answer.finish_reason), usual)
        blocks, usage = _write_blocks(answer), _USAGE | (answer.usage or {})
        ending = {"stop_reason": reason, "stop_sequence": None}
        begun: Json = {
            "id": f"msg_{secrets.token_hex(8)}",
            "type": "message",
            "role": "assistant",
            "model": as_text(request.json.get("model")),
            "content": [],
            "usage": usage,
            **dict.fromkeys(ending),
        }
        if not self.is_streamed(request):
            return Response.of(200, begun | ending | {"content": blocks})
        events: list[Json] = [
            {"type": "message_start", "message": begun},
            *(each for index, block in enumerate(blocks) for each in _block_events(index, block)),
            {"type": "message_delta", "delta": ending, "usage": usage},
            {"type": "message_stop"},
        ]
        return Response(200, [event(each, each["type"]) for each in events], EVENT_STREAM)

    def write_exchange(self, answer: Answer, reply: str) -> list[Json]:
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": reply}
            for call in answer.tool_calls
        ]
        said = {"role": "assistant", "content": _write_blocks(answer)}
        return [said, {"role": "user", "content": results or reply}]

    def _read_documents(self, documents: Sequence[Json], offered: Sequence[str]) -> Answer:
        message = next((d for d in documents if d.get("type") == "message"), None)
        message = message or _join_events(documents)
        blocks, reason = objects_in(message.get("content")), as_text(message.get("stop_reason"))
        thoughts = [block for block in blocks if block.get("type") in _THOUGHTS]
        return Answer(
            text=_text(blocks),
            tool_calls=_calls(blocks),
            finish_reason=_REASONS.get(reason, reason),
            reasoning={"blocks": thoughts} if thoughts else {},
            usage=as_object(message.get("usage")) or None,
        )


def _blocks(content: object) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else objects_in(content)


def _text(blocks: Sequence[Json]) -> str:
    return "\n".join(as_text(block.get("text")) for block in blocks if block.get("type") == "text")


def _media(blocks: Sequence[Json]) -> int:
    return sum(block.get("type") in ("image", "document") for block in blocks)


def _calls(blocks: Sequence[Json]) -> list[ToolCall]:
    return [
        ToolCall(
            as_text(block.get("name")),
            block.get("partial_json") or as_text(block.get("input")),
            as_text(block.get("id")),
        )
        for block in blocks
        if block.get("type") == "tool_use"
    ]


def _read_entry(entry: Json) -> Iterator[Message]:
    blocks = _blocks(entry.get("content"))
    if entry.get("role") == "assistant":
        yield Message("model", _text(blocks), _calls(blocks))
        return
    for block in (block for block in blocks if block.get("type") == "tool_result"):
        parts, id = _blocks(block.get("content")), as_text(block.get("tool_use_id"))
        yield Message("tool", _text(parts), (), id, bool(block.get("is_error")), _media(parts))
    if _text(blocks) or _media(blocks):
        role = "system" if entry.get("role") == "system" else "user"
        yield Message(role, _text(blocks), media=_media(blocks))


def _referenced(content: object) -> Iterator[str]:
    """The deferred tools that a search has loaded, whether the host ran it or the provider."""
    for block in objects_in(content) or objects_in([content]):
        if block.get("type") == "tool_reference":
            yield as_text(block.get("tool_name"))
        yield from _referenced(block.get("content") or block.get("tool_references"))


def _join_events(events: Sequence[Json]) -> Json:
    blocks: dict[str, Json] = {}
    message: Json = {"usage": {}}
    for each in events:
        index, delta = as_text(each.get("index")), as_object(each.get("delta"))
        match each.get("type"):
            case "message_start":
                message["usage"] |= as_object(as_object(each.get("message")).get("usage"))
            case "content_block_start":
                blocks[index] = dict(as_object(each.get("content_block")))
            case "content_block_delta" if index in blocks:
                for key in delta.keys() & {"text", "partial_json", "thinking", "signature"}:
                    blocks[index][key] = as_text(blocks[index].get(key)) + as_text(delta[key])
            case "message_delta":
                message["stop_reason"] = delta.get("stop_reason")
                message["usage"] |= as_object(each.get("usage"))
            case _:
                pass
    return message | {"content": list(blocks.values())}


def _write_blocks(answer: Answer) -> list[Json]:
    blocks = objects_in(answer.reasoning.get("blocks"))
    blocks += [{"type": "text", "text": answer.text}] if answer.text else []
    return blocks + [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": call.values}
        for call in answer.tool_calls
    ]


def _block_events(index: int, block: Json) -> Iterator[Json]:
    keys = [key for key in ("text", "thinking", "signature") if key in block]
    start: Json = block | dict.fromkeys(keys, "")
    deltas = [{"type": f"{key}_delta", key: block[key]} for key in keys]
    if block["type"] == "tool_use":
        start["input"] = {}
        deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield from ({"type": "content_block_delta", "index": index, "delta": each} for each in deltas)
    yield {"type": "content_block_stop", "index": index}
