"""Compares a tool's input schema with the one that reached the model, parameter by parameter.

Both are first flattened, so that a reference that was inlined, or a union that was merged, counts
as no change.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import cast
from urllib.parse import unquote

from ....clients.wire.messages import as_object, as_text, objects_in
from ....engine import Json

_UNIONS = ("anyOf", "oneOf")
_CONSTRAINTS = (
    *("default", "format", "pattern", "minimum", "maximum", "exclusiveMinimum"),
    *("exclusiveMaximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems"),
    *("uniqueItems", "description"),
)
_MOST_VISITS = 20_000
_DEEPEST = 40


@dataclass
class _Parameter:
    types: set[str] = field(default_factory=set[str])
    values: set[str] = field(default_factory=set[str])
    """What `enum` and `const` allow."""
    keywords: set[str] = field(default_factory=set[str])
    is_required: bool = False
    takes_any_value: bool = False


@dataclass(frozen=True)
class Change:
    """What a host did to a parameter, such as `filter.tags[]`."""

    what: str
    path: str
    breaks: bool = False


def _resolve(reference: str, root: Json) -> Json | None:
    target: object = root
    for part in unquote(reference).split("/")[1:]:
        key = part.replace("~1", "/").replace("~0", "~")
        if isinstance(target, list):
            target = {str(n): item for n, item in enumerate(cast(list[object], target))}
        if (target := as_object(target).get(key)) is None:
            return None
    return as_object(target)


def has_dangling_reference(schema: Json) -> bool:
    """Tell whether a `$ref` points to a place that the schema does not have."""
    waiting: list[object] = [schema]
    while waiting:
        node = waiting.pop()
        if isinstance(node, list):
            waiting += cast(list[object], node)
        elif node := as_object(node):
            reference = as_text(node.get("$ref"))
            if reference.startswith("#/") and _resolve(reference, schema) is None:
                return True
            waiting += node.values()
    return False


class _Flattener:
    def __init__(self, root: Json) -> None:
        self.parameters: dict[str, _Parameter] = {}
        self._root, self._visits = root, 0
        self._visit(root, "", ("#",), in_union=False)

    def _visit(self, schema: Json, path: str, within: tuple[str, ...], *, in_union: bool) -> None:
        self._visits += 1
        if self._visits > _MOST_VISITS or len(within) > _DEEPEST:
            return
        self._note(schema, self.parameters.setdefault(path, _Parameter()))
        deeper = (*within, "")
        if (reference := as_text(schema.get("$ref"))) and reference not in within:
            target = _resolve(reference, self._root) or {}
            self._visit(target, path, (*within, reference), in_union=in_union)
        for key in (*_UNIONS, "allOf"):
            for branch in objects_in(schema.get(key)):
                self._visit(branch, path, deeper, in_union=in_union or key in _UNIONS)
        required = schema.get("required")
        for name, inner in as_object(schema.get("properties")).items():
            own = f"{path}.{name}" if path else name
            self._visit(as_object(inner), own, deeper, in_union=False)
            if isinstance(required, list) and name in required and not in_union:
                self.parameters.setdefault(own, _Parameter()).is_required = True
        items = schema.get("items")
        for inner in [*objects_in([items]), *objects_in(items or schema.get("prefixItems"))]:
            self._visit(inner, f"{path}[]", deeper, in_union=False)

    @staticmethod
    def _note(schema: Json, parameter: _Parameter) -> None:
        kinds, values = schema.get("type"), schema.get("enum")
        listed = cast(list[object], kinds) if isinstance(kinds, list) else [kinds]
        types = {str(kind).casefold() for kind in listed if kind}
        parameter.types |= types | ({"null"} if schema.get("nullable") else set())
        allowed = cast(list[object], values) if isinstance(values, list) else []
        allowed = [*allowed, *([schema["const"]] if "const" in schema else [])]
        parameter.values |= {as_text(value) for value in allowed if value is not None}
        parameter.takes_any_value |= bool(types - {"null"}) and not allowed
        parameter.keywords |= {key for key in _CONSTRAINTS if schema.get(key) not in (None, "")}


def parameter_names(schema: Json) -> list[str]:
    """List the names of the top-level parameters."""
    return [path for path in _Flattener(schema).parameters if path and not {*".["} & {*path}]


def has_union_at_root(schema: Json) -> bool:
    """Tell whether the schema is a choice between objects, which some providers refuse."""
    return any(key in schema for key in (*_UNIONS, "allOf"))


def compare_schemas(sent: Json, received: Json) -> Iterator[Change]:
    """Yield what differs for a model. Below a parameter that was lost, nothing more is said."""
    ours, theirs = _Flattener(sent).parameters, _Flattener(received).parameters
    lost = [path for path in ours if path not in theirs]
    for path, before in ours.items():
        if after := theirs.get(path):
            yield from _compare_parameters(path, before, after) if path else ()
        elif not any(path.startswith((f"{other}.", f"{other}[")) for other in lost):
            # Without the type of a list's plain items, a model can still fill it.
            has_fields = any(other.startswith(f"{path}.") for other in lost)
            is_detail = path.endswith("[]") and not has_fields
            yield Change("dropped the item type of" if is_detail else "lost", path, not is_detail)
    for path in (path for path in theirs if path not in ours and not {*".["} & {*path}):
        yield Change("added the parameter", path)
    is_closed = received.get("additionalProperties") is False and not received.get("properties")
    if is_closed and sent.get("additionalProperties") is not False and has_union_at_root(received):
        yield Change("added `additionalProperties: false`, which no arguments satisfy, to", "")


def _compare_parameters(path: str, before: _Parameter, after: _Parameter) -> Iterator[Change]:
    types = after.types | ({"integer"} if "number" in after.types else set[str]())
    if after.types and (gone := before.types - types - {"null"}):
        is_usable = bool(before.types & types - {"null"}) or (
            gone == {"number"} and "integer" in types
        )
        what = f"changed the type from {_either(before.types)} to {_either(after.types)} of"
        yield Change(what, path, breaks=not is_usable)
    elif before.types and not after.types:
        yield Change("dropped `type` from", path)
    if after.values and not after.takes_any_value and before.values - after.values:
        yield Change("dropped allowed values from", path, breaks=True)
    elif before.values and not after.values:
        yield Change("dropped `enum` from", path)
    if before.is_required != after.is_required:
        yield Change("made required" if after.is_required else "made optional", path)
    for keyword in sorted(before.keywords - after.keywords):
        yield Change(f"dropped `{keyword}` from", path)


def _either(types: set[str]) -> str:
    return " or ".join(sorted(types))
