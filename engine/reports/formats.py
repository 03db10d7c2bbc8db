"""Writes plain data as JSON and as YAML. The libraries' indenting writers are ten times slower."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, cast

from ..vocabulary import Json

_on_one_line = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
_WORDS = re.compile(r"[A-Za-z][\w./-]*(?:,? [\w./-]+)*", re.ASCII)
_CONSTANTS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
_BARRED_FROM_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def as_json(document: Json) -> str:
    """Indented, but for a step and for a list of words, which each take one line."""
    return f"{_json(document, '')}\n"


def _json(value: Any, indent: str) -> str:
    inner = f"{indent}  "
    if isinstance(value, dict) and (fields := cast(Json, value)) and "kind" not in fields:
        lines = (f"{inner}{_on_one_line(str(k))}: {_json(v, inner)}" for k, v in fields.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and (items := cast(list[Any], value)) and isinstance(items[0], dict):
        return "[\n" + ",\n".join(inner + _json(item, inner) for item in items) + f"\n{indent}]"
    return _on_one_line(value)


def as_yaml(document: Json) -> str:
    return "".join(_mapping(document, "", ""))


def _mapping(fields: Json, first: str, indent: str) -> Iterator[str]:
    for key, value in fields.items():
        if not (value and isinstance(value, dict | list | tuple)):
            yield f"{first}{_text(str(key))}: {_scalar(value)}\n"
        else:
            yield f"{first}{_text(str(key))}:\n"
            if isinstance(value, dict):
                yield from _mapping(cast(Json, value), f"{indent}  ", f"{indent}  ")
            else:
                yield from _sequence(cast(list[Any], value), indent)
        first = indent


def _sequence(items: list[Any], indent: str) -> Iterator[str]:
    for item in items:
        if not (item and isinstance(item, dict | list | tuple)):
            yield f"{indent}- {_scalar(item)}\n"
        elif isinstance(item, dict):
            yield from _mapping(cast(Json, item), f"{indent}- ", f"{indent}  ")
        else:
            yield f"{indent}-\n"
            yield from _sequence(cast(list[Any], item), f"{indent}  ")


def _scalar(value: Any) -> str:
    if isinstance(value, str):
        return _text(value)
    if value is None:
        return "null"
    if isinstance(value, float):
        number = repr(value).replace("inf", ".inf").replace("nan", ".nan")
        return number if "." in number else number.replace("e", ".0e")
    return _on_one_line(value)


@lru_cache(maxsize=1024)
def _text(text: str) -> str:
    """Bare only where no version of YAML could read it as anything else."""
    if _WORDS.fullmatch(text) and text.lower() not in _CONSTANTS:
        return f"{text}"
    return _BARRED_FROM_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", _on_one_line(text))
