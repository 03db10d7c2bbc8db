"""Reads a model's answer, whether it came as one JSON document or as a stream of events."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .completions import objects_in, text_of
from .recorder import Json
from .tool_calls import ToolCall, assemble_calls

_LONGEST_ERROR = 2000
_FINISHED = (
    *("stop", "end_turn", "stop_sequence", "eos", "eos_token"),
    *("tool_calls", "tool_use", "function_call"),
)
"""Any other finish reason means that the model was cut off."""
_ERROR_EVENT = re.compile(r"event: *error\s*$|error:")
_NOT_SPACE = re.compile(r"\S")


class AnswerInterrupted(ConnectionError):
    """Raised while an answer streams, when no more of it will come. The client is cut off."""


@dataclass(frozen=True)
class Answer:
    """What the model said in answer to one request."""

    text: str = ""
    tool_calls: list[ToolCall] = field(default_factory=list[ToolCall])
    problem: str = ""
    """Why the answer is incomplete."""
    finish_reason: str = ""
    """Empty if the answer broke off or was an error."""
    reasoning: Json = field(default_factory=dict[str, object])
    """The message's reasoning fields, which some providers want back in the next request."""
    usage: Json | None = None


def read_answer(status: int, body: bytes, offered: Sequence[str], broken: str = "") -> Answer:
    """Parse a response. `offered` names the tools, and `broken` says why the body ended early."""
    raw = body.decode("utf-8-sig", errors="replace")
    if status != 200:
        said = f"HTTP {status}: {raw[:_LONGEST_ERROR]}" if status else "no answer in time"
        return Answer(problem=said)
    documents = list(_documents(raw))
    choices = _choices(documents)
    parts = [[_message(event) for event in events] for events in choices]
    # Some providers put the text in one choice and the calls in another.
    calls = [call for choice in parts for call in assemble_calls(choice, offered)]
    first = parts[0] if parts else []
    reasons = [_finish_reason(events) for events in choices]
    failure = _error(documents) or broken
    if not (failure or (reasons and all(reasons))):
        failure = "an answer that is not a finished chat completion"
    stopped = [reason for reason in reasons if reason.casefold() not in _FINISHED]
    usages = objects_in([document.get("usage") for document in documents])
    return Answer(
        text="".join(map(text_of, first)),
        tool_calls=calls,
        problem=failure or _why_incomplete(stopped, reasons, calls),
        finish_reason="" if failure else (stopped or reasons)[0],
        reasoning=_reasoning(first),
        usage=usages[-1] if usages else None,
    )


def _documents(raw: str) -> Iterator[Json]:
    """The body's JSON objects. An error event, or what cannot be read, becomes an `error`."""
    lines = re.split(r"\r\n?|\n", raw)
    if any(map(_ERROR_EVENT.match, lines)):
        yield {"error": raw[-_LONGEST_ERROR:]}
    data = [line[5:].strip() for line in lines if line.startswith("data:")]
    # An event's data may be spread over several lines.
    text = "\n".join(line for line in data if line != "[DONE]") if data else raw.strip()
    decoder, place = json.JSONDecoder(), 0
    while start := _NOT_SPACE.search(text, place):
        try:
            value, place = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            yield {"error": f"this is not JSON: {text[start.start() :][:_LONGEST_ERROR]}"}
            return
        yield from objects_in([value])


def _choices(documents: Sequence[Json]) -> list[list[Json]]:
    """The events of each choice, in the order of the choices."""
    choices: defaultdict[int, list[Json]] = defaultdict(list)
    for document in documents:
        for place, event in enumerate(objects_in(document.get("choices"))):
            index = event.get("index")
            choices[index if isinstance(index, int) else place].append(event)
    return [choices[index] for index in sorted(choices)]


def _message(event: Json) -> Json:
    parts = objects_in([event.get("delta"), event.get("message")])
    return next(filter(None, parts), dict[str, object]())


def _finish_reason(events: Sequence[Json]) -> str:
    """A stream may give several. A later `stop` does not undo an earlier `length`."""
    reasons = [str(event["finish_reason"]) for event in events if event.get("finish_reason")]
    return min(reasons, key=lambda reason: reason.casefold() in _FINISHED, default="")


def _error(documents: Sequence[Json]) -> str:
    for document in documents:
        for item in (document, *objects_in(document.get("choices"))):
            if item.get("error") or "error" in (item.get("object"), item.get("type")):
                said = json.dumps(item.get("error") or item)
                return f"an error in the answer: {said[:_LONGEST_ERROR]}"
    return ""


def _why_incomplete(stopped: list[str], reasons: list[str], calls: list[ToolCall]) -> str:
    if stopped:
        return f"an answer that was cut short, with the finish_reason {stopped[0]}"
    if "tool_calls" in reasons and not calls:
        return "an answer that ends with the finish_reason tool_calls, but has no call"
    for call in calls:
        if not call.is_complete:
            said = f"{call.name}({call.arguments})"
            return f"a tool call that cannot be read: {said[:_LONGEST_ERROR]}"
    return ""


def _reasoning(parts: Sequence[Json]) -> Json:
    found: Json = {
        name: "".join(text for part in parts if isinstance(text := part.get(name), str))
        for name in ("reasoning_content", "reasoning")
    }
    found["reasoning_details"] = [d for p in parts for d in objects_in(p.get("reasoning_details"))]
    return {name: value for name, value in found.items() if value}
