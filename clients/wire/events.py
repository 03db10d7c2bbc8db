"""Reads a body that is one JSON document or a stream of server-sent events, and writes events."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import cast

from .messages import objects_in
from .recorder import Json

LONGEST_ERROR = 2000
EVENT_STREAM = "text/event-stream"

_ERROR_EVENT = re.compile(r"event: *error\s*$|error:")
_NOT_SPACE = re.compile(r"\S")


class AnswerInterrupted(ConnectionError):
    """Raised while an answer streams, when no more of it will come. The client is cut off."""


def documents_in(raw: str) -> Iterator[Json]:
    """Yield the body's JSON objects. An error event, or what cannot be read, becomes an `error`."""
    lines = re.split(r"\r\n?|\n", raw)
    if any(map(_ERROR_EVENT.match, lines)):
        yield {"error": raw[-LONGEST_ERROR:]}
    data = [line[5:].strip() for line in lines if line.startswith("data:")]
    # An event's data may be spread over several lines.
    text = "\n".join(line for line in data if line != "[DONE]") if data else raw.strip()
    decoder, place = json.JSONDecoder(), 0
    while start := _NOT_SPACE.search(text, place):
        try:
            value, place = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            yield {"error": f"this is not JSON: {text[start.start() :][:LONGEST_ERROR]}"}
            return
        yield from objects_in(cast(object, value) if isinstance(value, list) else [value])


def first_error(items: Sequence[Json]) -> str:
    """Describe the first of these objects that is an error, or return ""."""
    for item in items:
        if item.get("error") or "error" in (item.get("object"), item.get("type")):
            said = json.dumps(item.get("error") or item)
            return f"an error in the answer: {said[:LONGEST_ERROR]}"
    return ""


def event(document: Json, name: str = "") -> bytes:
    """Write one server-sent event."""
    head = f"event: {name}\n" if name else ""
    return f"{head}data: {json.dumps(document)}\n\n".encode()
