"""The form for a checklist step's answer."""

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget
from textual.widgets import TextArea

from ....engine.checklists.answers import MAX_OBSERVATION, WHY_LABELS, StepAnswer, read_yes_or_no
from ....engine.checklists.rendering import RenderedStep
from ....engine.enums import JUDGED, Verdict
from ....engine.redaction.escaping import plain
from ...views import labels
from ...views.text import error_text, line, paragraph
from .form import TextLine
from .pager import Note


class _TextBox(TextArea):
    async def _on_paste(self, event: events.Paste) -> None:
        # One character over the limit is enough to have it refused, and is quick to lay out.
        event.text = plain(event.text)[: MAX_OBSERVATION + 1]


class AnswerForm(Vertical):
    """Takes an observation or a reason. Enter in the observation adds a line and never saves.

    Pasted text therefore cannot save an answer. The form is hidden until `open` is called.
    """

    def __init__(self) -> None:
        super().__init__()
        self.verdict = Verdict.NOT_EXECUTED
        self._title, self._caption, self._problem = Note(), Note(), Note()
        self._observed = _TextBox(compact=True, highlight_cursor_line=False)
        self._why = TextLine(placeholder="the reason", compact=True, select_on_focus=False)
        self._noted = TextLine(placeholder="yes or no", compact=True)
        self.display = False

    def compose(self) -> ComposeResult:
        yield from (self._title, self._why, self._observed, self._caption, self._noted)
        yield self._problem

    def open(self, step: RenderedStep, verdict: Verdict, draft: tuple[str, str]) -> Widget:
        """Show the fields for this verdict, filled from `draft`. Return the one to focus."""
        self.verdict, is_judged = verdict, verdict in JUDGED
        question = step.instructions.question if is_judged else None
        self._observed.text, self._why.value = draft[0], "" if is_judged else draft[1]
        self._observed.move_cursor(self._observed.document.end)
        hint = "type or paste" if is_judged else "optional: what you observed"
        self._observed.placeholder = hint
        self._why.display, self._noted.value = not is_judged, ""
        self._caption.display = self._noted.display = question is not None
        asked = "What did you observe?" if is_judged else f"{WHY_LABELS[verdict]}?"
        aside = "  It is redacted before it is saved.", "muted"
        self._title.say([line(labels.badge(verdict), "  ", (asked, "strong"), aside)])
        self._caption.say(paragraph(question.text.replace("`", ""), "strong") if question else [])
        self._problem.display, self.display = False, True
        return self._observed if is_judged else self._why

    @property
    def draft(self) -> tuple[str, str]:
        """The observation and the reason, as typed so far."""
        return self._observed.text, self._why.value

    @property
    def answer(self) -> StepAnswer:
        """The answer as entered. Raises `InvalidAnswer` if it is not valid."""
        noted = self._noted.value.strip()
        return StepAnswer(self.verdict, *self.draft, read_yes_or_no(noted) if noted else None)

    def show_error(self, problem: str, part: str = "") -> None:
        """Show why the answer was refused, and focus the field named by `part`."""
        self._problem.say(error_text(problem))
        self._problem.display = True
        fields = {"observed": self._observed, "why": self._why, "noted": self._noted}
        if part in fields:
            self.screen.set_focus(fields[part])
