"""The scenarios that a tester walks."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Vertical
from textual.widgets import Input

from ....clients.targets import user_path
from ....engine.authoring.checklist import Field
from ....engine.checklists.form_export import export_form, render_for_form
from ....engine.checklists.form_import import import_form
from ....engine.checklists.session import ChecklistOptions, ChecklistSession, sessions_of
from ....engine.enums import RunStatus, Verdict
from ....engine.errors import UsageError
from ....engine.history.runs import PastRun, RunHistory
from ....engine.planning.catalog import Entry
from ....engine.redaction.escaping import plain
from ...views import checklist as view
from ...views import labels
from ...views.text import BLANK, Line, Span, Spans, fit, heading, line, paragraph, spans
from ..keymap import bindings
from ..widgets.form import SearchBox
from ..widgets.pager import Pager
from ..widgets.rows import Rows
from .checklist_steps import WalkPage
from .dialogs import Dialog
from .page import Page
from .text_prompt import FieldsDialog

_STATE = 18
_FILE = Field("file", "File")


class ChecklistsPage(Page):
    HEADING = "Checklists"
    AUTO_FOCUS = "#checklists"
    BINDINGS: ClassVar[list[BindingType]] = bindings(
        *("walk", "walk_anew", "filter", "export_form", "import_form"),
        *("open_last", "copy_command", "reload", "back"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.list = Rows(self._row, id="checklists")
        self.preview = Pager()
        self._filter = SearchBox("/ filter")
        self._entries: list[Entry] = []
        self._previewed: Entry | None = None

    def compose_body(self) -> ComposeResult:
        with Container(classes="split"):
            with Vertical(id="shelf", classes="pane") as frame:
                frame.border_title = "Checklists"
                yield from (self._filter, self.list)
            with Container(classes="pane detail") as frame:
                frame.border_title = "Steps"
                yield self.preview

    def about(self) -> Iterator[Line]:
        yield from paragraph(
            "A checklist is a scenario that a person walks, where no program can drive the "
            "product. It is recorded as a run of the tier manual. One that was left half way goes "
            "on where it stopped. To fill one in elsewhere, export it, and import it afterwards."
        )
        yield BLANK
        yield line(*labels.BADGES)

    def asides(self) -> list[Span]:
        return view.BY_HAND

    def on_mount(self) -> None:
        self._entries = [entry for entry in self.console.request.catalog.entries if entry.manual]
        self._narrow("")

    def on_screen_resume(self) -> None:
        self.console.read_history()

    def update(self) -> None:
        self.list.refresh()
        self.on_moved()

    @property
    def _desk(self) -> ChecklistOptions:
        return self.console.request.checklist_options

    def _last(self, entry: Entry) -> PastRun | None:
        return next(iter(sessions_of(self.console.history, entry.id)), None)

    # Drawing

    def _row(self, entry: Entry, width: int) -> Spans:
        text, role = view.state_of(self._last(entry))
        named = min(max(len(each.id) for each in self._entries) + 2, width - _STATE)
        about, room = entry.scenario.description, width - named - _STATE - 1
        about = about if len(about) <= room else f"{about[: room - 1]}…" if room > 12 else ""
        return spans(fit(entry.id, named - 1), " ", (fit(text, _STATE), role), (about, "muted"))

    def _narrow(self, query: str) -> None:
        before, wanted = self.list.current, query.casefold().split()
        shown = [
            entry
            for entry in self._entries
            if all(word in f"{entry.id} {entry.scenario.description}".casefold() for word in wanted)
        ]
        self.list.show(shown, shown.index(before) if before in shown else 0)
        total = labels.counted(len(self._entries), "checklist")
        self.query_one("#shelf").border_subtitle = f"{len(shown)} of {total}" if wanted else total
        self.on_moved()

    def on_moved(self) -> None:
        entry = self.list.current
        self.preview.show(self._preview(entry), keep_place=entry is self._previewed)
        self._previewed = entry

    def _preview(self, entry: Entry | None) -> list[Line]:
        if entry is None and self._entries:
            return [heading("Nothing matches"), *paragraph("Press Escape to clear the filter.")]
        if entry is None:
            return [heading("No checklists"), *paragraph("No loaded pack has one.")]
        try:
            sheet = render_for_form(self._desk, entry)
        except UsageError as error:
            return paragraph(str(error), Verdict.FAIL)
        return list(view.overview(sheet, self._last(entry), self.console.key("walk")))

    # Walking

    def restore_instance(self, chosen: Entry | ChecklistSession) -> None:
        """Resume it if it was left half way, and ask if it was finished."""
        console, entry = self.console, chosen if isinstance(chosen, Entry) else chosen.entry
        if isinstance(page := console.screen, WalkPage):
            if page.walk.entry is not entry:
                console.tell(f"Leave {page.walk.checklist.id} first.", "warning")
            return
        console.history = RunHistory.read(console.request.out_folder, console.history)
        self._filter.value = ""
        self._narrow("")
        if entry in self._entries:
            self.list.place_cursor(self._entries.index(entry))
        if isinstance(chosen, ChecklistSession):
            console.push_screen(WalkPage(chosen))
        elif (last := self._last(entry)) and last.result.status is RunStatus.FINISHED:
            when = labels.moment(last.result.started)
            text = [line(view.state_of(last), f"  in the run of {when}.")]
            buttons = {"back": "Cancel", "correct": "Correct that run", "anew": "Start a new run"}
            dialog = Dialog("This checklist was finished", text, buttons)
            console.push_screen(dialog, partial(self._answer_finished, entry, last.folder))
        else:
            self._open(entry, last.folder if last else None)

    def _answer_finished(self, entry: Entry, folder: Path, answer: str | None) -> None:
        if answer in ("correct", "anew"):
            self._open(entry, folder if answer == "correct" else None)

    def _open(self, entry: Entry, folder: Path | None) -> None:
        try:
            walk = ChecklistSession(self._desk, entry, folder)
        except UsageError as error:
            self.console.tell(str(error), "error")
        else:
            self.console.push_screen(WalkPage(walk))

    def action_walk(self) -> None:
        if entry := self.list.current:
            self.restore_instance(entry)

    on_chosen = action_walk

    def action_walk_anew(self) -> None:
        if entry := self.list.current:
            self._open(entry, None)

    # Forms

    def action_export_form(self) -> None:
        def export(entry: Entry, file: Path) -> str:
            export_form(render_for_form(self._desk, entry), file)
            return f"Wrote {file}."

        self._ask_file("Export as Markdown", "Fill it in anywhere, and then import it.", export)

    def action_import_form(self) -> None:
        def take(entry: Entry, file: Path) -> str:
            with closing(ChecklistSession(self._desk, entry)) as walk:
                import_form(file, render_for_form(self._desk, entry), walk)
            return f"Imported: {walk.result.verdict}, with {len(walk.unanswered_steps)} left blank."

        self._ask_file("Import a filled-in form", "It becomes a run of its own.", take)

    def _ask_file(self, title: str, about: str, use: Callable[[Entry, Path], str]) -> None:
        if (entry := self.list.current) is None:
            return

        def take(values: dict[str, str]) -> None:
            self.console.tell(use(entry, user_path(values[_FILE.key].strip())))

        offered = {_FILE.key: f"{entry.id}.md"}
        self.console.push_screen(FieldsDialog(title, about, [_FILE], offered, take))

    # Other keys

    def on_input_changed(self, event: Input.Changed) -> None:
        self._narrow(event.value)

    def on_input_submitted(self) -> None:
        self.list.focus()

    def action_filter(self) -> None:
        self.set_focus(self._filter)

    def action_back(self) -> None:
        if self._filter.value or self.focused is self._filter:
            self._filter.value = ""
            self.list.focus()
        else:
            self.console.show("matrix")

    def action_open_last(self) -> None:
        if (entry := self.list.current) and (last := self._last(entry)):
            self.console.open_run(last.folder)
        else:
            self.console.tell("This checklist has not been walked yet.")

    def action_copy_command(self) -> None:
        if entry := self.list.current:
            command = plain(shlex.join(["seatrial", "checklist", entry.id, *self._desk.options]))
            self.console.copy_to_clipboard(command)
            self.console.tell(f"Copied: {command}")

    def action_reload(self) -> None:
        self.console.reload()
