"""The Matrix page."""

import asyncio
from collections.abc import Iterator

from textual import work
from textual.app import ComposeResult
from textual.containers import Container
from textual.timer import Timer

from ....engine.errors import UsageError
from ....engine.frontend import Request
from ....engine.frontend.command_line import run_arguments
from ....engine.planning.catalog import Entry
from ....engine.planning.matrix import Family
from ...views import labels
from ...views.matrix import family_view
from ...views.plan_tree import plan_status, scenario_details
from ...views.text import BLANK, Line, error_text, labelled, line, paragraph, spans
from .. import programs
from ..jobs import headless_words
from ..keymap import bindings
from ..widgets.plan_pane import PlanPane
from .dialogs import Dialog, Picker
from .launch import open_launch
from .page import Page
from .scenario_browser import ScenarioBrowser

_DEBOUNCE_SECONDS = 0.25
"""The target is asked only once the cursor has rested."""
_TYPING_SECONDS = 0.15
"""While the user types, the plan is redrawn only after this pause."""
_BATCH = 100
"""How many scenarios `doctor` is asked about at once."""


class MatrixPage(Page):
    """Shows the scenarios as a list or a grid, with the plan of the one under the cursor."""

    HEADING = "Matrix"
    AUTO_FOCUS = "#list"
    BINDINGS = bindings(
        *("open_plan", "launch", "run_check", "wrap_plan", "edit_source", "filter", "select"),
        "toggle_view",
        *("next_target", "open_last", "choose_filter", "next_pack", "select_all", "copy_command"),
        *("zoom", "reload", "back"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.browser = ScenarioBrowser(self.console)
        self.preview = PlanPane()
        self._plan_timer: Timer | None = None
        self._is_asking = False

    def compose_body(self) -> ComposeResult:
        yield Container(self.browser, self.preview, classes="split")

    def help_intro(self) -> Iterator[Line]:
        yield from paragraph(
            "Each row is a scenario, under its pack and family. Its plan lists every check that it "
            "makes. Left and Right fold and unfold. The filter takes parts of names, globs and "
            "terms, such as agent=hermes, result=fail, ready=yes or owner=NAME."
        )
        yield BLANK
        yield line(*labels.BADGES)
        yield from labelled(
            labels.PARTIAL, "it passed, but an option such as --check changed the plan", width=2
        )
        yield from labelled(labels.WAITING, "not run yet; a blank cell has no scenario", width=2)

    def update(self) -> None:
        self.browser.update()
        self._show_plan()

    def go_to(self, entry: Entry, step_id: str = "") -> None:
        """Put the cursor on a scenario, or on a step of its plan."""
        self.browser.go_to(entry)
        self._show_plan()
        self.preview.go_to(step_id)
        self.set_class(bool(step_id) and self.is_narrow, "zoomed")
        self.set_focus(self.preview.steps if step_id else self.browser.view)

    @property
    def _in_plan(self) -> bool:
        return self.focused is self.preview.steps

    @property
    def _check(self) -> str:
        """The ID of the check under the plan's cursor."""
        step = self._in_plan and (row := self.preview.steps.value) and row.step
        return step["id"] if step and step["kind"] == "check" and not step.get("manual") else ""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        row, entry = self.preview.steps.value, self.browser.entry
        match action:
            case "run_check":
                return bool(self._check)
            case "edit_source":
                return bool(self._in_plan and row and row.step and row.step["source"])
            case "open_last":
                return bool(entry and entry.id in self.console.history.last)
            case "back":
                return self._in_plan or self.browser.is_filtered or self.console.can_go_back
            case _:
                return True

    def key_labels(self) -> dict[str, str]:
        node = self.preview.steps.current if self._in_plan else None
        is_branch = node.is_branch if node else self.browser.family is not None
        entry, is_grid = self.browser.entry, self.browser.as_grid
        hidden = ("filter", "choose_filter", "toggle_view", "select", "next_pack", "select_all")
        return {
            "open_plan": "fold" if is_branch else "details" if node else "plan",
            "launch": "start" if entry and entry.manual else "run",
            "toggle_view": "list" if is_grid else "grid",
            "wrap_plan": "cut texts" if self.preview.steps.wraps else "whole texts",
            **dict.fromkeys(hidden if node else ["wrap_plan"], ""),
        }

    # The plan

    def on_scenario_browser_changed(self) -> None:
        if self._plan_timer:
            self._plan_timer.stop()
        if self.focused is self.browser.filter:
            self._plan_timer = self.set_timer(_TYPING_SECONDS, self._show_plan)
        else:
            self._show_plan()

    def _show_plan(self) -> None:
        console, browser = self.console, self.browser
        self.set_class(browser.as_grid, "grid")
        if entry := browser.entry:
            self._show_plan_of(entry)
        elif family := browser.family:
            self._show_family(family)
        else:
            self.preview.show_text(*browser.why_empty())
        if not self._is_asking and browser.undiagnosed(
            console.readiness.by_scenario(console.request)
        ):
            self._is_asking = True
            self._ask_target()

    def _show_plan_of(self, entry: Entry) -> None:
        console = self.console
        request = console.request.with_options(selection=[entry.id])
        try:
            plan = request.plan().document()["scenarios"][0]
        except UsageError as error:
            self.preview.show_text(entry.id, error_text(error))
            return
        last, place = console.history.last.get(entry.id), labels.pool_label(request.targets)
        readiness = [] if entry.manual else console.readiness.of(request)
        status = plan_status(
            place,
            readiness,
            last,
            self._hint(entry),
            console.now(),
            console.key("open_last"),
            console.is_reading_history,
        )
        self.preview.show_plan(
            plan, status, lambda: scenario_details(plan, place, readiness, last), last
        )

    def _show_family(self, family: Family) -> None:
        key = self.console.key
        keys = spans(f"Press {key('launch')} to run them all, or {key('select')} to select them.")
        last, is_reading = self.console.history.last, self.console.is_reading_history
        self.preview.show_text(family.title, family_view(family, last, keys, is_reading))

    def _hint(self, entry: Entry) -> str:
        """What to try if the target blocks this scenario."""
        press = f"Press {self.console.key('next_target')}"
        if entry.manual:
            return f"A manual checklist: press {self.console.key('launch')} to start it."
        if self.console.request.pool[0].rehearsal:
            return "" if entry.can_be_rehearsed else f"{press} for another target."
        return f"{press} to try it on the rehearsal target." if entry.can_be_rehearsed else ""

    @work(group="readiness")
    async def _ask_target(self) -> None:
        console = self.console
        await asyncio.sleep(_DEBOUNCE_SECONDS)
        if self.is_active:  # otherwise it asks when it is shown again
            names = self.browser.undiagnosed(console.readiness.by_scenario(console.request))
            await console.readiness.ask(console.request.with_options(selection=names[:_BATCH]))
        self._is_asking = False
        if self.is_active:
            self.update()

    # Keys

    def focus_pane(self) -> None:
        self.set_focus(self.preview.steps if self.has_class("zoomed") else self.browser.view)

    def on_chosen(self) -> None:
        if self._in_plan or self.browser.family:
            self.action_open_plan()
        else:
            self.action_launch()

    def action_open_plan(self) -> None:
        preview = self.preview
        if self._in_plan:
            if not preview.steps.toggle():
                self.console.push_screen(
                    Dialog("Details", preview.detail_lines, {"close": "Close"})
                )
        elif self.browser.family:
            self.browser.listing.toggle()
        elif preview.plan:
            self.set_class(self.is_narrow, "zoomed")
            self.set_focus(preview.steps)

    def action_back(self) -> None:
        if self._in_plan:
            self.remove_class("zoomed")
        elif self.browser.is_filtered:
            self.browser.set_filter("")
        else:
            self.console.go_back()
        self.focus_pane()

    def action_filter(self) -> None:
        self.remove_class("zoomed")
        self.browser.open_filter()

    def action_choose_filter(self) -> None:
        def chosen(term: str | None) -> None:
            if term is not None:
                self.remove_class("zoomed")
                self.browser.set_filter(term)
                self.focus_pane()

        self.console.push_screen(Picker("Show only", self.browser.filter_options()), chosen)

    def action_wrap_plan(self) -> None:
        self.preview.steps.toggle_wrap()

    def action_toggle_view(self) -> None:
        self.browser.toggle_view()

    def action_next_pack(self) -> None:
        self.browser.next_pack()

    def action_select(self) -> None:
        self.browser.toggle_selected(self.browser.under_cursor)

    def action_select_all(self) -> None:
        self.browser.toggle_selected(self.browser.all_in_view)

    def action_open_last(self) -> None:
        if (entry := self.browser.entry) and (last := self.console.history.last.get(entry.id)):
            run = next(run for run in self.console.history.runs if run.result is last.run)
            self.console.open_run(run.folder, (entry.id, 0))

    def action_edit_source(self) -> None:
        if (entry := self.browser.entry) and (row := self.preview.steps.value):
            programs.edit_step(self.console, entry.id, row.title)

    def action_launch(self) -> None:
        if (entry := self.browser.entry) and entry.manual and not self.browser.selected:
            self.console.open_checklist(entry)
        elif request := self._request():
            open_launch(self.console, request)

    def action_run_check(self) -> None:
        if entry := self.browser.entry:
            request = self.console.request.with_options(selection=[entry.id], checks=[self._check])
            open_launch(self.console, request)

    def action_copy_command(self) -> None:
        if request := self._request():
            self.console.copy_command(headless_words(run_arguments(request)))

    def _request(self) -> Request | None:
        if ids := list(self.browser.selected) or [each.id for each in self.browser.under_cursor]:
            return self.console.request.with_options(selection=ids)
        self.console.toast("There is no scenario here. Move to one, or select some.")
        return None
