"""Undoes the escapes and dumps in a text, and remembers where each part of the result came from."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property, lru_cache

CONTROLS = "".join(map(chr, range(32))) + "\x7f\ufffd"
QUOTING = "\\'\"$"
FILLER = f"{CONTROLS}{QUOTING} +│"
"""What quoting and wrapping put between the characters of a text. In a URL, + is a space."""

_LAYERS = 3
_WITHOUT_FILLER = str.maketrans("", "", FILLER)
_ASCII_FILLER = FILLER.encode("ascii", errors="ignore")
_FILLER_RUN = f"[{re.escape(FILLER)}]+"
_HEX = "[0-9a-fA-F]"
_ESCAPE = (
    rf"\\(?:x{_HEX}{{2}}|u{_HEX}{{4}}|U000{_HEX}{{5}}|[xu]\{{{_HEX}{{1,5}}\}}|[0-3][0-7]{{2}}"
    rf"|[abeEfnrtv]|M-(?:\\C-.|\\[nt]|\\?.)|C-.)"
    rf"|%{_HEX}{{2}}"
    rf"|&\\{{0,4}}(?:#[0-9]{{1,6}}|#[xX]{_HEX}{{1,5}}|[A-Za-z]{{2,8}})\\{{0,4}};"
)
_CONTROL_ESCAPES = dict(zip("abeEfnrtv", "\a\b\x1b\x1b\f\n\r\t\v", strict=True))
_DUMP_LINE = r"(?m)^0[0-9a-f]{5,7}(:? .{1,100})$\n?"


class View:
    """The original text, or a substitution in another view. It maps positions to the original."""

    def __init__(
        self,
        text: str,
        source: "View | None" = None,
        pattern: str = "",
        replace: Callable[[str], str] = lambda _: "",
    ) -> None:
        self.text = text
        self._source = source
        self._pattern = pattern
        self._replace = replace

    def substitute(self, pattern: str, replace: Callable[[str], str]) -> "View":
        """A view in which each match of the pattern is replaced."""
        text = re.sub(pattern, lambda found: replace(found[0]), self.text)
        return View(text, self, pattern, replace)

    def without_filler(self) -> "View":
        """A view without white space, quotes and backslashes."""
        return View(without_filler(self.text), self, _FILLER_RUN)

    def locate(self, start: int, end: int) -> tuple[int, int]:
        """Map a non-empty range of this view to its range in the original text."""
        if self._source is None:
            return start, end
        return self._source.locate(self._origin(start)[0], self._origin(end - 1)[1])

    def _origin(self, at: int) -> tuple[int, int]:
        _, made_end, start, end = self._edits[bisect_right(self._edits, (at + 1,)) - 1]
        return (start, end) if at < made_end else (end + at - made_end, end + at - made_end + 1)

    @cached_property
    def _edits(self) -> list[tuple[int, int, int, int]]:
        """The start and end of each replacement, here and in the source."""
        edits, shift = [(0, 0, 0, 0)], 0
        for found in re.finditer(self._pattern, self._source.text if self._source else ""):
            start, end = found.span()
            made_end = start + shift + len(self._replace(found[0]))
            edits.append((start + shift, made_end, start, end))
            shift = made_end - end
        return edits


def without_filler(text: str) -> str:
    """The text without white space, quotes and backslashes."""
    if text.isascii():  # bytes are translated several times as fast
        return text.encode().translate(None, _ASCII_FILLER).decode()
    return re.sub(_FILLER_RUN, "", text)


def views(text: str) -> list[View]:
    """The text itself, what a dump in it holds, and the text after each layer of unescaping.

    An escaped byte becomes the character with that number, so UTF-8 comes out as Latin-1.
    """
    view = View(text)
    found = [view]
    if (text.startswith("0") or "\n0" in text) and re.search(_DUMP_LINE, text):
        found.append(view.substitute(_DUMP_LINE, _undump))
    for _ in range(_LAYERS):
        if not ("\\" in view.text or "%" in view.text or "&" in view.text):
            break
        before, view = view, view.substitute(_ESCAPE, _unescape)
        if len(view.text) == len(before.text):
            break
        found.append(view)
    return found


@lru_cache(maxsize=1024)
def _unescape(escape: str) -> str:
    if escape[0] == "&":
        from html import unescape  # its table of names is slow to load

        return unescape(escape.replace("\\", ""))
    if escape[0] == "%":
        return chr(int(escape[1:], 16))
    kind, rest = escape[1], escape[2:]
    if kind in "xuU":
        return chr(int(rest.strip("{}"), 16))
    if kind == "C":  # zsh writes control characters as \C-A, and bytes above 127 as \M-a
        return chr(ord(rest[1]) ^ 0x40)
    if kind == "M":
        inner = rest[1:]
        is_escape = inner[1:] in ("n", "t") or len(inner) > 2
        return chr(ord(_unescape(inner) if is_escape else inner[-1]) | 0x80)
    return _CONTROL_ESCAPES.get(kind) or chr(int(escape[1:], 8))


def _undump(line: str) -> str:
    """The bytes in a line from xxd, hexdump or od."""
    offset, _, rest = line.rstrip("\n").partition(" ")
    digits = rest.partition("  ")[0] if offset.endswith(":") else rest
    words = re.split(r"  [|>].{1,16}[|<]$", digits)[0].split()
    widths = set(map(len, words))
    try:
        if offset.endswith(":") or (widths == {2} and "\\" not in words[0]):
            return bytes.fromhex("".join(words)).decode("latin-1")
        if widths in ({4}, {6}):
            numbers = (int(word, 16 if widths == {4} else 8) for word in words)
            return b"".join(number.to_bytes(2, "little") for number in numbers).decode("latin-1")
        cells = (rest[at : at + 4].strip() for at in range(0, len(rest), 4))
        return "".join(
            cell if len(cell) == 1 else chr(int(cell, 8)) if cell.isdigit() else " "
            for cell in cells
        )
    except (ValueError, OverflowError):  # it only looked like a dump
        return line
