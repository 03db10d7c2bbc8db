"""Picks one of many names, narrowing them as one types."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input

from ...views.text import Spans, fit, paragraph, spans
from ..widgets.pager import Pager
from ..widgets.rows import Rows


class Option(NamedTuple):
    name: str
    about: str
    """Shown while the cursor is on it, and searched with the name."""
    aside: str = ""


class Picker(ModalScreen[str | None]):
    """Ends with the name, or None for Escape."""

    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("pageup", "move(-10)"),
        Binding("pagedown", "move(10)"),
    ]

    def __init__(self, title: str, options: Sequence[Option], current: str = "") -> None:
        super().__init__()
        self._title, self._options, self._current = title, options, current
        self._list, self._about = Rows(_row), Pager()
        self._list.can_focus = self._about.can_focus = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as frame:
            frame.border_title = self._title
            frame.border_subtitle = "enter choose · esc cancel"
            frame.styles.height = min(len(self._options), 24) + 8
            yield Input(placeholder="type to filter", compact=True)
            yield from (self._list, self._about)

    def on_mount(self) -> None:
        places = (n for n, option in enumerate(self._options) if option.name == self._current)
        self._list.show(self._options, next(places, 0))
        self.on_moved()

    def on_input_changed(self, event: Input.Changed) -> None:
        words = event.value.casefold().split()

        def holds(text: str) -> bool:
            return all(word in text.casefold() for word in words)

        found = [option for option in self._options if holds(f"{option.name} {option.about}")]
        self._list.show(sorted(found, key=lambda option: not holds(option.name)), 0)
        self.on_moved()

    def action_move(self, by: int) -> None:
        self._list.action_move(by)

    def on_moved(self) -> None:
        option = self._list.current
        self._about.show(paragraph(option.about if option else "Nothing matches."))

    def on_chosen(self) -> None:
        if option := self._list.current:
            self.dismiss(option.name)

    on_input_submitted = on_chosen


def _row(option: Option, width: int) -> Spans:
    aside = f" {option.aside} "
    return spans(fit(option.name, width - len(aside)), (aside, "muted"))
