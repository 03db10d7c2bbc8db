"""The bars above and below a page: its tabs, and its keys."""

from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widgets import Footer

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
        edge = 0
        for mode, tab in self._tabs.items():
            if event.x < (edge := edge + width_of(tab)):
                self.post_message(self.Picked(mode))
                return


class KeyBar(Footer):
    """Rebuilds only when its keys change. Textual's footer does at every event, and leaks."""

    _shown: object = None

    async def recompose(self) -> None:
        if not self.is_attached:
            return
        active = self.screen.active_bindings.values()
        shown = [(each.binding, each.enabled) for each in active if each.binding.show]
        if shown != self._shown:
            self._shown = shown
            await super().recompose()
            # The old keys still watch this, and are dropped only when it changes.
            self.mutate_reactive(Footer.compact)
