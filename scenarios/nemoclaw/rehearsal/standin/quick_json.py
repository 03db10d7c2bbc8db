"""JSON by the C parts alone. The `json` package imports `re`, which doubles the cost of a call."""

from __future__ import annotations

from _json import encode_basestring_ascii, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_int, parse_float, parse_constant = int, float, float


def loads(text: str) -> Any:
    defaults: Any = _Defaults
    return make_scanner(defaults)(text.lstrip(), 0)[0]


def dumps(value: Any, indent: str = "\n") -> str:
    """As `json.dumps` with an indent of 2."""
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, int | float):
        return repr(value)
    inner = f"{indent}  "
    if hasattr(value, "items"):
        ends, parts = "{}", [f"{dumps(str(k))}: {dumps(v, inner)}" for k, v in value.items()]
    else:
        ends, parts = "[]", [dumps(item, inner) for item in value]
    return f"{ends[0]}{inner}{f',{inner}'.join(parts)}{indent}{ends[1]}" if parts else ends
