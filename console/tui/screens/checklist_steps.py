"""The page on which a tester performs a checklist, one step at a time."""

from collections.abc import Iterator
from contextlib import suppress

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content

from ....engine.checklists.answers import InvalidAnswer
from ....engine.checklists.rendering import RenderedStep
from ....engine.checklists.session import ChecklistSession
from ....engine.enums import Verdict
from ....engine.errors import UsageError
from ....engine.journal.writer import LONGEST_TEXT
from ....engine.redaction.escaping import one_line
from ...views import checklist as view
from ...views import labels
from ...views.text import BLANK, Line, Span, Spans, labelled, line, paragraph, spans
from ..keymap import KEYS, bindings
from ..widgets.answer_form import AnswerForm
from ..widgets.form import frame
from ..widgets.pager import Pager
from ..widgets.rows import Rows
from .dialogs import FieldsDialog
from .page import Page

VIA = "console"
_ANSWERS = ("answer_pass", "answer_fail", "answer_blocked", "answer_not_executed")
_WHILE_ANSWERING = ("save_answer", "drop_answer")


class ChecklistPage(Page):
    """Shows a session's steps and records the answers. It closes the session when it is left."""

    HEADING = "Checklist"
    AUTO_FOCUS = "#task"
    BINDINGS = bindings(
        *("end_walk", *_ANSWERS, "copy_text", "previous_step", "next_step"),
        *(*_WHILE_ANSWERING, "edit_environment", "back"),
    )

    def __init__(self, session: ChecklistSession) -> None:
        super().__init__()
        self.session = session
        self.status, self.details = Pager(id="status"), Pager(id="task")
        self.steps = Rows[RenderedStep | None](self._row)
        """The last row is the review."""
        self.form = AnswerForm()
        self._drafts: dict[int, tuple[str, str]] = {}

    def compose_body(self) -> ComposeResult:
        self.status.can_focus = False
        yield self.status
        with Container(classes="split"):
            yield frame("Steps", self.steps, id="outline", classes="pane")
            yield frame("", self.details, self.form, id="step-pane", classes="pane")

    def help_intro(self) -> Iterator[Line]:
        yield from paragraph(
            "Do what the step says, and give its verdict with what you observed. Each answer is "
            "saved at once, so you can leave at any time and resume later. To correct one, go back "
            "to its step and answer again; the earlier answer stays on record."
        )
        yield BLANK
        yield line(*labels.BADGES)
        yield from labelled(labels.WAITING, "not answered yet", width=2)

    def target_labels(self) -> list[Span]:
        return view.BY_HAND

    def on_mount(self) -> None:
        self.steps.show([*self.session.checklist.steps, None])
        self._go_to_open_step()
        if not self.session.environment:
            self.action_edit_environment()

    def on_unmount(self) -> None:
        with suppress(UsageError):  # the run then stays unfinished, and so cannot pass
            self.session.close()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        step = self.steps.current
        if action not in KEYS:
            return True
        if self.form.display or action in _WHILE_ANSWERING:
            return self.form.display and action in _WHILE_ANSWERING
        if action in _ANSWERS:
            return step is not None and bool(self.session.environment)
        if action == "copy_text":
            return bool(step and step.instructions.copy)
        return step is None if action == "end_walk" else True

    # Drawing

    def _row(self, step: RenderedStep | None, width: int) -> Spans:
        if step is None:
            return spans(("     Review and finish", "muted"))
        return view.step_row(step, self.session.result_of(step), width)

    def update(self) -> None:
        self._draw(keep_place=True)

    def _draw(self, *, keep_place: bool = False) -> None:
        session, step, pane = self.session, self.steps.current, self.query_one("#step-pane")
        self.status.show(view.status_view(session, self.steps.cursor))
        self.steps.disabled = self.form.display
        self.details.can_focus = not self.form.display  # Tab stays among the fields
        self.steps.refresh()
        if step:
            lines = view.step_view(step, session.result_of(step))
        else:
            lines = view.review(session, self.console.key("end_walk").capitalize())
        self.details.show(lines, keep_place=keep_place)
        pane.border_title = (
            f"Step {step.number} of {len(session.checklist.steps)}" if step else "Review"
        )
        pane.border_subtitle = Content(one_line(step.id) if step else "")

    def _go_to_open_step(self) -> None:
        self.steps.place_cursor(view.next_open_step(self.session, self.steps.cursor))
        self._draw()

    # Moving

    def on_moved(self) -> None:
        self._draw()

    def action_next_step(self, by: int = 1) -> None:
        self.steps.place_cursor(self.steps.cursor + by)
        self._draw()

    def action_previous_step(self) -> None:
        self.action_next_step(-1)

    def action_copy_text(self) -> None:
        if step := self.steps.current:
            self.console.copy_to_clipboard(step.instructions.copy)
            self.console.toast("Copied.")

    def action_end_walk(self) -> None:
        session, console = self.session, self.console
        try:
            session.close()
        except UsageError as error:
            console.toast(str(error), "error")
        else:
            if session.result.id and session.unanswered_steps:
                left = labels.plural(len(session.unanswered_steps), "step")
                console.toast(f"Paused, with {left} to go.")
            elif session.result.id:
                tiers = ", ".join(session.result.tiers)
                console.toast(f"{session.checklist.id}: {session.result.verdict} at tier {tiers}.")
        console.pop_screen()

    action_back = action_end_walk

    # Answering

    def action_edit_environment(self) -> None:
        session, console = self.session, self.console
        about = "Check each field. The result is recorded with these values."
        if session.environment:
            about = "A change is noted in the reports. For another build, start a new run."
        try:
            offered = session.suggest_environment(console.history)
        except UsageError as error:
            console.toast(str(error), "warning")
            offered = {}
        title = "Who is testing, and what?"
        dialog = FieldsDialog(
            title, about, session.checklist.fields, offered, session.record_environment
        )
        console.push_screen(dialog, self._environment_closed)

    def _environment_closed(self, _: bool | None) -> None:
        if not self.session.environment:
            self.action_end_walk()

    def action_answer_pass(self) -> None:
        self._ask(Verdict.PASS)

    def action_answer_fail(self) -> None:
        self._ask(Verdict.FAIL)

    def action_answer_blocked(self) -> None:
        self._ask(Verdict.BLOCKED)

    def action_answer_not_executed(self) -> None:
        self._ask(Verdict.NOT_EXECUTED)

    def _ask(self, verdict: Verdict) -> None:
        if step := self.steps.current:
            self.set_focus(self.form.open(step, verdict, self._draft(step, verdict)))
            self._draw(keep_place=True)
            self._show_what_to_look_for()

    def _show_what_to_look_for(self) -> None:
        """On a small screen, only the end of the step fits above the form."""
        self.details.call_after_refresh(self.details.scroll_end, animate=False)

    def _draft(self, step: RenderedStep, verdict: Verdict) -> tuple[str, str]:
        """The unsaved text, or else the text that this same verdict was saved with."""
        if step.number in self._drafts:
            return self._drafts[step.number]
        result = self.session.result_of(step)
        if not (result and result.answers and result.verdict is verdict):
            return "", ""
        outcome = result.outcome
        whole = len(outcome.observed) < LONGEST_TEXT - 100
        return outcome.observed if whole else "", outcome.remedy or outcome.message

    def action_drop_answer(self) -> None:
        if step := self.steps.current:
            self._drafts[step.number] = self.form.draft
        self._close_form()
        self._draw()

    def _close_form(self) -> None:
        self.form.display, self.details.can_focus = False, True
        self.set_focus(self.details)

    def action_save_answer(self) -> None:
        step = self.steps.current
        if step is None or not self.form.display:
            return
        try:
            self.session.answer(step, self.form.answer, VIA)
        except UsageError as error:
            self.form.show_error(str(error), error.part if isinstance(error, InvalidAnswer) else "")
            self._show_what_to_look_for()
            return
        self._drafts.pop(step.number, None)
        self._close_form()
        self._go_to_open_step()

    def on_input_submitted(self) -> None:
        self.action_save_answer()
