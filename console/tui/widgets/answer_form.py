"""Takes what goes with a verdict, below the step that it is about."""

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget
from textual.widgets import Input, TextArea

from ....engine.checklists.answers import (
    JUDGED,
    MAX_OBSERVATION,
    WHY_LABELS,
    StepAnswer,
    read_yes_or_no,
)
from ....engine.checklists.rendering import RenderedStep
from ....engine.enums import Verdict
from ....engine.redaction.escaping import one_line, plain
from ...views import labels
from ...views.text import line, paragraph
from .note import Note


class TextLine(Input):
    """Pasted text loses its escape sequences, and keeps all of its lines."""

    def _on_paste(self, event: events.Paste) -> None:
        event.text = one_line(event.text)


class _TextBox(TextArea):
    async def _on_paste(self, event: events.Paste) -> None:
        # One character over the limit is enough to have it refused, and is quick to lay out.
        event.text = plain(event.text)[: MAX_OBSERVATION + 1]


class AnswerForm(Vertical):
    """Enter in the observation is a new line, so that no pasted text can ever save an answer."""

    def __init__(self) -> None:
        super().__init__()
        self.verdict = Verdict.NOT_EXECUTED
        self._title, self._caption, self._problem = Note(), Note(), Note()
        self._observed = _TextBox(compact=True, highlight_cursor_line=False)
        self._why = TextLine(compact=True, select_on_focus=False)
        self._noted = TextLine(placeholder="yes or no", compact=True)
        self.display = False

    def compose(self) -> ComposeResult:
        yield from (self._title, self._why, self._observed, self._caption, self._noted)
        yield self._problem

    def open(self, task: RenderedStep, verdict: Verdict, draft: tuple[str, str]) -> Widget:
        """Returns the field to begin in."""
        self.verdict, counted_steps = verdict, verdict in JUDGED
        question = task.instructions.question if counted_steps else None
        self._observed.text, self._why.value = draft[0], "" if counted_steps else draft[1]
        self._observed.move_cursor(self._observed.document.end)
        self._observed.placeholder = (
            "type or paste" if counted_steps else "what you observed, if anything"
        )
        self._why.display, self._noted.value = not counted_steps, ""
        self._caption.display = self._noted.display = question is not None
        asked = "What did you observe?" if counted_steps else f"{WHY_LABELS[verdict]}?"
        aside = "  It is redacted before it is saved.", "muted"
        self._title.say([line(labels.badge(verdict), "  ", (asked, "strong"), aside)])
        self._caption.say(paragraph(question.text.replace("`", ""), "strong") if question else [])
        self._problem.display, self.display = False, True
        return self._observed if counted_steps else self._why

    @property
    def draft(self) -> tuple[str, str]:
        return self._observed.text, self._why.value

    @property
    def answer(self) -> StepAnswer:
        """Raises `Refused`."""
        noted = self._noted.value.strip()
        return StepAnswer(self.verdict, *self.draft, read_yes_or_no(noted) if noted else None)

    def complain(self, problem: str, part: str = "") -> None:
        self._problem.say(paragraph(problem, Verdict.FAIL))
        self._problem.display = True
        fields = {"observed": self._observed, "why": self._why, "noted": self._noted}
        if part in fields:
            self.screen.set_focus(fields[part])
