"""Serialises plain data as JSON and as YAML.

For a large run, the standard library's indenting JSON writer is 50 times slower than orjson, and
PyYAML's C writer is 20 times slower than ryaml.
"""

import json
from collections.abc import Mapping

import orjson

from ..enums import Json

_INDENTED = orjson.OPT_INDENT_2 | orjson.OPT_NON_STR_KEYS | orjson.OPT_APPEND_NEWLINE
_NO_FOLDING = 2**30


def as_json(document: Mapping[str, object]) -> str:
    """Indented, with enums as their values."""
    try:
        encoded = orjson.dumps(document, option=_INDENTED)
    except orjson.JSONEncodeError:  # a product's number of over 64 bits, or half a surrogate pair
        encoded = f"{json.dumps(document, indent=2, ensure_ascii=False)}\n".encode(errors="replace")
    return encoded.decode()


def as_yaml(document: Json) -> str:
    """The same data as `as_json` gives, in block style and in the same order."""
    import ryaml  # imported late, so that `plan` and `list` start faster
    import yaml

    data = json.loads(as_json(document))
    return yaml.dump(
        data, Dumper=ryaml.RSafeDumper, sort_keys=False, allow_unicode=True, width=_NO_FOLDING
    )
