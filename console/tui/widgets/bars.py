"""The bars above and below a page: its tabs, and its keys."""

from collections.abc import Sequence

from textual import events
from textual.message import Message
from textual.strip import Strip

from ...views.tabs import KeyHint, key_rows
from ...views.text import Span, Spans, fit, spans, width_of
from .canvas import Canvas


class TopBar(Canvas):
    """Clickable tabs on the left, and a label on the right."""

    class Picked(Message):
        def __init__(self, mode: str) -> None:
            super().__init__()
            self.mode = mode

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._tabs: dict[str, Spans] = {}
        self._aside: Span = "", ""

    def show(self, tabs: dict[str, Spans], aside: Span) -> None:
        """Set each tab's text by its name, and the label."""
        if (tabs, aside) != (self._tabs, self._aside):
            self._tabs, self._aside = tabs, aside
            self.refresh()

    def render_line(self, y: int) -> Strip:
        left = [span for tab in self._tabs.values() for span in tab]
        room, (text, role) = self.room - width_of(left) - 1, self._aside
        return self.strip([*left, *spans((fit(text.rjust(room), room), role))])

    def on_click(self, event: events.Click) -> None:
        if (mode := _clicked(self._tabs, event.x)) is not None:
            self.post_message(self.Picked(mode))


class KeyBar(Canvas):
    """As many of the page's keys as fit, the most useful first. A click presses one."""

    def __init__(self) -> None:
        super().__init__()
        self._hints: tuple[Sequence[KeyHint], Sequence[KeyHint]] = (), ()

    def show(self, hints: Sequence[KeyHint], always: Sequence[KeyHint]) -> None:
        """Set the keys. Those in `always` are never left out."""
        if (hints, always) != self._hints:
            self._hints = hints, always
            self.refresh()

    def render_line(self, y: int) -> Strip:
        return self.strip([span for hint in self._row(y).values() for span in hint])

    def on_click(self, event: events.Click) -> None:
        if key := _clicked(self._row(event.y), event.x):
            self.app.simulate_key(key)  # pyright: ignore[reportUnknownMemberType]

    def _row(self, y: int) -> dict[str, Spans]:
        return key_rows(*self._hints, self.room, max(y + 1, self.size.height))[y]


def _clicked(parts: dict[str, Spans], x: int) -> str | None:
    edge = 0
    for name, part in parts.items():
        if x < (edge := edge + width_of(part)):
            return name
    return None
