"""The Matrix page."""

import asyncio
from collections.abc import Iterator

from textual import work
from textual.app import ComposeResult
from textual.containers import Container, Horizontal, Vertical
from textual.content import Content
from textual.timer import Timer
from textual.widgets import Input

from ....engine.enums import Verdict
from ....engine.errors import UsageError
from ....engine.frontend import Request
from ....engine.planning.catalog import Entry
from ....engine.planning.matrix import Grid, Matrix
from ....engine.redaction.escaping import one_line
from ...views import labels
from ...views.checklist import matrix_view
from ...views.plan import plan_view
from ...views.text import (
    BLANK,
    Line,
    Span,
    Spans,
    error_text,
    fit,
    heading,
    labelled,
    line,
    paragraph,
    spans,
)
from ..jobs import headless_words
from ..keymap import bindings
from ..widgets.bars import TopBar
from ..widgets.form import SearchBox, frame
from ..widgets.grid import GridView
from ..widgets.pager import Pager
from ..widgets.rows import Rows
from .launch import LaunchDialog
from .page import Page

_DEBOUNCE_SECONDS = 0.25
"""The target is asked only once the cursor has rested."""
_TYPING_SECONDS = 0.15
"""While the user types, the plan is redrawn only after this pause."""
_FEW = 3
"""This many rows or columns fit into the smaller pane."""


class MatrixPage(Page):
    """Shows the scenarios as a grid or a list, with the plan of the one under the cursor."""

    HEADING = "Matrix"
    AUTO_FOCUS = "#grid"
    BINDINGS = bindings(
        *("select", "launch", "filter", "toggle_view", "next_target", "zoom", "copy_command"),
        *("select_all", "next_pack", "open_last", "reload", "back"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.selected: dict[Entry, None] = {}
        self.shown: list[Entry] = []
        self.grid = GridView(self._cell, id="grid")
        self.list = Rows(self._list_row, id="list")
        self.preview = Pager(id="preview")
        self._filter = SearchBox("/ filter by name or KEY=VALUE")
        self._legend = Pager([_legend()], id="legend")
        self._counts = TopBar(id="counts")
        self._titled: object = self
        self._grids: list[Grid] = []
        self._as_list = False
        self._problem = ""
        self._previewed: object = None
        self._plan_timer: Timer | None = None

    def compose_body(self) -> ComposeResult:
        with Container(classes="split"):
            with Vertical(id="scenarios", classes="pane master"):
                yield Horizontal(self._filter, self._counts, id="query")
                yield from (self.grid, self.list, self._legend)
            yield frame("Plan", self.preview, classes="pane detail")

    def help_intro(self) -> Iterator[Line]:
        short = (f"{brief} ({tier})" for tier, brief in labels.BRIEF_TIERS.items() if brief != tier)
        yield from paragraph(
            "Each cell is a scenario, with its last verdict and tier. A narrow cell has "
            f"live, {', '.join(short)}, or probe for a host that ran seatrial's own plugin. "
            "The arrows move, Tab changes pane, and a double "
            "click runs. The filter takes parts of names, globs and terms, such as agent=hermes."
        )
        yield BLANK
        yield line(*labels.BADGES)
        yield from labelled(labels.WAITING, "not run yet; a blank cell has no scenario", width=2)
        yield from labelled(labels.ALTERED, "it ran with a fault, or only in part", width=2)

    def on_mount(self) -> None:
        self._matrix = Matrix(self.console.request.catalog)
        self._legend.can_focus = False
        self._apply_filter("")
        if self.console.request.packs:  # start on the pack that the user named
            self._show_pack(self._grids[-1])
        self.set_timer(_DEBOUNCE_SECONDS, self._prepare_filter)

    @work(thread=True)
    def _prepare_filter(self) -> None:
        self._matrix.prepare()

    @property
    def entry(self) -> Entry | None:
        """The scenario under the cursor."""
        if not self.shown:
            return None
        return self.list.current if self._as_list else self.grid.entry

    def update(self) -> None:
        self._view.refresh()
        self._show_plan()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        filtering = self.focused is self._filter or bool(self._filter.value)
        return action != "back" or filtering or self.has_class("zoomed")

    # Drawing

    @property
    def _view(self) -> Rows[Entry] | GridView:
        return self.list if self._as_list else self.grid

    def _cell(self, entry: Entry, brief: bool = False) -> tuple[str, Span]:
        mark = "■" if entry in self.selected else ""
        return mark, labels.last_result(self.console.history.last.get(entry.id), brief)

    def _list_row(self, entry: Entry, width: int) -> Spans:
        mark, (text, role) = self._cell(entry)
        return spans((mark.ljust(2), "accent"), fit(entry.id, width - 19), " ", (text, role))

    def _apply_filter(self, query: str) -> None:
        entry = self.entry
        try:
            self.shown, self._problem = self._matrix.narrow(query), ""
        except UsageError as error:
            self.shown, self._problem = [], str(error)
        self._grids = self._matrix.grids(self.shown)
        self._arrange(entry)

    def _arrange(self, entry: Entry | None) -> None:
        """Fill the view, with the cursor on that scenario if it is still shown."""
        had_focus = self.focused in (self.grid, self.list)
        self.list.display = self._as_list or not self.shown
        self.grid.display = not self.list.display
        if self.list.display:
            self.list.show(self.shown, self.shown.index(entry) if entry in self.shown else 0)
        else:
            before = entry or self.grid.grid
            own = (grid for grid in self._grids if before and grid.pack is before.pack)
            self.grid.show_grid(next(own, self._grids[0]), entry)
        self._size_panes()
        if had_focus:
            (self.list if self.list.display else self.grid).focus()
        self._show_packs()
        self._show_counts()
        if self._plan_timer:
            self._plan_timer.stop()
        if self.focused is self._filter:
            self._plan_timer = self.set_timer(_TYPING_SECONDS, self._show_plan)
        else:
            self._show_plan()

    def _size_panes(self) -> None:
        """Go by the unfiltered size, so that the panes stay still while the user types."""
        rows, columns = len(self.console.request.catalog.entries), 1
        if self.grid.grid and not self._as_list:
            whole = self._matrix.unfiltered[self.grid.grid.pack]
            rows, columns = len(whole.rows), len(whole.columns)
        self.set_class(rows > _FEW, "many-rows")
        self.set_class(columns > _FEW, "many-columns")

    def _show_counts(self) -> None:
        """The counts are not on the pane's border, since a change there redraws the pane."""
        total = len(self.console.request.catalog.entries)
        counts = labels.plural(total, "scenario")
        counts = counts if len(self.shown) == total else f"{len(self.shown)} of {counts}"
        selected = f", {len(self.selected)} selected" if self.selected else ""
        self._counts.show({}, (counts + selected, "muted"))

    def _show_packs(self) -> None:
        current = self.grid.grid.pack if self.grid.grid and not self._as_list else None
        names = [
            Content.styled(one_line(pack.name), "bold" if pack is current else "$muted")
            for pack in self._matrix.unfiltered
        ]
        hint = [Content.styled(f"{self.console.key('next_pack')}: next pack", "$muted")]
        title = Content.styled(" · ", "$muted").join(names + hint if names[1:] else names)
        if current is not self._titled:
            self._titled = current
            self.query_one("#scenarios").border_title = title if current else "Scenarios"

    def _show_plan(self) -> None:
        subject = self.entry or (self.shown and self.grid.place)
        self.preview.show(self._plan_lines(), keep_place=subject == self._previewed)
        self._previewed = subject

    def _plan_lines(self) -> Iterator[Line]:
        console, entry = self.console, self.entry
        if entry is None:
            yield from self._no_scenario()
            return
        request = console.request.with_options(selection=[entry.id])
        try:
            plan = request.plan().document()["scenarios"][0]
        except UsageError as error:
            yield from error_text(error)
            return
        if entry.manual:
            yield from matrix_view(plan, console.history.last.get(entry.id), console.key("launch"))
            return
        if (readiness := console.known_readiness(request)) is None:
            self._ask_target(request)
        last, place = console.history.last.get(entry.id), labels.pool_label(request.targets)
        yield from plan_view(plan, place, readiness, last, self._blocked_hint(entry))

    def _blocked_hint(self, entry: Entry) -> str:
        """What to try if the target blocks this scenario."""
        press = f"Press {self.console.key('next_target')}"
        if self.console.request.pool[0].rehearsal:
            return "" if entry.can_be_rehearsed else f"{press} for another target."
        return f"{press} to try the rehearsal, a stand-in." if entry.can_be_rehearsed else ""

    def _no_scenario(self) -> Iterator[Line]:
        grid, place = self.grid.grid, self.grid.place
        if not (self.shown and grid and place):
            yield heading("Nothing matches")
            yield from paragraph(self._problem or "No scenario matches every word of the filter.")
            yield from paragraph("Press Escape to clear the filter.", "muted")
            return
        yield heading(f"{place[0]} on {place[1]}")
        for reason in self._matrix.why_empty(grid.pack, *place):
            yield from (BLANK, *paragraph(reason))

    @work(exclusive=True)
    async def _ask_target(self, request: Request) -> None:
        await asyncio.sleep(_DEBOUNCE_SECONDS)
        if self.is_active:  # otherwise it asks when it is shown again
            await self.console.readiness(request)
            self._show_plan()

    # Events and keys

    def on_moved(self) -> None:
        self._show_plan()

    def on_chosen(self) -> None:
        self.action_launch()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._apply_filter(event.value)

    def on_input_submitted(self) -> None:
        self._show_plan()
        (self._view if self.shown else self._filter).focus()

    def action_filter(self) -> None:
        self.remove_class("zoomed")
        self.set_focus(self._filter)

    def action_back(self) -> None:
        if not self.has_class("zoomed"):
            self._filter.value = ""
            self._apply_filter("")
        self.remove_class("zoomed")
        self._view.focus()
        self.refresh_bindings()

    def focus_pane(self) -> None:
        (self.preview if self.has_class("zoomed") else self._view).focus()

    def action_toggle_view(self) -> None:
        entry, self._as_list = self.entry, not self._as_list
        self._arrange(entry)

    def action_next_pack(self) -> None:
        if self._grids and self.grid.grid in self._grids:
            self._show_pack(self._grids[(self._grids.index(self.grid.grid) + 1) % len(self._grids)])

    def _show_pack(self, grid: Grid) -> None:
        self._arrange(next(iter(grid.cells.values())))

    def action_select(self) -> None:
        if entry := self.entry:
            self._set_selected([entry], entry not in self.selected)

    def action_select_all(self) -> None:
        grid = self.grid.grid if self.shown and not self._as_list else None
        entries = list(grid.cells.values()) if grid else self.shown
        self._set_selected(entries, not all(entry in self.selected for entry in entries))

    def _set_selected(self, entries: list[Entry], on: bool) -> None:
        for entry in entries:
            if on:
                self.selected[entry] = None
            else:
                self.selected.pop(entry, None)
        self._view.refresh()
        self._show_counts()

    def action_open_last(self) -> None:
        entry = self.entry
        runs = (
            run for run in self.console.history.runs if entry and entry.id in run.result.scenarios
        )
        if run := next(runs, None):
            self.console.open_run(run.folder)
        else:
            self.console.toast("This scenario has not been run yet.")

    def action_launch(self) -> None:
        if (entry := self.entry) and entry.manual and not self.selected:
            self.console.open_checklist(entry)
        elif request := self._request():
            self.console.push_screen(LaunchDialog(request), self._launch)

    def _launch(self, request: Request | None) -> None:
        if request:
            self.console.use_targets(request.targets)
            plans = request.plan().document()["scenarios"]
            real = not request.pool[0].rehearsal
            self.console.launch(request.run_arguments, plans, request.targets, confirm=real)

    def action_copy_command(self) -> None:
        if request := self._request():
            self.console.copy_command(headless_words(request.run_arguments))

    def _request(self) -> Request | None:
        entries = list(self.selected) or filter(None, [self.entry])
        if ids := [entry.id for entry in entries]:
            return self.console.request.with_options(selection=ids)
        self.console.toast("There is no scenario here. Move to one, or select some.")
        return None


def _legend() -> Line:
    verdicts = (Verdict.PASS, Verdict.FAIL, Verdict.BLOCKED, Verdict.NOT_EXECUTED)
    signs = [
        part
        for verdict in verdicts
        for part in (labels.sign(verdict), (f" {verdict.lower().replace('_', ' ')}  ", "muted"))
    ]
    return line(*signs, (f"{labels.ALTERED} altered  {labels.WAITING} not run yet", "muted"))
