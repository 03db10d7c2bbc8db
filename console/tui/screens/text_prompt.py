"""Asks for a few lines of text."""

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Button, Input

from ....engine.authoring.checklist import Field
from ....engine.checklists.answers import InvalidAnswer
from ....engine.enums import Verdict
from ....engine.errors import UsageError
from ....engine.redaction.escaping import one_line
from ...views.text import BLANK, paragraph
from ..keymap import bindings
from ..widgets.answer_form import TextLine
from ..widgets.form import Form, caption, row
from ..widgets.note import Note


class FieldsDialog(ModalScreen[bool]):
    """It stays open, with the reason, for as long as `take` raises a `UsageError`."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss(False)"),
        *bindings("save_answer"),
    ]

    def __init__(
        self,
        title: str,
        about: str,
        fields: Sequence[Field],
        values: Mapping[str, str],
        take: Callable[[dict[str, str]], None],
    ) -> None:
        super().__init__()
        self._title, self._about, self._take = title, about, take
        self._fields = {
            TextLine(one_line(values.get(item.key, "")), _hint(item), compact=True): item
            for item in fields
        }
        self._problem = Note()

    def compose(self) -> ComposeResult:
        width = max(len(item.label) for item in self._fields.values()) + 2
        with Vertical(classes="dialog") as frame:
            frame.border_title = self._title
            frame.border_subtitle = "enter next · esc cancel"
            yield Note([*paragraph(self._about), BLANK])
            with Form():
                for box, item in self._fields.items():
                    label = caption(item.label, "label")
                    label.styles.width = width
                    yield row(label, box)
            yield self._problem
            with Horizontal(classes="buttons"):
                yield Button("Confirm", id="confirm", compact=True)
                yield Button("Cancel", id="cancel", compact=True)

    def on_mount(self) -> None:
        boxes = list(self._fields)
        self.set_focus(next((box for box in boxes if not box.value), boxes[0]))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.input is list(self._fields)[-1]:
            self.action_save_answer()
        else:
            self.focus_next()

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button.id == "confirm":
            self.action_save_answer()
        else:
            self.dismiss(False)

    def action_save_answer(self) -> None:
        try:
            self._take({item.key: box.value for box, item in self._fields.items()})
        except UsageError as error:
            part = error.part if isinstance(error, InvalidAnswer) else ""
            at_fault = (box for box, item in self._fields.items() if item.key == part)
            self._problem.say([BLANK, *paragraph(str(error), Verdict.FAIL)])
            self.set_focus(next(at_fault, self.focused))
        else:
            self.dismiss(True)


def _hint(item: Field) -> str:
    return one_line(item.hint.replace("`", "") or " or ".join(item.choices))
