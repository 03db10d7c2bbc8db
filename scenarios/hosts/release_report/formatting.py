"""Formats the release report's Markdown. Every text from a run must go through `escape`."""

import re
from collections.abc import Iterable, Sequence

from ....engine import Verdict
from ....engine.helpers import escape_markdown, shorten, without_personal_details
from .grouping import HOST_TITLES, Result, SetUp

UNKNOWN = "not recorded"

_LONGEST_TEXT = 400
_URL = re.compile(r"(?i)\b[a-z][a-z+]{1,15}://(?!github\.com/)[^\s\"'`<>)]+")


def escape(value: object, longest: int = _LONGEST_TEXT) -> str:
    """Escape a value for Markdown, and hide addresses and personal details."""
    public = without_personal_details(_URL.sub("[endpoint]", str(value)))
    return escape_markdown(shorten(public, longest))


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Lay out cells that are already escaped."""
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def bullets(items: Iterable[str]) -> str:
    """List each distinct item."""
    return "\n".join(f"- {item}" for item in dict.fromkeys(items))


def verdict_text(verdict: Verdict) -> str:
    """Write a verdict, in bold if it was executed."""
    return "not executed" if verdict is Verdict.NOT_EXECUTED else f"**{verdict}**"


def mode_name(mode: str) -> str:
    """Spell a mode as the plugin's settings do."""
    return f"`{mode.replace('-', '_')}`"


def host_name(set_up: SetUp) -> str:
    """Name a set-up by its host, version and number."""
    version = f" ({escape(set_up.version)})" if set_up.version else ""
    return (
        HOST_TITLES[set_up.host] + version + (f", set-up {set_up.number}" if set_up.number else "")
    )


def plugin_name(result: Result) -> str:
    """Name the plugin's build. It is "" if the scenario stopped before loading one."""
    if result.fact("plugin") != "user":
        return "seatrial's probe plugin" if result.fact("plugin") else ""
    source = result.fact("plugin_commit") or result.fact("plugin_digest") or UNKNOWN
    dirty = ", with uncommitted changes" if result.fact("plugin_dirty") else ""
    return escape(f"{result.fact('plugin_version') or 'no version'} at {str(source)[:19]}{dirty}")
