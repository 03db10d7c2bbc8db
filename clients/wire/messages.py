"""What an agent and its model say to each other, in terms that no one protocol owns."""

import json
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, cast

from .recorder import Json, parse_object

Role = Literal["system", "user", "model", "tool"]
ToolKind = Literal["function", "text", "search"]
"""A `text` tool takes free text, as its argument `input`. A `search` tool loads deferred tools."""


@dataclass(frozen=True)
class Tool:
    """A tool that a model is offered. `name` begins with the namespace, if it has one."""

    name: str
    description: str = ""
    parameters: Json = field(default_factory=dict[str, object])
    namespace: str = ""
    kind: ToolKind = "function"
    is_deferred: bool = False
    """The model sees it only once it has searched for it."""

    def call(self, arguments: Json) -> "ToolCall":
        """Make a call to this tool."""
        text = json.dumps(arguments)
        return ToolCall(self.name, text, new_call_id(), namespace=self.namespace, kind=self.kind)


@dataclass(frozen=True)
class ToolCall:
    """One call that a model asked for. `arguments` is JSON."""

    name: str
    arguments: str
    id: str = field(default="", compare=False)
    extras: Json = field(default_factory=dict[str, object], compare=False, repr=False)
    """A provider's own fields, such as a signature that it wants back."""
    namespace: str = field(default="", compare=False)
    kind: ToolKind = field(default="function", compare=False)

    @property
    def values(self) -> Json:
        """The arguments. There are none if they cannot be read."""
        return parse_object(self.arguments) or {}

    @property
    def text(self) -> str:
        """The arguments that are text, whatever the tool calls them."""
        return " ".join(value for value in leaves_of(self.values) if isinstance(value, str))

    @property
    def is_complete(self) -> bool:
        """Whether it has a name, and a JSON object or nothing for its arguments."""
        is_readable = not self.arguments.strip() or parse_object(self.arguments) is not None
        return bool(self.name) and is_readable


@dataclass(frozen=True)
class Message:
    """One message of a request. A tool's result has the `call_id` of the call that it answers."""

    role: Role
    text: str = ""
    calls: Sequence[ToolCall] = ()
    call_id: str = ""
    is_error: bool = False
    media: int = 0
    """How many images, sounds and files it holds."""


@dataclass(frozen=True)
class Prompt:
    """All that one request gives the model."""

    messages: Sequence[Message]
    tools: Sequence[Tool] = ()

    def tool(self, name: str) -> Tool | None:
        """Return the tool of that name, if it is offered."""
        return next((tool for tool in self.tools if tool.name == name), None)

    @property
    def calls(self) -> list[ToolCall]:
        """The calls that the model has made so far."""
        return [call for message in self.messages for call in message.calls]

    @property
    def results(self) -> list[tuple[ToolCall, Message]]:
        """Each result with its call. Models reuse IDs, so that is the latest call with its ID."""
        latest: dict[str, ToolCall] = {}
        pairs: list[tuple[ToolCall, Message]] = []
        for message in self.messages:
            latest |= {call.id: call for call in message.calls}
            if message.role == "tool" and message.call_id in latest:
                pairs.append((latest[message.call_id], message))
        return pairs


@dataclass(frozen=True)
class Answer:
    """What the model said in answer to one request."""

    text: str = ""
    tool_calls: list[ToolCall] = field(default_factory=list[ToolCall])
    problem: str = ""
    """Why the answer is incomplete."""
    finish_reason: str = ""
    """`stop`, `tool_calls`, `length` or a provider's word. Empty after an error or a break."""
    reasoning: Json = field(default_factory=dict[str, object])
    """In its protocol's own form, since some providers want it back in the next request."""
    usage: Json | None = None
    """In its protocol's own form."""

    @classmethod
    def of(cls, text: str = "", calls: Sequence[ToolCall] = ()) -> "Answer":
        """Make a complete answer."""
        return cls(text, list(calls), finish_reason="tool_calls" if calls else "stop")


def new_call_id() -> str:
    """Make a random ID for a tool call."""
    return f"call{secrets.token_hex(6)}"


def objects_in(value: object) -> list[Json]:
    """List the objects in a JSON array. Any other value has none."""
    items = cast(list[object], value) if isinstance(value, list) else []
    return [cast(Json, item) for item in items if isinstance(item, dict)]


def as_object(value: object) -> Json:
    """Return the value if it is a JSON object, and otherwise an empty one."""
    return cast(Json, value) if isinstance(value, dict) else {}


def as_text(value: object) -> str:
    """Return a string as it is, nothing as "", and any other value as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def leaves_of(value: object) -> Iterator[object]:
    """Yield the strings, numbers, booleans and nulls in a JSON value."""
    if isinstance(value, dict):
        value = list(cast(Json, value).values())
    if isinstance(value, list):
        for item in cast(list[object], value):
            yield from leaves_of(item)
    else:
        yield value
