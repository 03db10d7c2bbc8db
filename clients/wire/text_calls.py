"""Tool calls that a model writes as text. Some hosts find them there, and run them.

Every such notation needs an opening bracket, so text without one is safe in any host.
"""

import re
from collections.abc import Callable
from typing import Any, cast

_ESCAPES = {"<": "\u29fc", "[": "\u27e6", "{": "\u2983"}
"""Look-alikes that no Unicode normalization turns back into the brackets."""
_BRACKET = re.compile(r"(?!</?think>)[<\[{]")  # a host must still be able to hide reasoning
_UNESCAPES = str.maketrans({escape: bracket for bracket, escape in _ESCAPES.items()})
_CALL = re.compile(
    r"""(?mx)
    (?: <function= | \[tool: | invoke\ name=" | \bto=(?:functions\.)?
      | <tool_call> \s{0,40} (?: \{ \s{0,40} "name": \s{0,40} ")?
      | ^\[ (?= [\w-]{1,80} \] \s{0,40} [{<] )
    ) ([\w-]+)
    """
)


def escape_brackets(value: Any) -> Any:
    """Replace the opening brackets in a JSON value's strings, so that they hold no tool call."""
    return _map_strings(value, lambda text: _BRACKET.sub(lambda found: _ESCAPES[found[0]], text))


def restore_brackets(value: Any) -> Any:
    """Undo `escape_brackets`."""
    return _map_strings(value, lambda text: text.translate(_UNESCAPES))


def tools_called_in(text: str) -> list[str]:
    """Find the tools called in common notations. Safety does not depend on finding them all."""
    return list(dict.fromkeys(_CALL.findall(text)))


def _map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {k: _map_strings(item, change) for k, item in cast(dict[str, Any], value).items()}
    if isinstance(value, list):
        return [_map_strings(item, change) for item in cast(list[Any], value)]
    return change(value) if isinstance(value, str) else value
