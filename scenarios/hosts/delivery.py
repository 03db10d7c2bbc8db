"""Measures how much of a text reached the model, through whatever a host has wrapped it in."""

import html
import json
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass

_ESCAPES = re.compile(r'(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4}))+')
_SHORTEST_PART = 16
"""Fewer characters than this could be there by chance."""


def readings_of(text: str) -> list[str]:
    """List the text as it is, and as it reads without a host's JSON or XML escapes."""
    once = _unescape(text)
    return list(dict.fromkeys([text, html.unescape(text), once, _unescape(once)]))


def _unescape(text: str) -> str:
    return _ESCAPES.sub(lambda found: json.loads(f'"{found[0]}"'), text)


def _squeeze(text: str) -> str:
    return "".join(text.split())


def holds(received: str, sent: str, *, anywhere: bool = False) -> bool:
    """Tell whether all of `sent` is in `received`.

    A short text could be there by chance, so it must stand as words of its own, unless `anywhere`.
    """
    if len(wanted := _squeeze(sent)) >= _SHORTEST_PART or anywhere:
        return any(wanted in _squeeze(reading) for reading in readings_of(received))
    words = r"\s*".join(map(re.escape, sent.split()))
    alone = re.compile(rf"(?<![A-Za-z0-9])(?<!\d\.){words}(?![A-Za-z0-9]|\.\d)")
    return not wanted or any(map(alone.search, readings_of(received)))


@dataclass(frozen=True)
class Loss:
    """What is left of a text that did not arrive whole."""

    sent: str
    head: int
    tail: int
    """How many characters of its start and of its end arrived."""
    is_cut: bool
    """False if the lines between those arrived too, but some of them were changed."""

    @property
    def is_total(self) -> bool:
        return self.is_cut and not (self.head or self.tail)

    def __str__(self) -> str:
        size = f"{len(self.sent):,} characters"
        if not self.is_cut:
            return f"it was changed at character {self.head + 1:,} of {size}: {self._excerpt}"
        if self.is_total:
            return f"none of its {size} arrived"
        ends = [f"first {self.head:,}"] * bool(self.head) + [f"last {self.tail:,}"] * bool(
            self.tail
        )
        return f"only the {' and the '.join(ends)} of its {size} arrived"

    @property
    def _excerpt(self) -> str:
        return json.dumps(
            self.sent[self.head :].lstrip().partition("\n")[0][:60], ensure_ascii=False
        )


def loss_of(sent: str, received: str) -> Loss | None:
    """Return what was lost of `sent`, or None if only its white space or escaping has changed."""
    if holds(received, sent):
        return None
    losses = [_loss(sent, _squeeze(reading)) for reading in _with_and_without_numbers(received)]
    if len(_squeeze(sent)) >= _SHORTEST_PART and any(each.head == len(sent) for each in losses):
        return None
    return max(losses, key=lambda each: each.head + each.tail)


def _with_and_without_numbers(received: str) -> Sequence[str]:
    """A tool that reads a file may number its lines."""
    readings = readings_of(received)
    return [*readings, *(re.sub(r"(?m)^ *\d+[:|\t→]", "", each) for each in readings)]


def _loss(sent: str, received: str) -> Loss:
    def longest(part: Callable[[int], str], most: int) -> int:
        size = (
            bisect_left(range(most + 1), True, key=lambda n: _squeeze(part(n)) not in received) - 1
        )
        return size if len(_squeeze(part(size))) >= _SHORTEST_PART else 0

    head = longest(lambda n: sent[:n], len(sent))
    # The end is sought only after the start, since a text may repeat itself.
    start = _squeeze(sent[:head])
    received = received.partition(start)[2] if start else received
    tail = longest(lambda n: sent[len(sent) - n :], len(sent) - head)
    middle = _squeeze(sent[head : len(sent) - tail])
    lines = sent[head : len(sent) - tail].splitlines()
    sample = [_squeeze(line) for line in lines if line.strip()][:200]
    found = sum(line in received for line in sample if len(line) >= _SHORTEST_PART)
    has_room = len(received) - len(_squeeze(sent[len(sent) - tail :])) >= len(middle) * 0.9
    is_changed = has_room and (found * 2 > len(sample) or bool(head and tail))
    return Loss(sent, head, tail, is_cut=not is_changed)
