"""General dialogs: a question, help, text fields, and a filtered list to pick from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Generic, NamedTuple, TypeVar, cast

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen
from textual.widgets import Button, Input

from ....engine.authoring.checklist import Field
from ....engine.checklists.answers import InvalidAnswer
from ....engine.errors import UsageError
from ....engine.redaction.escaping import one_line
from ...views.text import BLANK, Block, Spans, error_text, fit, paragraph, spans
from ..keymap import bindings
from ..widgets.form import Form, TextLine, buttons, caption, frame, row
from ..widgets.pager import Note, Pager
from ..widgets.rows import Rows

if TYPE_CHECKING:
    from ..app import Console

T = TypeVar("T")


class Dialog(ModalScreen[str | None]):
    """Text and buttons. The result is the ID of the pressed button, or None for Escape."""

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

    def __init__(self, title: str, blocks: Iterable[Block], labels: Mapping[str, str]) -> None:
        """The first button has the focus, so it should be the safest."""
        super().__init__()
        self._title, self._blocks, self._buttons = title, list(blocks), labels

    def compose(self) -> ComposeResult:
        pager = Pager(self._blocks)
        pager.can_focus = False
        yield frame(self._title, pager, buttons(self._buttons), classes="dialog")

    def action_scroll_text(self, by: int) -> None:
        self.query_one(Pager).scroll_relative(y=by, animate=False)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id)


def leaving_question() -> Dialog:
    """Asks what to do with a run that is still going when the user quits."""
    text = (
        "Stopping it cleans up and writes its reports. If you leave it running, "
        "`seatrial open` shows it again."
    )
    labels = {"stay": "Stay", "stop": "Stop it and quit", "leave": "Leave it running"}
    question = Dialog("A run is still going", paragraph(text), labels)
    question.id = "leaving"
    return question


class Help(Dialog):
    """A page's help, which the help key also closes."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,q,f1", "dismiss")]

    def on_mount(self) -> None:
        self.query_one(".dialog").border_subtitle = "↑↓ scroll · esc close"


class FieldsDialog(ModalScreen[bool]):
    """Passes text fields to `submit`. If that raises `UsageError`, it shows why and stays open."""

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
        submit: Callable[[dict[str, str]], None],
    ) -> None:
        super().__init__()
        self._title, self._about, self._submit = title, about, submit
        self._fields = {
            TextLine(one_line(values.get(item.key, "")), _hint(item), compact=True): item
            for item in fields
        }
        self._problem = Note()

    def compose(self) -> ComposeResult:
        width = max(len(item.label) for item in self._fields.values()) + 2
        with frame(self._title, classes="dialog") as dialog:
            dialog.border_subtitle = f"enter next field · {self._save_key} confirm · esc cancel"
            yield Note([*paragraph(self._about), BLANK])
            with Form():
                for box, item in self._fields.items():
                    label = caption(item.label, "label")
                    label.styles.width = width
                    yield row(label, box)
            yield self._problem
            yield buttons({"confirm": "Confirm", "cancel": "Cancel"})

    @property
    def _save_key(self) -> str:
        return cast("Console", self.app).key("save_answer")  # pyright: ignore[reportUnknownMemberType]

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
            self._submit({item.key: box.value for box, item in self._fields.items()})
        except UsageError as error:
            part = error.part if isinstance(error, InvalidAnswer) else ""
            at_fault = (box for box, item in self._fields.items() if item.key == part)
            self._problem.say([BLANK, *error_text(error)])
            self.set_focus(next(at_fault, self.focused))
        else:
            self.dismiss(True)


def _hint(item: Field) -> str:
    return one_line(item.hint.replace("`", "") or " or ".join(item.choices))


class Option(NamedTuple, Generic[T]):
    """A value on offer under a name, with a note beside it."""

    name: str
    value: T
    about: str = ""
    """Shown while the cursor is on it, and searched with the name."""
    aside: str = ""


class Picker(ModalScreen[T | None]):
    """The result is the chosen value, or None for Escape."""

    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("pageup", "move(-10)"),
        Binding("pagedown", "move(10)"),
    ]

    def __init__(self, title: str, options: Sequence[Option[T]], current: str = "") -> None:
        super().__init__()
        self._title, self._options, self._current = title, options, current
        self._list, self._about = Rows[Option[T]](_row), Pager()
        self._list.can_focus = self._about.can_focus = False
        self._about.display = any(option.about for option in options)
        self._texts = [f"{each.name} {each.about} {each.aside}".casefold() for each in options]

    def compose(self) -> ComposeResult:
        with frame(self._title, classes="dialog picker") as dialog:
            dialog.border_subtitle = "enter choose · esc cancel"
            dialog.styles.height = min(len(self._options), 24) + (7 if self._about.display else 3)
            yield Input(placeholder="type to filter", compact=True)
            yield from (self._list, self._about)

    def on_mount(self) -> None:
        places = (n for n, option in enumerate(self._options) if option.name == self._current)
        self._list.show(self._options, next(places, 0))
        self.on_moved()

    def on_input_changed(self, event: Input.Changed) -> None:
        words = event.value.casefold().split()
        found = list(zip(self._options, self._texts, strict=True))
        for word in words:
            found = [pair for pair in found if word in pair[1]]

        def rank(option: Option[T]) -> int:
            return sum(word not in option.name.casefold() for word in words)

        self._list.show(sorted((option for option, _ in found), key=rank), 0)
        self.on_moved()

    def action_move(self, by: int) -> None:
        self._list.action_move(by)

    def on_moved(self) -> None:
        option = self._list.current
        self._about.show(paragraph(option.about if option else "Nothing matches."))

    def on_chosen(self) -> None:
        if option := self._list.current:
            self.dismiss(option.value)

    on_input_submitted = on_chosen


def _row(option: Option[T], width: int) -> Spans:
    aside = f" {option.aside} "
    return spans(fit(option.name, width - len(aside)), (aside, "muted"))
