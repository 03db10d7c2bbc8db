"""Finds secret values in text, however the product chose to print them.

Escapes are undone in the text, and quotes and white space are ignored, which covers the shells,
loggers and data formats. Only encodings that change every character, such as base64, are applied
to the secret instead.
"""

import base64
import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby
from threading import Lock
from typing import NamedTuple
from urllib.parse import quote, quote_plus

from ...clients.targets.output import strip_escapes
from .escaping import plain
from .unescaping import CONTROLS, FILLER, QUOTING, View, views, without_filler

SHORTEST_SECRET = 4
"""A shorter value cannot be told from ordinary text."""

_DISTINCT = 8
"""From this length on, ordinary lines do not join up to a value by chance."""
_LONG = 12
"""From this length on, a value is found whatever filler stands between its characters."""
_PART = 16
"""A part of a secret is masked if it has this many characters."""
_BLOCK = 8
_STRIDE = _PART - _BLOCK + 1
"""A text is sampled at this distance, so that any long enough part holds one sample whole."""
_MAX_REPEATS = 8
"""Keeps the search quick for a secret such as a long row of zeros."""
_MAX_SPLIT = 64
_MAX_REENCODED = 256
_MARGIN = 200
"""The most that a logger is taken to put before or after a line."""
_CHUNK = 2**21
"""How many characters are searched at once, since a search copies them."""
_WRAP = r"[\0\ufffd]?+(?:[ \\│]{0,200}+[\r\n]{1,3}+[ \t\\│]{0,200}+)?"
_RANDOM_WORD = r"(?<![A-Za-z0-9+/])(?=[A-Za-z+/]*+[0-9])[A-Za-z0-9+/]{20}"


class Span(NamedTuple):
    """A range to mask. `name` is empty for an undeclared credential."""

    start: int
    end: int
    name: str


class _Match(NamedTuple):
    start: int
    end: int
    name: str
    is_leak: bool
    """False for a partial or possibly accidental match, which is masked but not reported."""


class _Form(NamedTuple):
    name: str
    bare: str
    """Without filler."""
    is_leak: bool


class _Split(NamedTuple):
    """A secret that may stand on several lines, each with a logger's text around it."""

    name: str
    value: str
    lines: list[str]


def encoded_forms(value: str) -> set[str]:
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
        *(line for line in _lines(value) if len(line) >= _LONG),
        *_base64(data),
    }
    return {form for form in forms if len(form) >= SHORTEST_SECRET}


class SecretSet:
    """Secret values by name, and the search for them."""

    def __init__(self, changed: Callable[[], None] = lambda: None) -> None:
        self._changed = changed
        self._lock = Lock()
        self._values: set[str] = set()
        # Replaced, never changed in place, because other threads iterate over them.
        self._forms: dict[str, _Form] = {}
        self._small_forms: dict[str, _Form] = {}
        """The forms that `_blocks` cannot cover: short ones, and ones with filler at an end."""
        self._splits: list[_Split] = []

        self._blocks: dict[str, list[tuple[_Form, int]]] = {}
        """Each run of `_BLOCK` characters, with the forms and places in which it occurs."""
        self.reach = 4096
        """How far a secret may stretch, when it is wrapped, coloured or dumped."""

    def add(self, name: str, value: str) -> None:
        """Add a secret. This is thread-safe, and cheap if the value is already known."""
        if value in self._values:
            return
        with self._lock:
            if value not in self._values:
                self._add(name, value)
                self._changed()
                self._values.add(value)

    def _add(self, name: str, value: str) -> None:
        lines = _lines(value)
        # One line of a key gives much of it away. One line of a settings file may be ordinary.
        leaks = {line: bool(re.search(_RANDOM_WORD, line)) for line in lines if lines[1:]}
        leaks = {line: is_leak for line, is_leak in leaks.items() if len(line) >= _DISTINCT}
        leaks |= dict.fromkeys(_printed_forms(value), True)
        new = {
            text: _Form(name, without_filler(text), is_leak)
            for text, is_leak in leaks.items()
            if text not in self._forms or is_leak > self._forms[text].is_leak
        }
        for form in set(new.values()):
            for at in range(len(form.bare) - _BLOCK + 1 if len(form.bare) >= _PART else 0):
                places = self._blocks.setdefault(form.bare[at : at + _BLOCK], [])
                if len(places) < _MAX_REPEATS or places[-_MAX_REPEATS][0] is not form:
                    places.append((form, at))
        self._small_forms = self._small_forms | {
            text: form
            for text, form in new.items()
            if len(form.bare) < _PART or (text == value and text.strip(FILLER) != text)
        }
        self._forms = self._forms | new
        if len("".join(lines)) >= _DISTINCT and (lines[1:] or len(value) <= _MAX_SPLIT):
            self._splits = [*self._splits, _Split(name, value, lines)]
        self.reach = max(self.reach, 4096 + 8 * len(value.encode(errors="replace")))

    def spans(self, text: str) -> list[Span]:
        """Find secrets, and the long parts that truncation or an unknown escaping leaves."""
        if not self._forms:
            return []
        spans: list[Span] = []
        for view in views(text):
            bare = view.without_filler()
            spans += _to_spans(view, self._short_matches(view.text, bare.text, self._small_forms))
            spans += _to_spans(view, self._split_matches(view.text))
            spans += _to_spans(bare, self._long_matches(bare.text))
        # A dump's line is replaced with its line break, which should stay.
        return [Span(start, end - (text[end - 1] == "\n"), name) for start, end, name in spans]

    def names_in(self, text: str) -> list[str]:
        """The names of the secrets that appear whole, even inside or around terminal escapes."""
        if not self._forms:
            return []
        blocks = (text[at : at + _CHUNK + self.reach] for at in range(0, len(text), _CHUNK))
        texts = (each for block in blocks for each in {block, strip_escapes(block)})
        return sorted({n for each in texts for view in views(each) for n in self._leaks(view.text)})

    def unfinished_from(self, text: str) -> int:
        """The start of a possible secret that runs past the end of `text`, or else its length."""
        if not self._forms:
            return len(text)
        skipped = max(0, len(text) - self.reach)
        starts = [len(text) - skipped]
        for view in views(text[skipped:]):
            bare = view.without_filler()
            if begun := max(_overlap(bare.text, form.bare) for form in self._forms.values()):
                starts.append(bare.locate(len(bare.text) - begun, len(bare.text))[0])
            for split in self._splits:
                if split.lines[1:]:
                    last = view.text.rsplit("\n", split.value.count("\n") + 1)
                    first = len(last[0]) if last[split.value.count("\n") + 1 :] else 0
                    if (at := view.text.find(split.lines[0], first)) >= 0:
                        starts.append(view.locate(at, at + 1)[0])
        return skipped + min(starts)

    def _leaks(self, text: str) -> Iterator[str]:
        bare = without_filler(text)
        present = {each: form for each, form in self._forms.items() if form.bare in bare}
        yield from (f.name for f in present.values() if f.is_leak and len(f.bare) >= _LONG)
        short = {each: form for each, form in present.items() if len(form.bare) < _LONG}
        yield from (found.name for found in self._short_matches(text, bare, short) if found.is_leak)
        yield from (found.name for found in self._split_matches(text) if found.is_leak)

    def _short_matches(self, text: str, bare: str, forms: dict[str, _Form]) -> Iterator[_Match]:
        for each, form in forms.items():
            if form.bare in bare:
                for found in _pattern(each).finditer(text):
                    breaks = found[1].count("\n") - each.count("\n")
                    if len(form.bare) >= _LONG or breaks <= len(each) // 2:
                        is_leak = form.is_leak and (breaks <= 0 or len(each) >= _DISTINCT)
                        yield _Match(*found.span(1), form.name, is_leak)

    def _long_matches(self, bare: str) -> Iterator[_Match]:
        blocks, covered = self._blocks, 0
        for place in range(0, len(bare) - _BLOCK + 1, _STRIDE):
            # Whatever runs on past the last match also holds a sample near that match's end.
            if place + _PART > covered:
                for form, at in blocks.get(bare[place : place + _BLOCK], ()):
                    start, end = _extend_match(bare, place, form.bare, at)
                    if end - start >= _PART:
                        covered = max(covered, end)
                        yield _Match(start, end, form.name, False)

    def _split_matches(self, text: str) -> Iterator[_Match]:
        for name, value, lines in self._splits if "\n" in text else ():
            if lines[1:]:
                for start, end in _on_successive_lines(text, lines):
                    yield _Match(start, end, name, True)
            elif value[: len(value) // 2] in text or value[len(value) // 2 :] in text:
                for cut in range(1, len(value)):
                    for start, end in _on_successive_lines(text, [value[:cut], value[cut:]], 0):
                        yield _Match(start, end, name, len(value) >= _PART)


def _lines(value: str) -> list[str]:
    return [line for line in map(str.strip, value.splitlines()) if line]


def _printed_forms(value: str) -> set[str]:
    """What a value can look like in one of the views of a text."""
    data = value.encode(errors="surrogateescape")
    units = value.encode("utf-16-le", errors="surrogatepass")
    texts = {
        value,
        plain(value),
        data.decode("latin-1"),  # from escaped bytes
        "".join(map(chr, memoryview(units).cast("H"))),  # from JSON's surrogate pairs
    }
    # Whatever looks like an escape in the value itself is undone with the real ones.
    forms = {view.text for text in texts for view in views(text)}
    forms |= {data.hex(), data.hex().upper(), data.hex(" "), *_base64(data)}
    if len(value) >= _DISTINCT:
        forms.add(" ".join(value) if len(value) < _LONG else value)
        forms.add(value.replace("/", "-"))  # systemd's unit names
    if not value.isascii():
        for order in ("utf-16-le", "utf-16-be"):
            forms.add(plain(value.encode(order, errors="replace").decode(errors="replace")))
    if len(value) <= _MAX_REENCODED:
        inner = {json.dumps(value)[1:-1], quote(data, safe=""), data.hex(), *_base64(data)}
        rare = {form for text in inner for form in _base64(text.encode())}
        rare |= {*_base64(units), *_inside_base(data, base64.b32encode, 5)}
        rare |= {data.hex(":"), *(comma.join(map(str, data)) for comma in (" ", ","))}
        forms |= {form for form in rare if len(form) >= _DISTINCT}
    return {form for form in forms if len(form) >= SHORTEST_SECRET}


def _base64(data: bytes) -> set[str]:
    forms = _inside_base(data, base64.b64encode, 6)
    return forms | {form.replace("+", "-").replace("/", "_") for form in forms}


def _inside_base(data: bytes, encode: Callable[[bytes], bytes], bits: int) -> set[str]:
    """The characters that depend on `data` alone, at each offset within a longer encoded text."""
    return {
        encode(bytes(offset) + data)[
            -(-offset * 8 // bits) : (offset + len(data)) * 8 // bits
        ].decode()
        for offset in range(3 if bits == 6 else 5)
    }


def _to_spans(view: View, matches: Iterator[_Match]) -> list[Span]:
    return [Span(*view.locate(found.start, found.end), found.name) for found in matches]


def _on_successive_lines(
    text: str, pieces: list[str], after: int = _MARGIN
) -> Iterator[tuple[int, int]]:
    """Where each piece is on the line after the last one, at most `after` from its line's end."""
    first = pieces[0] if after else f"{pieces[0]}\n"
    start = text.find(first)
    while start >= 0:
        end = start + len(pieces[0])
        for piece in pieces[1:]:
            line = text.find("\n", end, end + after + 1) + 1
            at = text.find(piece, line, line + _MARGIN + len(piece)) if line else -1
            # One line may be between them, as an empty line of the secret is behind its prefix.
            if at < 0 or text.count("\n", line, at) > bool(after):
                break
            end = at + len(piece)
        else:
            yield start, end
        start = text.find(first, start + 1)


def _extend_match(text: str, place: int, form: str, at: int) -> tuple[int, int]:
    """Extend a match of `text[place]` with `form[at]` both ways, and return its range in `text`."""
    shift, start, end = at - place, place, place
    while start > max(0, -shift) and text[start - 1] == form[start - 1 + shift]:
        start -= 1
    while end < min(len(text), len(form) - shift) and text[end] == form[end + shift]:
        end += 1
    return start, end


def _overlap(text: str, form: str) -> int:
    """The length of the longest end of `text` with which `form` begins."""
    start = text.find(form[0], max(0, len(text) - len(form) + 1)) if form else -1
    while start >= 0:
        if form.startswith(text[start:]):
            return len(text) - start
        start = text.find(form[0], start + 1)
    return 0


@lru_cache(maxsize=256)
def _pattern(form: str) -> re.Pattern[str]:
    """A short form matches only with filler that quoting, wrapping or UTF-16 can have added."""
    bare = without_filler(form)
    if len(bare) >= _LONG:
        loose = f"[{re.escape(FILLER)}]*+".join(map(re.escape, bare))
    else:
        loose = _WRAP.join(
            _filler_pattern("".join(run)) if is_filler else _word_pattern("".join(run))
            for is_filler, run in groupby(form, FILLER.__contains__)
        )
    # A look-ahead, so that occurrences which overlap are all found.
    return re.compile(f"(?=({re.escape(form)}|{loose}))")


def _word_pattern(word: str) -> str:
    quoted = f"[{re.escape(QUOTING)}]{{0,16}}+"
    rest = (c if c.isascii() and c.isalnum() else quoted + re.escape(c) for c in word[1:])
    return _WRAP.join([re.escape(word[0]), *rest])


def _filler_pattern(run: str) -> str:
    """Quoting adds to a secret's own filler, and a space can become a line break or a plus."""
    blank = r"\0-\x20\x7f\ufffd+" if set(run) & set(f"{CONTROLS} ") else ""
    allowed = f"[{re.escape(QUOTING + run)}{blank}\\0\\ufffd]"
    needed = f"[{blank}]" if blank else re.escape(run[0])
    most = 40 * len(run)
    return f"(?={allowed}{{0,{most}}}?{needed}){allowed}{{1,{most}}}+"
