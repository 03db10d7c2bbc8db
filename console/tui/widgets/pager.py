"""Wrapped text that can be scrolled and searched."""

import re
from collections.abc import Iterable
from typing import ClassVar

from textual.actions import SkipAction
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.strip import Strip

from ...views.text import Block, Spans, slice_spans
from .canvas import Canvas


class Pager(Canvas, can_focus=True):
    """Shows blocks of text, wrapped to its width."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "scroll_down", show=False),
        Binding("up,k", "scroll_up", show=False),
        Binding("pagedown", "page_down", show=False),
        Binding("pageup", "page_up", show=False),
        Binding("end", "scroll_end", show=False),
        Binding("home", "scroll_home", show=False),
    ]

    def __init__(self, blocks: Iterable[Block] = (), *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._blocks = list(blocks)
        self._rows: list[Spans] = []
        self._starts: list[int] = []
        """The first row of each block."""
        self._wrapped_at = 0
        self._pattern: re.Pattern[str] | None = None
        self._match = -1
        self._tailing = False

    @property
    def text(self) -> str:
        """All of the wrapped text, including what is scrolled out of view."""
        return "\n".join(map(_text_of, self._rows))

    def show(
        self, blocks: Iterable[Block], *, keep_place: bool = False, tail: bool = False
    ) -> None:
        """Replace the text. With `tail`, follow its end until the user scrolls up."""
        blocks = list(blocks)
        if keep_place and blocks == self._blocks and not (tail or self._tailing):
            return
        at_end = self._tailing or not keep_place or self.scroll_y >= self.max_scroll_y
        self._blocks = blocks
        self._tailing = tail and at_end
        super().measure()
        self._wrap()
        if not (keep_place or self._tailing):
            self._match = -1
            self.scroll_to(y=0, animate=False, immediate=True)

    def search(self, words: str) -> None:
        """Highlight these words."""
        self._pattern = re.compile(re.escape(words), re.IGNORECASE) if words else None
        self._match = -1
        self.refresh()

    def step_to_match(self, step: int) -> tuple[int, int]:
        """Go to the next or the previous match. Return its number and the total."""
        rows = self._matching_rows()
        if not rows:
            return 0, 0
        self._match = (max(self._match, 0 if step < 0 else -1) + step) % len(rows)
        self.scroll_to(y=rows[self._match] - 2, animate=False, immediate=True)
        return self._match + 1, len(rows)

    def is_at_last_match(self, step: int) -> bool:
        """Whether a step in this direction would wrap around."""
        rows = self._matching_rows()
        return not rows or self._match == (len(rows) - 1 if step > 0 else 0)

    def action_scroll_up(self) -> None:
        self._scroll_back(1)

    def action_page_up(self) -> None:
        self._scroll_back(self.scrollable_content_region.height)

    def action_scroll_home(self) -> None:
        self._scroll_back(self.scroll_y)

    def _scroll_back(self, rows: float) -> None:
        """At once, since new output would cancel a scroll that waits for the next refresh."""
        if not self.max_scroll_y:
            raise SkipAction
        # By force, since Textual allows scrolling only once it has laid out the scrollbar.
        self.scroll_to(y=self.scroll_y - rows, animate=False, force=True, immediate=True)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if new_value < min(old_value, self.max_scroll_y):
            self._tailing = False

    def measure(self) -> None:
        super().measure()
        # Here and not on a resize, since not every change of width sends one.
        if max(1, self.room - 1) != self._wrapped_at:
            self._wrap()
        if self._tailing:
            self.call_after_refresh(self._scroll_to_tail)

    def _scroll_to_tail(self) -> None:
        if self._tailing:  # the user may have scrolled up since this was asked for
            self.scroll_to(y=self.max_scroll_y, animate=False, force=True, immediate=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return sum(1 for block in self._blocks for _ in block.wrap(max(1, width - 1)))

    def render_line(self, y: int) -> Strip:
        number = y + self.scroll_offset.y
        return self.strip(self._highlighted(number) if number < len(self._rows) else [])

    def _wrap(self) -> None:
        self._wrapped_at = max(1, self.room - 1)  # a gap before the scrollbar
        self._rows, self._starts = [], []
        for block in self._blocks if self.size.width else ():
            self._starts.append(len(self._rows))
            self._rows.extend(block.wrap(self._wrapped_at))
        self.virtual_size = Size(self._wrapped_at, len(self._rows))
        self.refresh()

    def _matching_rows(self) -> list[int]:
        """A match that the wrapping has split counts for the first row of its block."""
        if (pattern := self._pattern) is None:
            return []
        found: list[int] = []
        ends = [*self._starts[1:], len(self._rows)]
        for block, start, end in zip(self._blocks, self._starts, ends, strict=False):
            rows = [row for row in range(start, end) if pattern.search(_text_of(self._rows[row]))]
            found += rows or ([start] if pattern.search(block.text) else [])
        return found

    def _highlighted(self, number: int) -> Spans:
        row = self._rows[number]
        text = _text_of(row)
        marked: Spans = []
        done = 0
        for found in self._pattern.finditer(text) if self._pattern else ():
            marked += [*slice_spans(row, done, found.start()), (found[0], "found")]
            done = found.end()
        return [*marked, *slice_spans(row, done, len(text))]


class Note(Pager, can_focus=False):
    """A few lines of text, as high as they need."""

    def __init__(self, blocks: Iterable[Block] = (), *, id: str | None = None) -> None:
        super().__init__(blocks, id=id)
        # Set here, since the console's stylesheet stretches every pager, over any DEFAULT_CSS.
        self.styles.height, self.styles.scrollbar_gutter = "auto", "auto"

    def say(self, blocks: Iterable[Block]) -> None:
        """Replace the text, and adjust the height."""
        if (blocks := list(blocks)) != self._blocks:
            height = len(self._rows)
            self.show(blocks)
            if len(self._rows) != height or not self.size.width:
                self.refresh(layout=True)


def _text_of(row: Spans) -> str:
    return "".join([text for text, _ in row])
