"""The model that a host talks to when there is no real one. It speaks every protocol."""

from collections.abc import Callable, Sequence

from .messages import Answer, Prompt, ToolCall, as_object, objects_in
from .protocols import protocol_of
from .recorder import Json, Request, Response

Script = Callable[[Prompt], Sequence[ToolCall]]
"""Gives the calls to make next, or none once the model is to reply."""

_DEEPEST = 8
_LONGEST_ECHO = 2000


class QuotingModel:
    """Makes the calls that `script` asks for, and then quotes the lines that contain a cue."""

    def __init__(self, cues: Sequence[str] = ()) -> None:
        self.script: Script = lambda _: ()
        self._cues = cues

    def __call__(self, request: Request) -> Response:
        protocol = protocol_of(request)
        if not (prompt := protocol.read_request(request)).messages:
            return protocol.error(400, "The request has no messages.")
        return protocol.write_answer(request, self._answer(prompt))

    def _answer(self, prompt: Prompt) -> Answer:
        if not prompt.tools:  # the host wants a title, a summary or a rewritten query
            return Answer.of(prompt.messages[-1].text[-_LONGEST_ECHO:])
        if calls := self.script(prompt):
            return Answer.of(calls=calls)
        lines = [line for message in prompt.messages for line in message.text.splitlines()]
        quoted = [line.strip() for line in lines if any(cue in line for cue in self._cues)]
        return Answer.of("\n".join(dict.fromkeys(quoted)) or "I was sent nothing about that.")


def arguments_for(schema: Json, text: str) -> Json:
    """Make arguments that fit a tool's schema, with `text` in each required string.

    If no required parameter takes text, the first optional one that does gets it.
    """
    return as_object(_example({"type": "object", **schema}, schema, text, 0)) or {"query": text}


def _example(schema: Json, root: Json, text: str, depth: int) -> object:
    if depth > _DEEPEST:
        return None
    schema = _first_choice(schema, root)
    match schema:
        case {"const": value} | {"enum": [value, *_]}:
            return value
        case {"type": "array"}:
            item = _example(as_object(schema.get("items")), root, text, depth + 1)
            return [item] * int(schema.get("minItems") or 1)
        case {"type": "integer" | "number"}:
            return schema.get("default") or schema.get("minimum") or 1
        case {"type": "boolean"}:
            return schema.get("default", False)
        case {"type": "object"} | {"properties": _}:
            properties = as_object(schema.get("properties")).items()
            made = {k: _example(as_object(v), root, text, depth + 1) for k, v in properties}
            names = [name for name in made if name in (schema.get("required") or ())]
            with_text = [name for name in made if repr(text) in repr(made[name])]
            extra = [] if set(names) & set(with_text) else with_text[:1]
            return {name: made[name] for name in (*names, *extra)}
        case _:
            return text[: schema.get("maxLength")]


def _first_choice(schema: Json, root: Json) -> Json:
    """Follow a reference, and settle on one of a union's types."""
    for key in ("anyOf", "oneOf", "allOf"):
        choices = [each for each in objects_in(schema.get(key)) if each.get("type") != "null"]
        schema = schema | next(iter(choices), Json())
    if isinstance(reference := schema.get("$ref"), str):
        target = root
        for name in reference.split("/")[1:]:
            target = as_object(target.get(name))
        schema = schema | target
    match schema.get("type"):
        case ["null", str(kind), *_] | [str(kind), *_]:
            return schema | {"type": kind}
        case _:
            return schema
