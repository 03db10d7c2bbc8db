"""The line at the top: the screens, a run's progress, and the target."""

from textual import events
from textual.message import Message
from textual.strip import Strip

from ...views.text import Span, Spans, fit, spans, width_of
from .canvas import Canvas


class TopBar(Canvas):
    class Picked(Message):
        def __init__(self, mode: str) -> None:
            super().__init__()
            self.mode = mode

    def __init__(self) -> None:
        super().__init__()
        self._tabs: dict[str, Spans] = {}
        self._aside: Span = "", ""

    def show(self, tabs: dict[str, Spans], aside: Span) -> None:
        if (tabs, aside) != (self._tabs, self._aside):
            self._tabs, self._aside = tabs, aside
            self.refresh()

    def render_line(self, y: int) -> Strip:
        left = [span for tab in self._tabs.values() for span in tab]
        room, (text, role) = self.room - width_of(left) - 1, self._aside
        return self.strip([*left, *spans((fit(text.rjust(room), room), role))])

    def on_click(self, event: events.Click) -> None:
        edge = 0
        for mode, tab in self._tabs.items():
            if event.x < (edge := edge + width_of(tab)):
                self.post_message(self.Picked(mode))
                return
