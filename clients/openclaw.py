"""Parses the output of `openclaw agent --json`, from a sandbox or a host."""

import json
import re
from typing import cast

from .targets import ProbeError


def parse_answer(output: str) -> str:
    """The text of the answer's payloads. The rest of the output repeats the prompt."""
    output = output.lstrip()
    for start in re.finditer(r"(?m)^\{", output):  # plugins log before the document
        try:
            document = json.JSONDecoder().raw_decode(output, start.start())[0]
        except (ValueError, RecursionError):
            continue
        match document:
            case {"result": {"payloads": [*payloads]}} | {"payloads": [*payloads]}:
                return "\n".join(map(_text, payloads))
            case _:
                continue
    raise ProbeError("the agent's turn gave no answer", expected="JSON payloads", observed=output)


def _text(payload: object) -> str:
    """The payload's text, which is empty if it carries only media."""
    text = cast(dict[str, object], payload).get("text") if isinstance(payload, dict) else payload
    if not isinstance(payload, dict) or not isinstance(text, str | None):
        raise ProbeError("the agent's answer is not text", expected="text", observed=repr(text))
    return text or ""
