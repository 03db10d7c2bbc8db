"""How the release report puts things. Every text from a run passes `text`."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from ....engine import Verdict
from ....engine.helpers import escape_markdown, shorten, without_personal_details
from .grouping import HOSTS, Result, SetUp

UNKNOWN = "not recorded"

_LONGEST_TEXT = 400
_URL = re.compile(r"(?i)\b[a-z][a-z+]{1,15}://(?!github\.com/)[^\s\"'`<>)]+")


def text(value: object) -> str:
    """Literal in Markdown, and with no address of an endpoint."""
    return escape_markdown(
        shorten(without_personal_details(_URL.sub("[endpoint]", str(value))), _LONGEST_TEXT)
    )


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in dict.fromkeys(items))


def word(verdict: Verdict) -> str:
    return "not executed" if verdict is Verdict.NOT_EXECUTED else f"**{verdict}**"


def mode_name(mode: str) -> str:
    return f"`{mode.replace('-', '_')}`"


def case_name(result: Result) -> str:
    mode, case = result.place
    return f"{case.upper()} {mode_name(mode)}"


def day(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d}"


def host_name(set_up: SetUp) -> str:
    version = f" ({text(set_up.version)})" if set_up.version else ""
    return HOSTS[set_up.host] + version + (f", set-up {set_up.number}" if set_up.number else "")


def plugin_name(result: Result) -> str:
    """Empty if the scenario did not get as far as a plugin."""
    if result.fact("plugin") != "user":
        return "seatrial's probe plugin" if result.fact("plugin") else ""
    source = result.fact("plugin_commit") or result.fact("plugin_digest") or UNKNOWN
    dirty = ", with uncommitted changes" if result.fact("plugin_dirty") else ""
    return text(f"{result.fact('plugin_version') or 'no version'} at {str(source)[:19]}{dirty}")
