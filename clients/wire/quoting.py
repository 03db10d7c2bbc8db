"""A scripted model for agent hosts. It can repeat only what it was sent."""

import json
import secrets
from collections.abc import Mapping, Sequence

from .model import Json, ScriptedModel, calls_of, messages_of, text_of, tools_of
from .recorder import Request

NOTHING_TO_QUOTE = "I was sent nothing about that."


class QuotingModel(ScriptedModel):
    """Calls each tool of its script that is on offer, once, and then quotes lines back."""

    def __init__(
        self, key: str, name: str, script: Mapping[str, Json], cues: Sequence[str]
    ) -> None:
        """`script` has the arguments for each tool. Only lines that hold a cue are quoted."""
        super().__init__(key, [name])
        self.script = script
        self._cues = cues

    def reply(self, request: Request) -> Json:
        messages = messages_of(request)
        if not (offered := tools_of(request)):  # a title, or a rewritten query
            return {"content": text_of(messages[-1])}
        called = {call.get("name") for message in messages for call in calls_of(message)}
        for name, arguments in self.script.items():
            if name in offered and name not in called:
                function = {"name": name, "arguments": json.dumps(arguments)}
                call = {"index": 0, "id": f"call{secrets.token_hex(6)}", "type": "function"}
                return {"content": None, "tool_calls": [{**call, "function": function}]}
        lines = [line for message in messages for line in text_of(message).splitlines()]
        quoted = [line.strip() for line in lines if any(cue in line for cue in self._cues)]
        return {"content": "\n".join(dict.fromkeys(quoted)) or NOTHING_TO_QUOTE}
