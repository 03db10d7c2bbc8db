"""One turn of an agent, as its calls to the model show it. It reads the same for every host."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from .model import Json, functions_in, objects_in, text_of
from .proxy import Call

_LONGEST_ERROR = 2000


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: str

    @property
    def text(self) -> str:
        """The arguments that are text, whatever the tool calls them."""
        return " ".join(v for v in _object(self.arguments).values() if isinstance(v, str))


@dataclass(frozen=True)
class Answer:
    text: str
    tool_calls: list[ToolCall]
    problem: str
    """Why this is no whole answer."""


def answer_of(call: Call) -> Answer:
    """The model's message, whether it came whole or as a stream of events."""
    raw = bytes(call.answer).decode(errors="replace")
    if call.status != 200:
        said = f"HTTP {call.status}: {raw[:_LONGEST_ERROR]}" if call.status else "no answer in time"
        return Answer("", [], said)
    events = [line[5:] for line in raw.split("\n") if line.startswith("data:")]
    documents = [_object(event) for event in events or [raw]]
    choices = [choice for item in documents for choice in objects_in(item.get("choices"))[:1]]
    parts = objects_in([choice.get("delta") or choice.get("message") for choice in choices])
    problem = call.broken
    if errors := [item["error"] for item in documents if item.get("error")]:
        problem = f"an error in the answer: {json.dumps(errors[0])[:_LONGEST_ERROR]}"
    elif not any(choice.get("finish_reason") for choice in choices):
        problem = problem or "an answer that is no finished chat completion"
    return Answer("".join(map(text_of, parts)), _assembled(parts), problem)


def _assembled(parts: Sequence[Json]) -> list[ToolCall]:
    """A stream gives each call in pieces, which share an index."""
    calls: dict[str, ToolCall] = {}
    for part in parts:
        for place, piece in enumerate(objects_in(part.get("tool_calls"))):
            for function in functions_in([piece]):
                index = str(piece.get("index", place))
                before = calls.get(index, ToolCall("", ""))
                name = before.name or str(function.get("name") or "")
                calls[index] = ToolCall(name, before.arguments + _arguments(function))
    return list(calls.values())


def _arguments(function: Json) -> str:
    given = function.get("arguments") or ""
    return given if isinstance(given, str) else json.dumps(given)


def _object(text: str) -> Json:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return cast(dict[str, Any], value) if isinstance(value, dict) else {}


def _messages(call: Call) -> list[Json]:
    return objects_in(call.request.get("messages"))


def _results(messages: Sequence[Json]) -> Iterator[tuple[str, str]]:
    """Hosts rewrite call IDs, and models reuse them, so a result answers the latest with its ID."""
    asked: dict[str, Json] = {}
    for message in messages:
        for entry in objects_in(message.get("tool_calls")):
            asked |= {str(entry.get("id")): function for function in functions_in([entry])}
        if message.get("role") == "tool" and (call := asked.get(str(message.get("tool_call_id")))):
            yield str(call.get("name")), text_of(message)


class Conversation:
    def __init__(self, calls: Sequence[Call]) -> None:
        self.calls = list(calls)
        self.main = [call for call in calls if functions_in(call.request.get("tools"))]
        """Calls for a title or a rewritten query offer no tools, and are no evidence."""

    @property
    def tools_offered(self) -> list[list[str]]:
        """For each request, the names of its tools."""
        offers = (functions_in(call.request.get("tools")) for call in self.main)
        return [[str(function.get("name")) for function in offer] for offer in offers]

    @property
    def opening(self) -> str:
        """All messages of the first request, when no tool can have returned anything."""
        return "\n".join(text_of(message) for call in self.main[:1] for message in _messages(call))

    @property
    def opens_with_history(self) -> bool:
        first = [message for call in self.main[:1] for message in _messages(call)]
        return any(message.get("role") in ("assistant", "tool") for message in first)

    @property
    def unasked(self) -> str:
        """What the model was told in any request, without having called a tool for it."""
        later = [message for call in self.main[1:] for message in _messages(call)]
        told = [text_of(m) for m in later if m.get("role") not in ("assistant", "tool")]
        return "\n".join(dict.fromkeys([self.opening, *told]))

    @cached_property
    def answers(self) -> list[Answer]:
        return [answer_of(call) for call in self.main]

    @property
    def reply(self) -> str:
        """What the model said last, if that was whole and asked for no tool."""
        last = self.answers[-1] if self.answers else None
        return last.text if last and not (last.problem or last.tool_calls) else ""

    @property
    def model_problem(self) -> str:
        """What was wrong with the last answer. A host may have recovered from earlier ones."""
        return self.answers[-1].problem if self.answers else ""

    def calls_to(self, tool: str) -> list[ToolCall]:
        """Those that the model made."""
        return [call for answer in self.answers for call in answer.tool_calls if call.name == tool]

    def results_of(self, tool: str) -> list[str]:
        """Those that reached the model. Nothing is the result of a call that it never made."""
        paired = (pair for call in self.main[1:] for pair in _results(_messages(call)))
        results = [result for name, result in paired if name == tool]
        return list(dict.fromkeys(results)) if self.calls_to(tool) else []

    def document(self) -> list[Json]:
        def entry(call: Call) -> Json:
            answer = answer_of(call)
            calls = [{"name": c.name, "arguments": c.arguments} for c in answer.tool_calls]
            return {
                "main": any(call is other for other in self.main),
                "request": call.request,
                "status": call.status,
                "answer": {"text": answer.text, "tool_calls": calls, "problem": answer.problem},
            }

        return [entry(call) for call in self.calls]
