"""Help, and questions."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Button

from ...views.text import Block
from ..widgets.pager import Pager


class Dialog(ModalScreen[str | None]):
    """Text, and buttons. It ends with the ID of the one that was pressed, or None for Escape."""

    AUTO_FOCUS = "Button"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("left", "app.focus_previous"),
        Binding("right", "app.focus_next"),
        Binding("up,k", "scroll_text(-1)"),
        Binding("down,j", "scroll_text(1)"),
        Binding("pageup", "scroll_text(-10)"),
        Binding("pagedown", "scroll_text(10)"),
    ]

    def __init__(self, title: str, blocks: Iterable[Block], buttons: Mapping[str, str]) -> None:
        """The first button has the focus, so it should be the one that does least."""
        super().__init__()
        self._title, self._blocks, self._buttons = title, list(blocks), buttons

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as frame:
            frame.border_title = self._title
            pager = Pager(self._blocks)
            pager.can_focus = False
            yield pager
            with Horizontal(classes="buttons"):
                for name, label in self._buttons.items():
                    yield Button(label, id=name, compact=True)

    def action_scroll_text(self, by: int) -> None:
        self.query_one(Pager).scroll_relative(y=by, animate=False)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id)


class Help(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,q,f1", "dismiss")]

    def on_mount(self) -> None:
        self.query_one(".dialog").border_subtitle = "↑↓ scroll · esc close"
