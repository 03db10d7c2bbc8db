"""The text of the bars above and below a page, shortened to fit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...engine.enums import Verdict
from . import labels
from .text import Span, Spans, spans, width_of

_MARGINS = 2


class Tab(NamedTuple):
    """A page as the top bar shows it."""

    mode: str
    key: str
    title: str
    current: bool
    running: bool


class KeyHint(NamedTuple):
    """A key as the footer shows it."""

    key: str
    shown: str
    label: str

    @property
    def text(self) -> Spans:
        return spans((f" {self.shown}", "title"), f" {self.label} ")


def key_rows(
    hints: Sequence[KeyHint], always: Sequence[KeyHint], width: int, height: int
) -> list[dict[str, Spans]]:
    """The text of each key that fits, by row. Those in `always` end the last row."""
    rows: list[dict[str, Spans]] = []
    left, ending = list(hints), {hint.key: hint.text for hint in always}
    for number in range(1, height + 1):
        row, last = dict[str, Spans](), ending if number == height else {}
        room = width - sum(map(width_of, last.values()))
        while left and width_of(left[0].text) <= room:
            hint = left.pop(0)
            row[hint.key] = hint.text
            room -= width_of(hint.text)
        rows.append({**row, "": [(" " * room, "")], **last})
    return rows


def target_label_variants(name: str, rehearsal: bool) -> list[Span]:
    """Labels for the target, longest first."""
    if not rehearsal:
        texts = f"target {name} (real)", f"{name} (real)", name
        return [(text, Verdict.BLOCKED) for text in texts]
    brief = name if name.startswith("rehearsal") else f"{name} (rehearsal)"
    return [(f"target {brief}", ""), (brief, "")]


def top_bar(
    tabs: Sequence[Tab], target_labels: Sequence[Span], width: int
) -> tuple[dict[str, Spans], Span]:
    """Each tab's text by its mode, and the target's label. The tabs are shortened first."""
    options = [(row, aside) for row in _rows(tabs) for aside in target_labels]
    fitting = (
        (row, aside)
        for row, aside in options
        if sum(map(width_of, row.values())) + width_of([aside]) + _MARGINS <= width
    )
    return next(fitting, options[-1])


def _rows(tabs: Sequence[Tab]) -> Iterator[dict[str, Spans]]:
    yield {"": spans((" seatrial ", "title")), **{tab.mode: _label(tab, " ") for tab in tabs}}
    for shown in (tabs, [tab if tab.current else tab._replace(title="") for tab in tabs]):
        yield {tab.mode: [(" ", ""), *_label(tab, "")] for tab in shown}


def _label(tab: Tab, padding: str) -> Spans:
    between = labels.RUNNING if tab.running else " " if tab.title else ""
    key, title = padding + tab.key, between + tab.title + padding
    if tab.current:
        return spans((key + title, "tab"))
    return spans((key, "accent"), (title, "accent" if tab.running else "muted"))
