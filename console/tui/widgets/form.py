"""The parts of a form, each one line high."""

from collections.abc import Callable, Mapping
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Button, Input, Label, Select, Static

from ....engine.redaction.escaping import one_line
from ...views.text import fit


class Form(VerticalScroll, can_focus=False):
    """A column of fields, through which Up and Down move."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "app.focus_previous", show=False),
        Binding("down", "app.focus_next", show=False),
    ]


class Choice(Select[str], inherit_bindings=False):
    """A drop-down list. `labels` maps each value to its text."""

    # The arrows are left out, since they move through the form.
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,space", "show_overlay", show=False)]

    def __init__(self, labels: Mapping[str, str], value: str) -> None:
        options = [(Text(one_line(label)), name) for name, label in labels.items()]
        super().__init__(options, value=value, allow_blank=False, compact=True)
        self._initial = value

    @property
    def chosen(self) -> str:
        """The selected value."""
        return self.value if isinstance(self.value, str) else self._initial


class TextLine(Input):
    """An input in which pasted text loses its escape sequences and keeps all of its lines."""

    def _on_paste(self, event: events.Paste) -> None:
        event.text = one_line(event.text)


class _Pressable(Static, can_focus=True):
    """A line whose `action_press` is called by Space, Enter or a click."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("space,enter", "press", show=False)]
    ALLOW_SELECT = False

    async def on_click(self) -> None:
        await self.run_action("press")


class PickerField(_Pressable):
    """A field with too many values for a `Choice`. It asks its screen to open a `Picker`."""

    class Opened(Message):
        pass

    def __init__(self, value: str) -> None:
        super().__init__()
        self.value = value

    def render(self) -> Text:
        return Text.assemble(fit(self.value, self.size.width - 3), (" ▼", "dim"))

    def action_press(self) -> None:
        self.post_message(self.Opened())


class SearchBox(Input):
    """A filter or search field. It takes every letter, so the footer shows how to leave it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,down", "submit", "done", key_display="enter"),
        Binding("escape", "screen.back", "clear", id="back"),
    ]

    def __init__(self, placeholder: str, *, id: str | None = None) -> None:
        super().__init__(placeholder=placeholder, compact=True, select_on_focus=False, id=id)

    def check_consume_key(self, key: str, character: str | None) -> bool:
        # Textual finds no character for this name, and would offer the key in the footer.
        return key == "slash" or super().check_consume_key(key, character)


class Toggle(_Pressable):
    """A checkbox whose state shows in its text. Textual's shows it by colour alone."""

    class Changed(Message):
        pass

    def __init__(self, label: str, value: bool = False) -> None:
        super().__init__()
        self._label, self.value = one_line(label), value

    def render(self) -> Content:
        return Content(f"[{'x' if self.value else ' '}] {self._label}")

    def action_press(self) -> None:
        self.value = not self.value
        self.refresh()
        self.post_message(self.Changed())


class Section(_Pressable):
    """A heading whose rows are made when it is first opened, since Textual mounts them slowly."""

    def __init__(self, title: str, make_rows: Callable[[], list[Widget]]) -> None:
        super().__init__(classes="section")
        self._title, self._make_rows = one_line(title), make_rows
        self._rows: list[Widget] = []
        self._open = False

    def render(self) -> Text:
        return Text(f"{'▾' if self._open else '▸'} {self._title}")

    async def action_press(self) -> None:
        self._open = not self._open
        self.refresh()
        if not self._rows and isinstance(self.parent, Widget):
            self._rows = self._make_rows()
            await self.parent.mount_all(self._rows, after=self)
        for each in self._rows:
            each.display = self._open


def caption(text: str, classes: str = "caption") -> Label:
    """A label that is never read as markup."""
    return Label(one_line(text), markup=False, classes=classes)


def row(label: str | Widget, field: Widget, *, id: str | None = None) -> Horizontal:
    """A field with its label on the left."""
    first = caption(label, "label") if isinstance(label, str) else label
    return Horizontal(first, field, classes="field", id=id)


def frame(title: str, *children: Widget, classes: str, id: str | None = None) -> Vertical:
    """A titled container. Its classes make it a `pane` or a `dialog`."""
    container = Vertical(*children, classes=classes, id=id)
    set_title(container, title)
    return container


def set_title(pane: Widget, title: str) -> None:
    """Give a pane a title that is never read as markup. Any change redraws the whole pane."""
    if pane.border_title != (content := Content(one_line(title))).markup:
        pane.border_title = content


def buttons(labels: Mapping[str, str]) -> Horizontal:
    """A dialog's row of buttons, given as labels by ID."""
    widgets = (Button(label, id=name, compact=True) for name, label in labels.items())
    return Horizontal(*widgets, classes="buttons")
