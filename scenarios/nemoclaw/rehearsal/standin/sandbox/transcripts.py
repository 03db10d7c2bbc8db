"""Where OpenClaw keeps the lines of a session: in a file, or in later releases in SQLite."""

import os

from ..containers import Container
from ..core import say, since, write


def save_transcript(container: Container, session: str, lines: list[str]) -> None:
    """Save the lines of one session."""
    folder = f"{container.fs}/sandbox/.openclaw/agents/main"
    if not since("0.0.143"):
        file = f"{folder}/sessions/{session.replace('/', '_')}.jsonl"
        return write(file, "\n".join([*lines, ""]))
    import sqlite3

    os.makedirs(f"{folder}/agent", exist_ok=True)
    with sqlite3.connect(f"{folder}/agent/openclaw-agent.sqlite") as database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute(
            "CREATE TABLE IF NOT EXISTS transcript_events(session_id, seq, event_json)"
        )
        rows = [(session, *each) for each in enumerate(lines)]
        database.executemany("INSERT INTO transcript_events VALUES (?, ?, ?)", rows)


def print_transcript(file: str, session: str) -> None:
    """Print a session's lines from the database."""
    import sqlite3

    query = "SELECT event_json FROM transcript_events WHERE session_id = ? ORDER BY seq"
    for (line,) in sqlite3.connect(file).execute(query, [session]):
        say(line)
