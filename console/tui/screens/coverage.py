"""The Coverage page."""

import asyncio
from collections.abc import Iterator, Sequence

from textual import work
from textual.app import ComposeResult
from textual.containers import Container

from ....engine.enums import Json
from ....engine.errors import UsageError
from ....engine.history.coverage import PARTIAL, Axis, Coverage, CoverageItem
from ....engine.history.runs import RunHistory
from ....engine.reports.parity import NO_PARITY
from ...views import coverage as view
from ...views.text import BLANK, Line, Spans, error_text, paragraph, spans
from ..keymap import bindings
from ..widgets.bars import TopBar
from ..widgets.pager import Pager
from ..widgets.rows import Rows
from .page import Page

TOTALS, GAPS = "totals", "gaps"
_VIEWS: dict[str, str] = {
    TOTALS: "Totals",
    Axis.BASES: "Bases",
    Axis.PROFILES: "Profiles",
    Axis.PLANS: "Scenarios",
    Axis.FAMILIES: "Families",
    Axis.SUITES: "Suites",
    GAPS: "Gaps",
}
_NO_MAP = "No parity map is set. Name one under parity_map in the settings."


class CoveragePage(Page):
    """Shows what is covered and what to test next, in one view for each axis."""

    HEADING = "Coverage"
    AUTO_FOCUS = "Pager"
    BINDINGS = bindings("previous_view", "next_view", "open_run", "reload", "back")
    DEFAULT_CSS = """
    CoveragePage #views { background: $background; }
    CoveragePage.narrow .master { height: 3fr; }
    CoveragePage.no-rows .master { display: none; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.view = TOTALS
        self.rows: Rows[CoverageItem | Json] = Rows(_row)
        self.detail = Pager()
        self._views = TopBar(id="views")
        self._coverage: Coverage | None = None
        self._counted: RunHistory | None = None
        self._parity: Json = NO_PARITY
        self._map_error = ""
        """Why the parity map cannot be read."""

    def compose_body(self) -> ComposeResult:
        yield self._views
        with Container(classes="split"):
            yield Container(self.rows, id="covered", classes="pane master")
            yield Container(self.detail, classes="pane detail")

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
        if self._counted is not self.console.history:
            self._counted = self.console.history
            self._count()
        self._draw()

    @work(exclusive=True)
    async def _count(self) -> None:
        request, history = self.console.request.with_options(), self.console.history
        self._coverage = await asyncio.to_thread(Coverage, request.catalog, history)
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
        self.rows.show(items, cursor)
        self._update_heading()
        self.query_one("#covered").border_subtitle = str(len(items))
        self.detail.show(self._detail(), keep_place=cursor is None)
        if cursor is not None or was_empty or not items or self.focused is None:
            self.set_focus(self.rows if items else self.detail)
        self.refresh_bindings()

    def tick(self) -> None:
        super().tick()
        self._update_heading()

    def _update_heading(self) -> None:
        """Called on every tick, since the columns follow a width that only the layout knows."""
        titles = view.gap_heading() if self.view == GAPS else view.item_heading(self.rows.room)
        if self.rows.heading != [titles]:
            self.rows.heading = [titles]
            self.rows.show(self.rows.items)

    def _items(self) -> Sequence[CoverageItem | Json]:
        if self._coverage is None or self.view == TOTALS:
            return []
        if self.view == GAPS:
            return self._parity.get("gaps", [])
        return list(self._coverage.items[Axis(self.view)].values())

    def _detail(self) -> Iterator[Line]:
        item = self.rows.current
        if isinstance(item, CoverageItem):
            yield from view.item_detail(item, Axis(self.view))
        elif item is not None:
            yield from view.gap_detail(item, self._parity)
        elif self._coverage is None:
            yield from paragraph("Counting…", "muted")
        elif self._map_error:
            yield from (*error_text(self._map_error), BLANK)
        elif self.view == GAPS:
            yield from paragraph("Nothing is deferred." if self._parity["map"] else _NO_MAP)
        elif self.view != TOTALS:
            yield from paragraph("The packs define none.")
        if self._coverage and self.view == TOTALS:
            yield from view.overview(self._coverage, self._parity)

    def on_moved(self) -> None:
        self.detail.show(self._detail())
        self.refresh_bindings()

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
        return action != "open_run" or (isinstance(item, CoverageItem) and bool(item.results))

    def action_open_run(self) -> None:
        """Open the item's run, preferring a failure to a pass and a real run to a rehearsal."""
        item = self.rows.current
        if isinstance(item, CoverageItem) and item.results:
            outcome = min(item.results.values(), key=lambda each: (each.rank, not each.real))
            for run in self.console.history.runs:
                if run.result.id == outcome.run:
                    self.console.open_run(run.folder)
                    return

    on_chosen = action_open_run


def _row(item: CoverageItem | Json, width: int) -> Spans:
    if isinstance(item, CoverageItem):
        return view.item_row(item, width)
    return view.gap_row(item, width)
