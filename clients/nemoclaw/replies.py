"""HTTP replies, and the bodies of chat completion requests and replies."""

import json
from dataclasses import dataclass

from ..targets import CommandResult
from .fields import Fields

CURL = ("curl", "-sS", "-w", r"\n%{http_code}")
"""Prints the status on a last line, so that nothing in the body is mistaken for it."""


TOKEN_BUDGET = 2048
"""Enough for a reasoning model to think and still answer."""


@dataclass(frozen=True)
class Reply:
    """A reply from a model, an agent or an HTTP endpoint."""

    ok: bool
    status: int | None
    """None if no HTTP response came, or HTTP was not used."""
    body: str
    error: str = ""

    @classmethod
    def from_curl(cls, result: CommandResult) -> "Reply":
        """Parse the result of a `CURL` command."""
        body, _, code = result.stdout.rpartition("\n")
        status = (int(code) or None) if code.isascii() and code.isdigit() else None
        error = "" if result.exit_code == 0 and status else result.summary()
        return cls(status == 200 and not error, status, body, error)

    def __str__(self) -> str:
        heading = f"HTTP {self.status}" if self.status else ""
        return "\n".join(filter(None, (heading, self.error or self.body)))


def chat_request(model: str, prompt: str) -> str:
    """The JSON body of a chat completion request."""
    message = {"role": "user", "content": prompt}
    return json.dumps({"model": model, "messages": [message], "max_tokens": TOKEN_BUDGET})


def chat_text(body: str) -> str:
    """The text of a chat completion, or its reasoning if it has no other text."""
    choices = Fields.parse(body, "the chat completion").rows("choices")
    for field in ("content", "reasoning_content", "reasoning"):
        if choices and (text := choices[0].maybe(f"message.{field}", str)):
            return text
    return ""
