"""Finds a script's assertions in its log, where their shell variables have been expanded."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..enums import Verdict
from ..shell_scripts.markers import Marker

_VARIABLE = re.compile(r"\$(?:[A-Za-z_]\w*|[\d?@*#]|([({]))")
_CLOSERS = {"(": ")", "{": "}"}
_DETAIL = " — "
"""Some scripts print this and a detail after the message."""


def match_messages(
    messages: Sequence[str], markers: Sequence[Marker]
) -> tuple[dict[str, Verdict], list[str]]:
    """The verdict of each message that the log decides, and the failures that match no message.

    A line that matches several messages belongs to the one with the most literal text.
    """
    patterns = {message: list(_literal_parts(message)) for message in messages}
    weights = {message: sum(map(len, parts)) for message, parts in patterns.items()}
    specific = [m for m, parts in patterns.items() if re.search(r"[^\W_]{2}", " ".join(parts))]
    owners: dict[str, tuple[str, ...]] = {}
    seen: dict[tuple[str, ...], list[Verdict]] = defaultdict(list)
    unmatched: list[str] = []
    for marker in markers:
        if marker.text not in owners:
            forms = {marker.text, marker.text.partition(_DETAIL)[0]}
            matching = [m for m in specific if any(_matches(patterns[m], form) for form in forms)]
            best = max((weights[message] for message in matching), default=0)
            owners[marker.text] = tuple(m for m in matching if weights[m] == best)
        if owners[marker.text]:
            seen[owners[marker.text]].append(marker.verdict)
        elif marker.verdict is Verdict.FAIL:
            unmatched.append(marker.text)
    verdicts: dict[str, Verdict] = {}
    for tied, found in seen.items():
        # Messages that differ only in a variable pass only if there is a line for each.
        if Verdict.FAIL in found or found.count(Verdict.PASS) >= len(tied):
            for message in tied:
                verdicts[message] = Verdict.of([*found, verdicts.get(message, Verdict.PASS)])
    return verdicts, unmatched


def _literal_parts(message: str) -> Iterator[str]:
    """The text between a message's variables. An unclosed variable runs to the end."""
    at = 0
    while found := _VARIABLE.search(message, at):
        yield message[at : found.start()]
        at, depth = found.end(), bool(found[1])
        while depth and at < len(message):
            depth += (message[at] == found[1]) - (message[at] == _CLOSERS[found[1]])
            at += 1
    yield message[at:]


def _matches(parts: list[str], text: str) -> bool:
    if len(parts) == 1:
        return text == parts[0]
    first, *middle, last = parts
    text += "" if last else " "  # a variable that is empty leaves a space, which was stripped
    at, end = len(first), len(text) - len(last)
    if at > end or not (text.startswith(first) and text.endswith(last)):
        return False
    for part in middle:
        if (at := text.find(part, at, end)) < 0:
            return False
        at += len(part)
    return True
