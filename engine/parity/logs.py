"""Finds a script's assertions in its log, where their shell variables have been expanded."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..enums import Verdict
from ..shell_scripts.markers import Marker

_VARIABLE = re.compile(r"\$(?:[A-Za-z_]\w*|[\d?@*#]|([({]))")
_CLOSERS = {"(": ")", "{": "}"}
_DETAIL = " — "
"""Some scripts print this and a detail after the message."""


@dataclass(frozen=True)
class LogMatches:
    verdicts: dict[str, Verdict]
    """By message. One that the log does not settle is absent."""
    strays: list[Marker]
    """Failures that fit no message."""


def find_messages(messages: Sequence[str], markers: Sequence[Marker]) -> LogMatches:
    """A line belongs to the message that spells out the most of it."""
    patterns = {message: list(_literal_parts(message)) for message in messages}
    weights = {message: sum(map(len, parts)) for message, parts in patterns.items()}
    telling = [m for m, parts in patterns.items() if re.search(r"[^\W_]{2}", " ".join(parts))]
    owners: dict[str, tuple[str, ...]] = {}
    seen: dict[tuple[str, ...], list[Verdict]] = defaultdict(list)
    strays: list[Marker] = []
    for marker in markers:
        if marker.text not in owners:
            forms = {marker.text, marker.text.partition(_DETAIL)[0]}
            fitting = [m for m in telling if any(_fits(patterns[m], form) for form in forms)]
            best = max((weights[message] for message in fitting), default=0)
            owners[marker.text] = tuple(m for m in fitting if weights[m] == best)
        if owners[marker.text]:
            seen[owners[marker.text]].append(marker.verdict)
        elif marker.verdict is Verdict.FAIL:
            strays.append(marker)
    verdicts: dict[str, Verdict] = {}
    for tied, found in seen.items():
        # Messages that differ only in a variable need a line each, or nobody knows which passed.
        if Verdict.FAIL in found or found.count(Verdict.PASS) >= len(tied):
            for message in tied:
                verdicts[message] = Verdict.of([*found, verdicts.get(message, Verdict.PASS)])
    return LogMatches(verdicts, strays)


def _literal_parts(message: str) -> Iterator[str]:
    """What stands between its variables. One that is never closed takes the rest."""
    at = 0
    while found := _VARIABLE.search(message, at):
        yield message[at : found.start()]
        at, depth = found.end(), bool(found[1])
        while depth and at < len(message):
            depth += (message[at] == found[1]) - (message[at] == _CLOSERS[found[1]])
            at += 1
    yield message[at:]


def _fits(parts: list[str], text: str) -> bool:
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
