"""The Checklists page."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Container
from textual.widgets import Input

from ....clients.targets import user_path
from ....engine.authoring.checklist import Field
from ....engine.checklists.forms import export_form, import_form, render_for_form
from ....engine.checklists.session import ChecklistOptions, ChecklistSession, sessions_of
from ....engine.enums import RunStatus
from ....engine.errors import UsageError
from ....engine.history.runs import PastRun, RunHistory
from ....engine.planning.catalog import Entry
from ....engine.planning.matrix import own_packs_first
from ...views import checklist as view
from ...views import labels
from ...views.text import BLANK, Line, Span, Spans, error_text, fit, heading, line, paragraph, spans
from ..keymap import bindings
from ..widgets.form import SearchBox, frame
from ..widgets.pager import Pager
from ..widgets.rows import Rows
from .checklist_steps import ChecklistPage
from .dialogs import Dialog, FieldsDialog
from .page import Page

_STATE = 18
_FILE = Field("file", "File")


class ChecklistsPage(Page):
    """Lists the manual checklists, and starts, exports or imports one."""

    HEADING = "Checklists"
    AUTO_FOCUS = "#checklists"
    BINDINGS = bindings(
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
            yield frame("Checklists", self._filter, self.list, id="listing", classes="pane")
            yield frame("Steps", self.preview, classes="pane detail")

    def help_intro(self) -> Iterator[Line]:
        yield from paragraph(
            "A checklist is a scenario that a person performs, because no program can drive the "
            "product. It is recorded as a run at the manual tier. An unfinished one resumes "
            "where it stopped. To fill one in elsewhere, export it, and import it afterwards."
        )
        yield BLANK
        yield line(*labels.BADGES)

    def target_labels(self) -> list[Span]:
        return view.BY_HAND

    def on_mount(self) -> None:
        self.update()

    def on_screen_resume(self) -> None:
        self.console.read_history()

    def update(self) -> None:
        self._entries = own_packs_first(
            [e for e in self.console.request.catalog.entries if e.manual]
        )
        self._apply_filter(self._filter.value)

    @property
    def _options(self) -> ChecklistOptions:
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

    def _apply_filter(self, query: str) -> None:
        before, wanted = self.list.current, query.casefold().split()
        shown = [
            entry
            for entry in self._entries
            if all(word in f"{entry.id} {entry.scenario.description}".casefold() for word in wanted)
        ]
        places = (place for place, entry in enumerate(shown) if before and entry.id == before.id)
        self.list.show(shown, next(places, 0))
        total = labels.plural(len(self._entries), "checklist")
        self.query_one("#listing").border_subtitle = f"{len(shown)} of {total}" if wanted else total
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
            checklist = render_for_form(self._options, entry)
        except UsageError as error:
            return error_text(error)
        return list(view.overview(checklist, self._last(entry), self.console.key("walk")))

    # Starting

    def open_checklist(self, chosen: Entry | ChecklistSession) -> None:
        """Start or resume a checklist. If its last run was finished, ask what to do."""
        console, entry = self.console, chosen if isinstance(chosen, Entry) else chosen.entry
        if isinstance(page := console.screen, ChecklistPage):
            if page.session.entry is not entry:
                console.toast(f"Leave {page.session.checklist.id} first.", "warning")
            return
        console.history = RunHistory.read(console.request.out_folder, console.history)
        self._filter.value = ""
        self._apply_filter("")
        if entry in self._entries:
            self.list.place_cursor(self._entries.index(entry))
        if isinstance(chosen, ChecklistSession):
            console.push_screen(ChecklistPage(chosen))
        elif (last := self._last(entry)) and last.result.status is RunStatus.FINISHED:
            when = labels.format_time(last.result.started)
            text = [line(view.state_of(last), f"  in the run of {when}.")]
            buttons = {"back": "Cancel", "correct": "Correct that run", "new": "Start a new run"}
            dialog = Dialog("This checklist was finished", text, buttons)
            console.push_screen(dialog, partial(self._answer_finished, entry, last.folder))
        else:
            self._open(entry, last.folder if last else None)

    def _answer_finished(self, entry: Entry, folder: Path, answer: str | None) -> None:
        if answer in ("correct", "new"):
            self._open(entry, folder if answer == "correct" else None)

    def _open(self, entry: Entry, folder: Path | None) -> None:
        try:
            session = ChecklistSession(self._options, entry, folder)
        except UsageError as error:
            self.console.toast(str(error), "error")
        else:
            self.console.push_screen(ChecklistPage(session))

    def action_walk(self) -> None:
        if entry := self.list.current:
            self.open_checklist(entry)

    on_chosen = action_walk

    def action_walk_anew(self) -> None:
        if entry := self.list.current:
            self._open(entry, None)

    # Forms

    def action_export_form(self) -> None:
        def export(entry: Entry, file: Path) -> str:
            export_form(render_for_form(self._options, entry), file)
            return f"Wrote {file}."

        self._ask_file("Export as Markdown", "Fill it in anywhere, and then import it.", export)

    def action_import_form(self) -> None:
        def record(entry: Entry, file: Path) -> str:
            with closing(ChecklistSession(self._options, entry)) as session:
                import_form(file, render_for_form(self._options, entry), session)
            blank = len(session.unanswered_steps)
            return f"Imported: {session.result.verdict}, with {blank} left blank."

        self._ask_file("Import a filled-in form", "It becomes a run of its own.", record)

    def _ask_file(self, title: str, about: str, use: Callable[[Entry, Path], str]) -> None:
        if (entry := self.list.current) is None:
            return

        def submit(values: dict[str, str]) -> None:
            self.console.toast(use(entry, user_path(values[_FILE.key].strip())))

        offered = {_FILE.key: f"{entry.id}.md"}
        self.console.push_screen(FieldsDialog(title, about, [_FILE], offered, submit))

    # Other keys

    def on_input_changed(self, event: Input.Changed) -> None:
        self._apply_filter(event.value)

    def on_input_submitted(self) -> None:
        self.list.focus()

    def action_filter(self) -> None:
        self.set_focus(self._filter)

    def action_back(self) -> None:
        if self._filter.value or self.focused is self._filter:
            self._filter.value = ""
            self.list.focus()
        else:
            super().action_back()

    def action_open_last(self) -> None:
        if (entry := self.list.current) and (last := self._last(entry)):
            self.console.open_run(last.folder)
        else:
            self.console.toast("This checklist has not been started yet.")

    def action_copy_command(self) -> None:
        if entry := self.list.current:
            self.console.copy_command(["checklist", entry.id, *self._options.options])
