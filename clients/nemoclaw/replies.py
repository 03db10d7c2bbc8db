"""Answers from a model, an agent or an HTTP endpoint inside the sandbox."""

from dataclasses import dataclass

from ..targets import CommandResult
from .fields import Fields

CURL = ("curl", "-sS", "-w", r"\n%{http_code}")
"""The status comes on a line of its own, so that nothing in a body can be taken for it."""


@dataclass(frozen=True)
class Reply:
    ok: bool
    status: int | None
    """None where no HTTP answer came, or HTTP was not used."""
    body: str
    error: str = ""

    @classmethod
    def from_curl(cls, result: CommandResult) -> "Reply":
        body, _, code = result.stdout.rpartition("\n")
        status = (int(code) or None) if code.isascii() and code.isdigit() else None
        error = "" if result.exit_code == 0 and status else result.summary()
        return cls(status == 200 and not error, status, body, error)

    def __str__(self) -> str:
        heading = f"HTTP {self.status}" if self.status else ""
        return "\n".join(filter(None, (heading, self.error or self.body)))


def chat_text(body: str) -> str:
    """What a chat completion says. Reasoning counts only where the model gave nothing else."""
    choices = Fields.parse(body, "the chat completion").rows("choices")
    for field in ("content", "reasoning_content", "reasoning"):
        if choices and (text := choices[0].maybe(f"message.{field}", str)):
            return text
    return ""
