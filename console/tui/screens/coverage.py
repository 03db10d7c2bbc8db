"""The Coverage page."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence

from textual import work
from textual.app import ComposeResult
from textual.containers import Container

from ....engine.enums import Json
from ....engine.errors import UsageError
from ....engine.history.coverage import PARTIAL, Axis, Coverage, CoverageItem
from ....engine.history.next_tests import NextTest, next_tests
from ....engine.planning.catalog import Entry
from ....engine.reports.parity import NO_PARITY
from ...views import coverage as view
from ...views.text import Line, Spans, error_text, paragraph, spans
from ..keymap import bindings
from ..widgets.bars import TopBar
from ..widgets.form import frame, set_title
from ..widgets.pager import Note, Pager
from ..widgets.rows import Rows
from .launch import open_launch
from .page import Page

TOTALS, GAPS, PARITY = "totals", "gaps", "parity"
_VIEWS: dict[str, str] = {TOTALS: "Totals", **view.TITLES, GAPS: "Gaps", PARITY: "Parity"}
_NO_MAP = (
    "This counts the assertions of older test scripts that no check replaces yet. It needs a "
    "parity map: name one under parity_map in the settings."
)
Item = CoverageItem | NextTest | Json


class CoveragePage(Page):
    """Shows what is covered and what to test next, in one view for each axis."""

    HEADING = "Coverage"
    AUTO_FOCUS = "Rows"
    BINDINGS = bindings("previous_view", "next_view", "open_run", "launch", "reload", "back")

    def __init__(self) -> None:
        super().__init__()
        self.view = TOTALS
        self.rows = Rows(self._row)
        self.totals, self.detail = Note(id="totals"), Pager()
        self._views = TopBar(id="views")
        self._coverage: Coverage | None = None
        self._next: list[NextTest] = []
        self._counted: object = None
        self._parity: Json = NO_PARITY
        self._map_error = ""
        """Why the parity map cannot be read."""

    def compose_body(self) -> ComposeResult:
        yield from (self._views, self.totals)
        with Container(classes="split"):
            yield frame("", self.rows, id="covered", classes="pane master")
            yield frame("Details", self.detail, classes="pane detail")

    def help_intro(self) -> Iterator[Line]:
        yield from paragraph(
            "Each base, profile and suite is judged by its own layer, in the runs of the output "
            "folder that had no fault. A rehearsal is kept apart from the real product, and "
            f"{PARTIAL} means that only a part was run. Gaps are the deferred assertions of the "
            "parity map that no check replaces, the largest first."
        )

    def on_screen_resume(self) -> None:
        self.console.read_history()

    def update(self) -> None:
        counted = self.console.history, self.console.request.catalog
        if self._counted != counted and not self.console.is_reading_history:
            self._counted = counted
            self._count()
        self._draw()

    @work(exclusive=True)
    async def _count(self) -> None:
        request, history = self.console.request.with_options(), self.console.history
        coverage = await asyncio.to_thread(Coverage, request.catalog, history)
        self._next, self._coverage = await asyncio.to_thread(next_tests, coverage), coverage
        try:
            self._parity = await asyncio.to_thread(lambda: request.parity) or NO_PARITY
            self._map_error = ""
        except UsageError as error:
            self._parity, self._map_error = NO_PARITY, str(error)
        self._draw()

    def _draw(self, cursor: int | None = None) -> None:
        roles = {name: "tab" if name == self.view else "muted" for name in _VIEWS}
        self._views.show({n: spans((f" {t} ", roles[n])) for n, t in _VIEWS.items()}, ("", ""))
        items, was_empty = self._items(), not self.rows.items
        self.set_class(not items, "no-rows")
        headings = {TOTALS: view.next_heading, GAPS: view.gap_heading}
        self.rows.make_heading = headings.get(self.view, view.item_heading)
        self.rows.show(items, cursor)
        set_title(
            self.query_one("#covered"), "Test next" if self.view == TOTALS else _VIEWS[self.view]
        )
        self._show_totals()
        self.detail.show(self._detail(), keep_place=cursor is None)
        if cursor is not None or was_empty or not items or self.focused is None:
            self.set_focus(self.rows if items else self.detail)

    def on_resize(self) -> None:
        self._show_totals()

    def _show_totals(self) -> None:
        coverage, axis = self._coverage, Axis(self.view) if self.view in view.TITLES else None
        self.totals.display = bool(coverage and (axis or self.view == TOTALS))
        if coverage:
            self.totals.say(view.totals_view(coverage, self._parity, axis, self.size.width - 3))

    def _items(self) -> Sequence[Item]:
        if self._coverage is None or self.view == PARITY:
            return []
        if self.view in (TOTALS, GAPS):
            return self._next if self.view == TOTALS else self._parity.get("gaps", [])
        return sorted(self._coverage.items[Axis(self.view)].values(), key=view.urgency)

    def _row(self, item: Item, width: int) -> Spans:
        if isinstance(item, CoverageItem):
            return view.item_row(item, width)
        if isinstance(item, NextTest):
            return view.next_row(item, width)
        return view.gap_row(item, self._parity["gaps"][0]["deferred"], width)

    def _detail(self) -> Iterable[Line]:
        item = self.rows.current
        if isinstance(item, CoverageItem):
            return view.item_detail(item, Axis(self.view))
        if isinstance(item, NextTest):
            return [*error_text(self._map_error), *view.next_detail(item)]
        if item is not None:
            return view.gap_detail(item, self._parity)
        if self._coverage is None:
            return paragraph("Counting…", "muted")
        if self.view == TOTALS:
            return paragraph(
                "Every base, profile and suite of a scenario has passed on a real product."
            )
        if self.view not in (GAPS, PARITY):
            return paragraph("The packs define none.")
        if not self._parity["map"]:
            return error_text(self._map_error) or paragraph(_NO_MAP)
        return (
            paragraph("Nothing is deferred.")
            if self.view == GAPS
            else view.parity_view(self._parity)
        )

    def on_moved(self) -> None:
        self.detail.show(self._detail())

    def on_top_bar_picked(self, event: TopBar.Picked) -> None:
        if event.mode in _VIEWS:
            event.prevent_default()
            self._show_view(event.mode)

    def _show_view(self, name: str) -> None:
        self.view = name
        self._draw(cursor=0)

    def _step_view(self, by: int) -> None:
        names = list(_VIEWS)
        self._show_view(names[(names.index(self.view) + by) % len(names)])

    def action_next_view(self) -> None:
        self._step_view(1)

    def action_previous_view(self) -> None:
        self._step_view(-1)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        item = self.rows.current
        if action == "open_run":
            return isinstance(item, NextTest) or (
                isinstance(item, CoverageItem) and bool(item.results)
            )
        return action != "launch" or self._entry is not None

    def key_labels(self) -> dict[str, str]:
        return {"open_run": "plan" if self.view == TOTALS else "open run"}

    @property
    def _entry(self) -> Entry | None:
        """The scenario that would cover the item under the cursor."""
        item, catalog = self.rows.current, self.console.request.catalog
        if isinstance(item, CoverageItem) and item.scenarios:
            return catalog.named(item.scenarios[0])
        return catalog.named(item.scenario) if isinstance(item, NextTest) else None

    def action_launch(self) -> None:
        if (entry := self._entry) and entry.manual:
            self.console.open_checklist(entry)
        elif entry:
            open_launch(self.console, self.console.request.with_options(selection=[entry.id]))

    def action_open_run(self) -> None:
        """Open the item's run, preferring a failure to a pass and a real run to a rehearsal."""
        item = self.rows.current
        if isinstance(item, NextTest) and (entry := self._entry):
            self.console.show_scenario(entry)
        elif isinstance(item, CoverageItem) and item.results:
            outcome = min(item.results.values(), key=lambda each: (each.rank, not each.real))
            for run in self.console.history.runs:
                if run.result.id == outcome.run:
                    self.console.open_run(run.folder, (outcome.scenario, 0))
                    return

    on_chosen = action_open_run
