"""OpenClaw's record of a conversation: which model it asked, and which tools it ran."""

from dataclasses import dataclass

from ...targets import Unsupported
from ..fields import Fields, InternalRecord
from .client import SandboxClient

_FOLDER = "/sandbox/.openclaw/agents/main"
_ABSENT = 44
# From 2026.8.1, OpenClaw keeps the same lines in SQLite, and later it compresses some of them.
_FROM_DATABASE = """
const [file, session] = process.argv.slice(1);
const database = new (require("node:sqlite").DatabaseSync)(file, { readOnly: true });
database.exec("PRAGMA busy_timeout = 10000");
const query = "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq";
for (const row of database.prepare(query).all(session))
  console.log(row.event_json ?? String(require("node:zlib").zstdDecompressSync(row.event_zstd)));
"""
_READ = f"""
[ ! -f "$1" ] || exec cat "$1"
[ -f "$2" ] || exit {_ABSENT}
node -e "$4" "$2" "$3" || exit {_ABSENT}
"""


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
    places = f"{_FOLDER}/sessions/{session}.jsonl", f"{_FOLDER}/agent/openclaw-agent.sqlite"
    result = sandbox.observe(["sh", "-c", _READ, "sh", *places, session, _FROM_DATABASE])
    if result.exit_code == _ABSENT or not result.succeeded().stdout.strip():
        raise Unsupported("OpenClaw keeps this session's transcript in no known place")
    lines = filter(str.strip, result.stdout.split("\n"))
    entries = [InternalRecord.parse(line, "OpenClaw's transcript") for line in lines]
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
