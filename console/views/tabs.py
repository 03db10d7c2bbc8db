"""The text of the top bar: the pages and the target, shortened to fit."""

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


def target_label_variants(name: str, rehearsal: bool) -> list[Span]:
    """Labels for the target, longest first."""
    if not rehearsal:
        return [(text, Verdict.BLOCKED) for text in (f"target {name} (real)", f"{name} (real)")]
    brief = name if name.startswith("rehearsal") else f"{name} (stand-in)"
    return [(f"target {name} (stand-in)", ""), (brief, "")]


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
