"""Puts a model's tool calls together from the pieces in which providers stream them.

The protocol gives each call an index of its own, and its ID and name once. Real providers also
leave the index out, use one index or ID for every call, change the ID in each piece, repeat the
name, or split it.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from ..completions import functions_in
from ..messages import ToolCall, as_object, as_text, objects_in
from ..recorder import Json, parse_object

_STANDARD_FIELDS = ("index", "id", "type", "function")


def whole_call(entry: Json) -> ToolCall:
    """Read an entry of `tool_calls` in a request, where it is in one piece."""
    function = as_object(entry.get("function"))
    name, arguments = as_text(function.get("name")), as_text(function.get("arguments"))
    return ToolCall(name, arguments, as_text(entry.get("id")))


@dataclass
class _Fragment:
    """One piece of a call, or the pieces that have been joined so far."""

    index: str
    id: str
    name: str
    arguments: list[str]
    extras: Json

    @property
    def has_all_arguments(self) -> bool:
        ends = bool(self.arguments) and self.arguments[-1].rstrip()[-1:] in ("}", "")
        return ends and parse_object("".join(self.arguments)) is not None

    @property
    def opens_object(self) -> bool:
        return bool(self.arguments) and self.arguments[0].lstrip().startswith("{")

    def add(self, piece: "_Fragment") -> None:
        if piece.opens_object and self.arguments == ["{}"]:
            self.arguments = []
        self.id = self.id or piece.id
        self.name = _join_name(self.name, piece.name)
        self.arguments += piece.arguments
        self.extras |= piece.extras


def assemble_calls(parts: Sequence[Json], offered: Sequence[str]) -> list[ToolCall]:
    """Join the calls in one choice's deltas or message. `offered` names the request's tools."""
    calls: list[_Fragment] = []
    latest: dict[tuple[str, str], _Fragment] = {}
    for part in parts:
        for piece in _pieces(part):
            # Best match first. An empty index or ID matches any.
            keys = [(piece.index, piece.id), ("", piece.id), (piece.index, "")]
            call = next((latest[key] for key in keys if key in latest), None)
            if call and not _starts_another(call, piece, offered):
                call.add(piece)
            else:
                if call and not piece.name and piece.id in ("", call.id):
                    piece.name = call.name
                calls.append(call := piece)
            latest |= dict.fromkeys([*keys, (call.index, call.id), ("", "")], call)
    return [ToolCall(call.name, "".join(call.arguments), call.id, call.extras) for call in calls]


def _pieces(part: Json) -> list[_Fragment]:
    older = [{"function": function} for function in objects_in([part.get("function_call")])]
    pieces: list[_Fragment] = []
    for entry in [*objects_in(part.get("tool_calls")), *older]:
        function = next(iter(functions_in([entry])), dict[str, object]())
        given = function.get("arguments") or ""
        piece = _Fragment(
            index="" if entry.get("index") is None else str(entry["index"]),
            id=str(entry.get("id") or ""),
            name=str(function.get("name") or ""),
            arguments=[given if isinstance(given, str) else json.dumps(given)] if given else [],
            extras={k: v for k, v in entry.items() if k not in _STANDARD_FIELDS and v is not None},
        )
        if piece.id or piece.name or piece.arguments or piece.extras:
            pieces.append(piece)
    return pieces


def _starts_another(call: _Fragment, piece: _Fragment, offered: Sequence[str]) -> bool:
    if piece.index and call.index and piece.index != call.index:
        return bool(piece.name)
    has_other_id = bool(piece.id and call.id) and piece.id != call.id
    if has_other_id and piece.name:
        return piece.name != call.name or piece.opens_object or not piece.arguments
    if has_other_id and not piece.arguments:
        return call.has_all_arguments
    if piece.name and call.name and piece.name != call.name:
        continues_name = any(name.startswith(_join_name(call.name, piece.name)) for name in offered)
        return call.has_all_arguments or (call.name in offered and not continues_name)
    # Some providers send {} first, and then the real arguments.
    is_placeholder = call.arguments == ["{}"] and not (piece.name or piece.id)
    return piece.opens_object and not is_placeholder and call.has_all_arguments


def _join_name(start: str, piece: str) -> str:
    """A name's piece may repeat what came before it."""
    return piece if piece.startswith(start) else start + piece
