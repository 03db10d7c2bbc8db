"""The parts of a form, each one line high."""

from collections.abc import Callable, Mapping
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, Label, Select, Static

from ....engine.redaction.escaping import one_line
from ...views.text import fit


class Form(VerticalScroll, can_focus=False):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "app.focus_previous", show=False),
        Binding("down", "app.focus_next", show=False),
    ]


class Choice(Select[str], inherit_bindings=False):
    # Not the arrows, which move through the form.
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,space", "show_overlay", show=False)]

    def __init__(self, labels: Mapping[str, str], value: str) -> None:
        options = [(Text(one_line(label)), name) for name, label in labels.items()]
        super().__init__(options, value=value, allow_blank=False, compact=True)
        self._initial = value

    @property
    def chosen(self) -> str:
        return self.value if isinstance(self.value, str) else self._initial


class Opener(Static, can_focus=True):
    """A field with too many values for a `Choice`. It asks its screen to offer them."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("space,enter", "open", show=False)]
    ALLOW_SELECT = False

    class Opened(Message):
        pass

    def __init__(self, value: str) -> None:
        super().__init__()
        self.value = value

    def render(self) -> Text:
        return Text.assemble(fit(self.value, self.size.width - 3), (" ▼", "dim"))

    def action_open(self) -> None:
        self.post_message(self.Opened())

    on_click = action_open


class SearchBox(Input):
    """It takes every letter, so the footer shows the ways out of it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,down", "submit", "done", key_display="enter"),
        Binding("escape", "screen.back", "clear", id="back"),
    ]

    def __init__(self, placeholder: str, *, id: str | None = None) -> None:
        super().__init__(placeholder=placeholder, compact=True, select_on_focus=False, id=id)

    def check_consume_key(self, key: str, character: str | None) -> bool:
        # Textual finds no character for this name, and would offer the key in the footer.
        return key == "slash" or super().check_consume_key(key, character)


class Toggle(Static, can_focus=True):
    """A checkbox whose state shows in its text. Textual's shows it by colour alone."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("space,enter", "flip", show=False)]
    ALLOW_SELECT = False

    class Changed(Message):
        pass

    def __init__(self, label: str, value: bool = False) -> None:
        self._label, self.value = one_line(label), value
        super().__init__(self._text, markup=False)

    @property
    def _text(self) -> str:
        return f"[{'x' if self.value else ' '}] {self._label}"

    def action_flip(self) -> None:
        self.value = not self.value
        self.update(self._text)
        self.post_message(self.Changed())

    on_click = action_flip


class Section(Static, can_focus=True):
    """A heading whose rows are made when it is first opened, since Textual mounts them slowly."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("space,enter", "flip", show=False)]
    ALLOW_SELECT = False

    def __init__(self, title: str, make_rows: Callable[[], list[Widget]]) -> None:
        super().__init__(classes="section")
        self._title, self._make_rows = one_line(title), make_rows
        self._rows: list[Widget] = []
        self._open = False

    def render(self) -> Text:
        return Text(f"{'▾' if self._open else '▸'} {self._title}")

    async def action_flip(self) -> None:
        self._open = not self._open
        self.refresh()
        if not self._rows and isinstance(self.parent, Widget):
            self._rows = self._make_rows()
            await self.parent.mount_all(self._rows, after=self)
        for each in self._rows:
            each.display = self._open

    on_click = action_flip


def caption(text: str, classes: str = "caption") -> Label:
    return Label(one_line(text), markup=False, classes=classes)


def row(label: str | Widget, field: Widget, *, id: str | None = None) -> Horizontal:
    first = caption(label, "label") if isinstance(label, str) else label
    return Horizontal(first, field, classes="field", id=id)
