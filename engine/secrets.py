"""Finds secret values in text, however the product chose to print them."""

import base64
import json
import re
from collections.abc import Callable
from functools import lru_cache
from threading import Lock
from typing import NamedTuple
from urllib.parse import quote, quote_plus

from .inert import plain

SHORTEST_SECRET = 4
"""A shorter value cannot be told from ordinary text."""

_LONG = 12
"""From this length on, a value is also found when wrapped or spaced out."""
_PART = 16
"""So many characters of a secret in a row are masked even without the rest."""
_BLOCK = 10
_SEARCHED = 2**21
"""So many characters at once, since a search copies them."""
_GAP = " \t\r\n\0\ufffd│"
_WITHOUT_GAPS = str.maketrans("", "", _GAP)


class Span(NamedTuple):
    start: int
    end: int
    name: str


def encodings(value: str) -> set[str]:
    """The value as plain, URL-escaped, JSON-escaped, hexadecimal and base64 text."""
    data = value.encode(errors="surrogateescape")
    escaped = {quote(data), quote(data, safe=""), quote_plus(data), quote(data, safe="!*'()")}
    as_json = json.dumps(value)[1:-1]
    forms = {
        value,
        *escaped,
        *(re.sub(r"%[0-9A-F]{2}", lambda found: found[0].lower(), form) for form in escaped),
        as_json,
        as_json.replace("/", r"\/"),
        json.dumps(as_json)[1:-1],
        json.dumps(value, ensure_ascii=False)[1:-1],
        repr(value)[1:-1],
        data.hex(),
        data.hex().upper(),
        *(line.strip() for line in value.splitlines() if len(line.strip()) >= _LONG),
    }
    for offset in range(3):
        # Inside a longer base64 text, the characters at each end also depend on their neighbours.
        encoded = base64.b64encode(bytes(offset) + data).decode()
        core = encoded[(0, 2, 3)[offset] : (offset + len(data)) * 8 // 6]
        forms |= {core, core.replace("+", "-").replace("/", "_")}
    return {form for form in forms if len(form) >= SHORTEST_SECRET}


class SecretSet:
    def __init__(self, changed: Callable[[], None] = lambda: None) -> None:
        self._changed = changed
        self._lock = Lock()
        self._values: set[str] = set()
        # Replaced, never changed in place, because other threads read them.
        self._short: dict[str, str] = {}
        self._long: dict[str, str] = {}
        self._blocks: list[tuple[str, int, str]] = []

    def add(self, name: str, value: str) -> None:
        """Safe from several threads, and cheap if the value is already known."""
        if value not in self._values:
            with self._lock:
                self._add(name, value)
                self._values.add(value)

    def _add(self, name: str, value: str) -> None:
        short, long = dict(self._short), dict(self._long)
        for form in encodings(value):
            if len(squeezed := form.translate(_WITHOUT_GAPS)) >= _LONG:
                long.setdefault(squeezed, name)
            else:
                short.setdefault(form, name)
        self._short, self._long = short, long
        # Spaced so that any long enough part of a form holds one block whole.
        self._blocks = [
            (form[at : at + _BLOCK], at, form)
            for form in long
            for at in range(0, len(form) - _BLOCK + 1, _PART - _BLOCK + 1)
        ]
        self._changed()

    @property
    def reach(self) -> int:
        """How far a secret may stretch, when it is wrapped or coloured."""
        return 4096 + 4 * max(map(len, (*self._short, *self._long)), default=0)

    def spans(self, text: str) -> list[Span]:
        squeezed = text.translate(_WITHOUT_GAPS) if self._long else ""
        present = [(_spaced(form), name) for form, name in self._long.items() if form in squeezed]
        present += [(_exact(form), name) for form, name in self._short.items() if form in text]
        return [
            Span(*found.span(1), name)
            for pattern, name in present
            for found in pattern.finditer(text)
        ]

    def partial_spans(self, text: str) -> list[Span]:
        """Long parts of a secret, as a cut, a wrap or an unknown escaping leaves them."""
        if len(text) < _PART:
            return []
        return [
            Span(start, end, self._long[form])
            for block, at, form in self._blocks
            if block in text
            for found in _exact(block).finditer(text)
            for start, end in [_agreeing(text, found.start(), form, at)]
            if end - start >= _PART
        ]

    def names_in(self, text: str) -> list[str]:
        """The secrets that are there whole, even if only inside or around terminal escapes."""
        if not (self._short or self._long):
            return []
        blocks = (text[at : at + _SEARCHED + self.reach] for at in range(0, len(text), _SEARCHED))
        forms = (form for block in blocks for form in {block, plain(block)})
        return sorted({span.name for form in forms for span in self.spans(form)})

    def unfinished_from(self, text: str) -> int:
        """Where a secret may have begun that runs past the end of `text`; else its length."""
        squeezed = text.translate(_WITHOUT_GAPS)
        begun = max((_overlap(squeezed, form) for form in self._long), default=0)
        start = len(text)
        for _ in range(begun):
            start -= 1
            while text[start] in _GAP:
                start -= 1
        return min([start, *(len(text) - _overlap(text, form) for form in self._short)])


def _agreeing(text: str, place: int, form: str, at: int) -> tuple[int, int]:
    """How far `text` agrees with `form` on each side of where they are known to meet."""
    shift, start, end = at - place, place, place
    while start > max(0, -shift) and text[start - 1] == form[start - 1 + shift]:
        start -= 1
    while end < min(len(text), len(form) - shift) and text[end] == form[end + shift]:
        end += 1
    return start, end


def _overlap(text: str, form: str) -> int:
    """The length of the longest end of `text` with which `form` begins."""
    start = text.find(form[0], max(0, len(text) - len(form) + 1))
    while start >= 0:
        if form.startswith(text[start:]):
            return len(text) - start
        start = text.find(form[0], start + 1)
    return 0


# Look-aheads, so that occurrences which overlap are all found.
@lru_cache(maxsize=256)
def _exact(form: str) -> re.Pattern[str]:
    return re.compile(f"(?=({re.escape(form)}))")


@lru_cache(maxsize=256)
def _spaced(form: str) -> re.Pattern[str]:
    return re.compile(f"(?=({f'[{_GAP}]*+'.join(map(re.escape, form))}))")
