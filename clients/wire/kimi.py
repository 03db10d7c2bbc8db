"""A scripted model with Kimi's habits: it thinks aloud, and joins commands into one tool call."""

import json
import re

from .model import Json, ScriptedModel, messages_of, text_of, tools_of
from .recorder import Request

KIMI = "moonshotai/kimi-k2.6"
THOUGHT = "These words are the model's private reasoning."


class ScriptedKimi(ScriptedModel):
    """Asked to run `one` and `two`, it calls exec once, with `one; two`, and quotes the results."""

    def reply(self, request: Request) -> Json:
        return {"reasoning_content": THOUGHT, **(_use_tools(request) or super().reply(request))}


def _use_tools(request: Request) -> Json | None:
    messages = messages_of(request)
    if results := [text_of(message) for message in messages if message.get("role") == "tool"]:
        return {"content": "\n".join(results)}
    asked = "\n".join(text_of(message) for message in messages if message.get("role") == "user")
    sentence = re.search(r"exec tool to run ([^.]*)", asked)
    if not (sentence and "exec" in tools_of(request)):
        return None
    command = "; ".join(re.findall(r"`(\w+)`", sentence[1]))
    function = {"name": "exec", "arguments": json.dumps({"command": command})}
    call = {"index": 0, "id": "functions.exec:0", "type": "function", "function": function}
    return {"content": None, "tool_calls": [call]}
