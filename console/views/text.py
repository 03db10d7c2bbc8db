"""Styled text. Roles replace markup, so that no content can ever be read as a style."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size

from ...engine.enums import Verdict
from ...engine.redaction.escaping import one_line, plain

Span = tuple[str, str]
"""A text and its role. The theme maps each role to a style."""
Spans = list[Span]


def spans(*parts: str | Span) -> Spans:
    """Make one row from texts, with or without roles, removing control characters."""
    pairs = [(part, "") if isinstance(part, str) else part for part in parts]
    return [(one_line(text), role) for text, role in pairs if text]


def width_of(row: Sequence[Span]) -> int:
    """The width of a row in terminal cells."""
    return sum(cell_len(text) for text, _ in row)


@lru_cache(maxsize=1024)
def fit(text: str, width: int) -> str:
    """Pad or cut a text to that width. The middle is cut, since IDs differ at both ends."""
    text = one_line(text)
    if cell_len(text) > width > 4:
        tail = text[len(text) - width // 2 :]
        text = f"{set_cell_size(text, width - 1 - cell_len(tail))}…{tail}"
    return set_cell_size(text, max(width, 0))


def clip(text: str, width: int) -> str:
    """Cut the end off a sentence that is wider than this."""
    text = one_line(text[: 4 * max(width, 0) + 100])
    if cell_len(text) <= width:
        return text
    return f"{set_cell_size(text, width - 1)}…" if width > 1 else ""


def prose(text: str) -> Spans:
    """A sentence in which the text between backticks is highlighted."""
    return spans(*((piece, "accent" if n % 2 else "") for n, piece in enumerate(text.split("`"))))


def bar(share: float, length: int, role: str) -> Spans:
    """A progress bar. It is empty only for nothing, and full only for all."""
    filled = max(int(share * length), share > 0)
    return [("━" * filled, role), ("─" * (length - filled), "faint")]


@dataclass(frozen=True)
class Line:
    """A line of styled text that can be wrapped to any width."""

    parts: Spans
    hang: int = 0
    """The indent of the rows that it wraps onto."""
    is_verbatim: bool = False
    """The command line does not wrap it, since it may be copied or searched for."""

    @property
    def text(self) -> str:
        return "".join([text for text, _ in self.parts])

    def wrap(self, width: int) -> Iterator[Spans]:
        text = self.text
        if len(text) <= width and text.isascii():
            yield self.parts
            return
        hang = min(self.hang, width * 2 // 3)
        start, indent = 0, 0
        while start < len(text):
            end = _row_end(text, start, width - indent, 0 if indent else hang)
            yield [(" " * indent, ""), *slice_spans(self.parts, start, end)]
            start, indent = end + (text[end : end + 1] == " "), hang


@dataclass(frozen=True)
class SideBySide:
    """Two columns of lines."""

    left: Sequence[Line]
    right: Sequence[Line]

    @property
    def text(self) -> str:
        return "\n".join(item.text for item in (*self.left, *self.right))

    def wrap(self, width: int) -> Iterator[Spans]:
        half = (width - 3) // 2
        sides = ([r for item in side for r in item.wrap(half)] for side in (self.left, self.right))
        for left, right in zip_longest(*sides, fillvalue=Spans()):
            yield [*left, (" " * (half - width_of(left)), ""), (" │ ", "muted"), *right]


Block = Line | SideBySide
BLANK = Line([])


def line(*parts: str | Span, hang: int = 0, is_verbatim: bool = False) -> Line:
    """Make a `Line` from texts, with or without roles."""
    return Line(spans(*parts), hang, is_verbatim)


def heading(text: str) -> Line:
    """A line in the title style."""
    return line((text, "title"))


def paragraph(text: str, role: str = "", indent: int = 0) -> list[Line]:
    """The lines of a text, or none if it is empty."""
    rows = plain(text).expandtabs().split("\n") if text else ()
    return [Line([(" " * indent + row, role)], indent) for row in rows]


def error_text(error: object) -> list[Line]:
    """A paragraph in the colour of a failure."""
    return paragraph(str(error), Verdict.FAIL)


def labelled(
    label: str, text: str, role: str = "", *, width: int = 10, indent: int = 0
) -> list[Line]:
    """The lines of a text beside its label, or none if the text is empty."""
    margin, hang = " " * indent, indent + width
    return [
        line(margin, (("" if number else label).ljust(width), "muted"), (row, role), hang=hang)
        for number, row in enumerate(plain(text).split("\n") if text else ())
    ]


def slice_spans(parts: Sequence[Span], start: int, end: int) -> Spans:
    """The part of a row from character `start` to `end`."""
    found: Spans = []
    at = 0
    for text, role in parts:
        if piece := text[max(0, start - at) : max(0, end - at)]:
            found.append((piece, role))
        at += len(text)
    return found


def _row_end(text: str, start: int, room: int, earliest: int) -> int:
    end = min(len(text), start + max(1, room))
    while end > start + 1 and cell_len(text[start:end]) > room:
        end -= 1
    if end == len(text):
        return end
    space = text.rfind(" ", start + earliest + 1, end + 1)
    if space > start + room // 3:
        return space
    # An ID or a path is broken after a separator.
    soonest = start + max(earliest, room // 3)
    seams = [text.rfind(seam, soonest, end) + len(seam) for seam in ("__", "/", "-", ".", "=")]
    return next((place for place in seams if place > soonest + 1), end)
