"""A list of any length with a cursor."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Generic, TypeVar

from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip

from ...views.text import Spans
from .canvas import Canvas

T = TypeVar("T")
_FAR = 10**9


class Moved(Message):
    """The user moved the cursor of `rows`."""

    def __init__(self, rows: object) -> None:
        super().__init__()
        self.rows = rows

    def can_replace(self, message: Message) -> bool:
        return isinstance(message, Moved) and message.rows is self.rows


class Chosen(Message):
    """The user double-clicked a row."""


class Rows(Canvas, Generic[T], can_focus=True):
    """A list that calls `draw` with an item and the width for each visible row."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home", f"move(-{_FAR})", show=False),
        Binding("end", f"move({_FAR})", show=False),
    ]

    item_height = 1

    def __init__(self, draw: Callable[[T, int], Spans], *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._draw = draw
        self.items: Sequence[T] = ()
        self.heading: Sequence[Spans] = ()
        """Stays above the rows."""
        self.make_heading: Callable[[int], Spans] | None = None
        """Makes a `heading` of one line for the list's width."""
        self.cursor = 0

    @property
    def current(self) -> T | None:
        """The item under the cursor."""
        return self.items[self.cursor] if self.items else None

    @property
    def top_item(self) -> T | None:
        """The first item in view."""
        return next(iter(self.near_view), None)

    @property
    def near_view(self) -> Sequence[T]:
        """The items in view, and a page more."""
        top = self.scroll_offset.y // self.item_height
        return self.items[top : top + 2 * self._visible]

    def measure(self) -> None:
        super().measure()
        if self.make_heading:
            self.heading = [self.make_heading(self.room)]

    @property
    def cursor_background(self) -> str:
        return "cursor" if self.has_focus or not self.can_focus else "idle cursor"

    def show(self, items: Sequence[T], cursor: int | None = None) -> None:
        """Replace the items. If `cursor` is given, move there and scroll it into view."""
        self.items = items
        above = 1 if self.make_heading else len(self.heading)
        self.virtual_size = Size(0, len(items) * self.item_height + above)
        self.place_cursor(self.cursor if cursor is None else cursor, reveal=cursor is not None)

    def place_cursor(self, cursor: int, *, reveal: bool = True) -> None:
        """Move the cursor without sending `Moved`."""
        self.cursor = max(0, min(cursor, len(self.items) - 1))
        if reveal:
            self.call_after_refresh(self._reveal_cursor)
        self.refresh()

    def action_move(self, by: int) -> None:
        self.place_cursor(self.cursor + by)
        self._reveal_cursor()
        self.post_message(Moved(self))

    def action_page(self, by: int) -> None:
        self.action_move(by * max(1, self._visible // self.item_height))

    def on_click(self, event: events.Click) -> None:
        place = event.get_content_offset(self)
        if place is None or place.y < len(self.heading):
            return
        row = (place.y - len(self.heading) + self.scroll_offset.y) // self.item_height
        if row < len(self.items):
            self.clicked_at(place.x)
            self.action_move(row - self.cursor)
            if event.chain == 2:
                self.post_message(Chosen())

    def clicked_at(self, x: int) -> None:
        """Called with a click's column, for a subclass whose rows have cells."""

    def on_resize(self) -> None:
        # From the top, so that a height which the list had only during layout leaves no trace.
        self.call_after_refresh(self._reveal_cursor, from_top=True)

    def render_line(self, y: int) -> Strip:
        if y < len(self.heading):
            return self.strip(self.heading[y])
        row, line = divmod(y - len(self.heading) + self.scroll_offset.y, self.item_height)
        return self.render_row(row, line) if row < len(self.items) else self.strip([])

    def render_row(self, row: int, line: int) -> Strip:
        background = self.cursor_background if row == self.cursor else ""
        return self.strip(self._draw(self.items[row], self.room), background)

    @property
    def _visible(self) -> int:
        return max(1, self.scrollable_content_region.height - len(self.heading))

    def _reveal_cursor(self, *, from_top: bool = False) -> None:
        if not self.size.height:
            return
        height, first = self.item_height, self.cursor * self.item_height
        margin = max(0, min(2, (self._visible - height) // 2)) if height == 1 else 0
        lowest = first + height + margin - self._visible
        top = max(min(0 if from_top else self.scroll_offset.y, first - margin), lowest)
        self.scroll_to(y=top, animate=False, immediate=True)


class Cards(Rows[T]):
    """A list whose items each take several lines."""

    def __init__(self, draw: Callable[[T, int], list[Spans]], *, height: int, id: str) -> None:
        super().__init__(lambda item, width: draw(item, width)[0], id=id)
        self._draw_lines, self.item_height = draw, height

    def render_row(self, row: int, line: int) -> Strip:
        text = self._draw_lines(self.items[row], self.room)[line]
        return self.strip(text, self.cursor_background if text and row == self.cursor else "")
