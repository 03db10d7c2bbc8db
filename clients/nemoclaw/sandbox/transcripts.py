"""OpenClaw's record of a conversation: which model it asked, and which tools it ran."""

from dataclasses import dataclass

from ..fields import Fields
from .client import SandboxClient

_FOLDER = "/sandbox/.openclaw/agents/main/sessions"


@dataclass(frozen=True)
class ToolCall:
    """One tool call and its result."""

    tool: str
    command: str | None
    output: str | None
    """None if no result was recorded."""
    failed: bool


@dataclass(frozen=True)
class Transcript:
    """One session of the agent."""

    models: list[str]
    """The names that the agent used, before the route replaced them."""
    calls: list[ToolCall]
    ending: str | None
    """Why the model stopped. None if the last message is not the model's."""


def read_transcript(sandbox: SandboxClient, session: str) -> Transcript:
    """Parse the transcript of one session."""
    path = f"{_FOLDER}/{session}.jsonl"
    text = sandbox.observe(["cat", path]).succeeded().stdout
    entries = [Fields.parse(line, path) for line in text.split("\n") if line.strip()]
    messages = [entry for entry in entries if entry.maybe("type", str) == "message"]
    answers = [entry for entry in messages if entry.need("message.role", str) == "assistant"]
    results = {entry.maybe("message.toolCallId", str): entry for entry in messages}
    return Transcript(
        [entry.need("message.model", str) for entry in answers],
        [
            _call(block, results.get(block.need("id", str)))
            for entry in answers
            for block in entry.rows("message.content")
            if block.maybe("type", str) == "toolCall"
        ],
        messages[-1].maybe("message.stopReason", str) if messages else None,
    )


def _call(block: Fields, result: Fields | None) -> ToolCall:
    parts = result and [part.maybe("text", str) or "" for part in result.rows("message.content")]
    return ToolCall(
        block.need("name", str),
        block.maybe("arguments.command", str),
        None if parts is None else "\n".join(parts),
        bool(result and result.maybe("message.isError", bool)),
    )
