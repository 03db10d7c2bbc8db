"""A checklist, one step at a time."""

from collections.abc import Iterator
from contextlib import suppress
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Vertical

from ....engine.checklists.answers import InvalidAnswer
from ....engine.checklists.rendering import RenderedStep
from ....engine.checklists.session import ChecklistSession
from ....engine.enums import Verdict
from ....engine.errors import UsageError
from ....engine.journal.writer import LONGEST_TEXT
from ...views import checklist as view
from ...views import labels
from ...views.text import BLANK, Line, Span, Spans, labelled, line, paragraph, spans
from ..keymap import KEYS, bindings
from ..widgets.answer_form import AnswerForm
from ..widgets.pager import Pager
from ..widgets.rows import Rows
from .page import Page
from .text_prompt import FieldsDialog

VIA = "console"
_ANSWERS = ("answer_pass", "answer_fail", "answer_blocked", "answer_not_executed")
_WHILE_ANSWERING = ("save_answer", "drop_answer")


class WalkPage(Page):
    HEADING = "Checklist"
    AUTO_FOCUS = "#task"
    BINDINGS: ClassVar[list[BindingType]] = bindings(
        *("end_walk", *_ANSWERS, "copy_text", "previous_step", "next_step"),
        *(*_WHILE_ANSWERING, "edit_environment", "back"),
    )

    def __init__(self, walk: ChecklistSession) -> None:
        super().__init__()
        self.walk = walk
        self.status, self.details = Pager(id="status"), Pager(id="task")
        self.steps = Rows[RenderedStep | None](self._row)
        """The last row is the review."""
        self.form = AnswerForm()
        self._drafts: dict[int, tuple[str, str]] = {}

    def compose_body(self) -> ComposeResult:
        self.status.can_focus = False
        yield self.status
        with Container(classes="split"):
            with Container(id="outline", classes="pane") as frame:
                frame.border_title = "Steps"
                yield self.steps
            with Vertical(id="sheet", classes="pane"):
                yield from (self.details, self.form)

    def about(self) -> Iterator[Line]:
        yield from paragraph(
            "Do what the step says, and give its verdict with what you observed. Each answer is "
            "saved at once, so you can leave at any time and go on later. To correct one, go back "
            "to its step and answer again; the earlier answer stays on record."
        )
        yield BLANK
        yield line(*labels.BADGES)
        yield from labelled(labels.WAITING, "not answered yet", width=2)

    def asides(self) -> list[Span]:
        return view.BY_HAND

    def on_mount(self) -> None:
        self.steps.show([*self.walk.checklist.steps, None])
        self._go_to_open_step()
        if not self.walk.environment:
            self.action_edit_environment()

    def on_unmount(self) -> None:
        with suppress(UsageError):  # the run then stays unfinished, which is no pass
            self.walk.close()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        task = self.steps.current
        if action not in KEYS:
            return True
        if self.form.display or action in _WHILE_ANSWERING:
            return self.form.display and action in _WHILE_ANSWERING
        if action in _ANSWERS:
            return task is not None and bool(self.walk.environment)
        if action == "copy_text":
            return bool(task and task.instructions.copy)
        return task is None if action == "end_walk" else True

    # Drawing

    def _row(self, task: RenderedStep | None, width: int) -> Spans:
        if task is None:
            return spans(("     Review and finish", "muted"))
        return view.step_row(task.number, task, self.walk.result_of(task), width)

    def update(self) -> None:
        self._draw(keep_place=True)

    def _draw(self, *, keep_place: bool = False) -> None:
        walk, task, pane = self.walk, self.steps.current, self.query_one("#sheet")
        self.status.show(view.walk_status(walk, self.steps.cursor))
        self.steps.disabled = self.form.display
        self.details.can_focus = not self.form.display  # Tab stays among the fields
        self.steps.refresh()
        if task:
            lines = view.step_view(task, walk.result_of(task))
        else:
            lines = view.review(walk, self.console.key("end_walk").capitalize())
        self.details.show(lines, keep_place=keep_place)
        pane.border_title = (
            f"Step {task.number} of {len(walk.checklist.steps)}" if task else "Review"
        )
        pane.border_subtitle = self.console.literal(task.id if task else "")
        self.refresh_bindings()

    def _go_to_open_step(self) -> None:
        """The next that has no answer, or else the review."""
        tasks, left = self.walk.checklist.steps, self.walk.unanswered_steps
        later = [task for task in left if tasks.index(task) >= self.steps.cursor]
        self.steps.place_cursor(tasks.index((later or left)[0]) if left else len(tasks))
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
        if task := self.steps.current:
            self.console.copy_to_clipboard(task.instructions.copy)
            self.console.tell("Copied.")

    def action_end_walk(self) -> None:
        walk, console = self.walk, self.console
        try:
            walk.close()
        except UsageError as error:
            console.tell(str(error), "error")
        else:
            if walk.result.id and walk.unanswered_steps:
                console.tell(
                    f"Paused, with {labels.counted(len(walk.unanswered_steps), 'step')} to go."
                )
            elif walk.result.id:
                tiers = ", ".join(walk.result.tiers)
                console.tell(f"{walk.checklist.id}: {walk.result.verdict} at tier {tiers}.")
        console.pop_screen()

    action_back = action_end_walk

    # Answering

    def action_edit_environment(self) -> None:
        walk, console = self.walk, self.console
        about = "Check each line, since a result is of no use without them."
        if walk.environment:
            about = "A change is noted in the reports. For another build, start a new run."
        try:
            offered = walk.suggest_environment(console.history)
        except UsageError as error:
            console.tell(str(error), "warning")
            offered = {}
        title = "Who is testing, and what?"
        dialog = FieldsDialog(title, about, walk.checklist.fields, offered, walk.record_environment)
        console.push_screen(dialog, self._environment_closed)

    def _environment_closed(self, _: bool | None) -> None:
        if not self.walk.environment:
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
        if task := self.steps.current:
            self.set_focus(self.form.open(task, verdict, self._draft(task, verdict)))
            self._draw(keep_place=True)
            self._show_what_to_look_for()

    def _show_what_to_look_for(self) -> None:
        """The form leaves a small screen room for only the end of the step."""
        self.details.call_after_refresh(self.details.scroll_end, animate=False)

    def _draft(self, task: RenderedStep, verdict: Verdict) -> tuple[str, str]:
        """What was typed and not saved, or else what this same verdict was saved with."""
        if task.number in self._drafts:
            return self._drafts[task.number]
        step = self.walk.result_of(task)
        if not (step and step.answers and step.verdict is verdict):
            return "", ""
        outcome = step.outcome
        whole = len(outcome.observed) < LONGEST_TEXT - 100
        return outcome.observed if whole else "", outcome.remedy or outcome.message

    def action_drop_answer(self) -> None:
        if task := self.steps.current:
            self._drafts[task.number] = self.form.draft
        self._close_form()
        self._draw()

    def _close_form(self) -> None:
        self.form.display, self.details.can_focus = False, True
        self.set_focus(self.details)

    def action_save_answer(self) -> None:
        task = self.steps.current
        if task is None or not self.form.display:
            return
        try:
            self.walk.answer(task, self.form.answer, VIA)
        except UsageError as error:
            self.form.complain(str(error), error.part if isinstance(error, InvalidAnswer) else "")
            self._show_what_to_look_for()
            return
        self._drafts.pop(task.number, None)
        self._close_form()
        self._go_to_open_step()

    def on_input_submitted(self) -> None:
        self.action_save_answer()
