"""The matrix's own pane: the scenarios as a list or a grid, their filter, and the selection."""

from collections import Counter
from collections.abc import Callable, Container, Sequence
from typing import TYPE_CHECKING

from textual import work
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.widgets import Input

from ....engine.errors import UsageError
from ....engine.planning.catalog import Entry
from ....engine.planning.matrix import Family, Matrix, name_in_family
from ...views import labels
from ...views import matrix as view
from ...views.text import Line, Span, Spans, line, paragraph
from ...views.tree import Node
from ..widgets.bars import TopBar
from ..widgets.form import SearchBox, set_title
from ..widgets.grid import GridView
from ..widgets.pager import Note
from ..widgets.rows import Moved
from ..widgets.tree import Tree
from .dialogs import Option

if TYPE_CHECKING:
    from ..app import Console

_INDEX_SECONDS = 0.25
_RESULTS = {
    "fail": "Failed",
    "blocked": "Blocked",
    "not-executed": "Not executed",
    "pass": "Passed",
    "partial": "Passed in part",
    view.NOT_RUN: "Not run yet",
}


class ScenarioBrowser(Vertical):
    """Sends `Changed` whenever the cursor may be on another scenario."""

    class Changed(Message):
        def can_replace(self, message: Message) -> bool:
            return isinstance(message, ScenarioBrowser.Changed)

    def __init__(self, console: "Console") -> None:
        super().__init__(id="scenarios", classes="pane master")
        self.console = console
        self.selected: dict[str, None] = {}
        self.shown: list[Entry] = []
        self.as_grid = False
        self.listing = Tree[Entry | Family](self._row, id="list", indent=0)
        self.listing.make_heading = self._heading
        self.grid = GridView(self._cell, id="grid")
        self.filter = SearchBox("part of a name, or KEY=VALUE")
        self._counts = TopBar(id="counts")
        self._query = Horizontal(self.filter, self._counts, id="query")
        self._legend = Note([line(*labels.BADGES, (f"{labels.WAITING} not run yet", "muted"))])
        self._problem = ""
        self._load()

    def compose(self) -> ComposeResult:
        self._query.display = self.grid.display = self._legend.display = False
        yield from (self._query, self.listing, self.grid, self._legend)

    def on_mount(self) -> None:
        self._apply_filter(None)
        self.set_timer(_INDEX_SECONDS, self._prepare_filter)

    def _load(self) -> None:
        self._catalog = self.console.request.catalog
        self._matrix = Matrix(self._catalog)
        self._leaves = {
            entry: Node[Entry | Family](entry.id, entry, 1) for entry in self._matrix.entries
        }
        self._longest_name = max((len(name_in_family(entry)) for entry in self._leaves), default=0)

    @work(thread=True)
    def _prepare_filter(self) -> None:
        self._matrix.prepare()

    def update(self) -> None:
        """Redraw, because the packs, the results or the target's answers have changed."""
        entry = self.entry
        if self._catalog is not self.console.request.catalog:
            self._load()
            self.selected = {name: None for name in self.selected if self._catalog.named(name)}
            self._apply_filter(entry and self._catalog.named(entry.id))
        elif "=" in self.filter.value and self._narrowed() != self.shown:
            self._apply_filter(entry)
        self.view.refresh()

    # What is under the cursor

    @property
    def view(self) -> Tree[Entry | Family] | GridView:
        """The list or the grid."""
        return self.grid if self.as_grid and self.shown else self.listing

    @property
    def entry(self) -> Entry | None:
        """The scenario under the cursor."""
        value = self.grid.entry if self.view is self.grid else self.listing.value
        return value if isinstance(value, Entry) else None

    @property
    def family(self) -> Family | None:
        """The family whose heading is under the cursor."""
        value = self.listing.value
        return value if self.view is self.listing and isinstance(value, Family) else None

    @property
    def under_cursor(self) -> Sequence[Entry]:
        """The scenario under the cursor, or those of the family there."""
        return self.family.entries if self.family else [self.entry] if self.entry else []

    @property
    def all_in_view(self) -> Sequence[Entry]:
        """The scenarios that the filter leaves. A grid has only those of one pack."""
        grid = self.grid.grid
        return list(grid.cells.values()) if grid and self.view is self.grid else self.shown

    def undiagnosed(self, known: Container[str]) -> list[str]:
        """The scenarios whose readiness is needed now, and is not yet known."""
        near = [node.value for node in self.listing.near_view] if self.view is self.listing else []
        near += self._matrix.entries if "ready=" in self.filter.value.casefold() else ()
        wanted = (each for each in (self.entry, *near) if isinstance(each, Entry))
        return list({each.id: None for each in wanted if each.id not in known and not each.manual})

    def why_empty(self) -> tuple[str, Sequence[Line]]:
        """A title and a text for a cursor that is on no scenario."""
        grid, place = self.grid.grid, self.grid.place
        if self.shown and grid and place:
            reasons = self._matrix.why_empty(grid.pack, *place)
            return f"{place[0]} on {place[1]}", paragraph("\n\n".join(reasons))
        if not self.filter.value:
            return "No scenarios", paragraph("No loaded pack has one. Add a pack with --pack.")
        is_asking = self.undiagnosed(self.console.readiness.by_scenario(self.console.request))
        text = (
            "Checking the target…" if is_asking else "No scenario matches every word of the filter."
        )
        hint = paragraph("Press Escape to clear the filter.", "muted")
        return "Nothing matches", [*paragraph(self._problem or text), *hint]

    # Drawing

    def _cell(self, entry: Entry) -> tuple[bool, Span]:
        return entry.id in self.selected, labels.last_sign(self.console.history.last.get(entry.id))

    def _heading(self, width: int) -> Spans:
        top = self.listing.top_item
        family = (
            self._matrix.families([top.value])[0] if top and isinstance(top.value, Entry) else None
        )
        return view.list_heading(view.Columns.fitting(width, self._longest_name), family)

    def _row(self, item: Entry | Family, width: int) -> Spans:
        console = self.console
        if isinstance(item, Family):
            return view.family_row(item, console.history.last)
        readiness = console.readiness.by_scenario(console.request).get(item.id)
        return view.scenario_row(
            item,
            view.Columns.fitting(width, self._longest_name),
            is_selected=item.id in self.selected,
            last=console.history.last.get(item.id),
            recent=self._recent(item),
            can_run=view.can_run_word(item, readiness),
            now=console.now(),
            is_reading=console.is_reading_history,
        )

    def _recent(self, entry: Entry) -> list[Span]:
        triages = self.console.triages
        results = triages.recent.get(entry.id, ()) if triages else ()
        runs = {run.folder: run.result.scenarios for run in self.console.history.runs if results}
        return [
            labels.scenario_badge(each.verdict, runs.get(each.run.folder, {}).get(entry.id))
            for each in results
        ]

    def _arrange(self, entry: Entry | None) -> None:
        """Fill the view, with the cursor on that scenario if it is still shown."""
        had_focus = self.screen.focused in (self.grid, self.listing)
        self.listing.display = self.view is self.listing
        self.grid.display = self._legend.display = self.view is self.grid
        title = f"Scenarios · {self.console.key('choose_filter')}: filter by result"
        if self.view is self.listing:
            nodes: list[Node[Entry | Family]] = []
            for family in self._matrix.families(self.shown):
                nodes.append(Node((family.title,), family, is_branch=True))
                nodes += map(self._leaves.__getitem__, family.entries)
            here = entry if entry in self.shown else next(iter(self.shown), None)
            self.listing.show_nodes(nodes, here and here.id)
        else:
            grids, before = self._matrix.grids(self.shown), entry or self.grid.grid
            own = (grid for grid in grids if before and grid.pack is before.pack)
            self.grid.show_grid(grid := next(own, grids[0]), entry)
            more = f" · {self.console.key('next_pack')}: next pack" if grids[1:] else ""
            title = f"Scenarios of {grid.pack.name}{more}"
        set_title(self, title)
        if had_focus:
            self.screen.set_focus(self.view)
        self._show_counts()
        self.post_message(self.Changed())

    def _show_counts(self) -> None:
        """The filter's count is not on the border, since a change there redraws the pane."""
        self._counts.show({}, (f"{len(self.shown)} of {len(self._leaves)} scenarios", "muted"))
        selected = f", {len(self.selected)} selected" if self.selected else ""
        if self.border_subtitle != (
            text := labels.plural(len(self._leaves), "scenario") + selected
        ):
            self.border_subtitle = text

    # The filter

    @property
    def is_filtered(self) -> bool:
        """Whether the filter's line is open."""
        return self._query.display

    def open_filter(self) -> None:
        """Let the user type into the filter."""
        self._query.display = True
        self.screen.set_focus(self.filter)

    def set_filter(self, query: str) -> None:
        """Replace the filter. An empty one is closed."""
        with self.prevent(Input.Changed):
            self.filter.value, self._query.display = query, bool(query)
        self.filter.cursor_position = len(query)
        self._apply_filter(self.entry)

    def filter_options(self) -> list[Option[str]]:
        """Filters by result, readiness and owner, for a user who does not know the terms."""
        last, target = self.console.history.last, labels.pool_label(self.console.request.targets)
        counts = Counter(view.result_word(last.get(entry.id)) for entry in self._leaves)
        terms = {f"result={word}": f"{title} ({counts[word]})" for word, title in _RESULTS.items()}
        terms |= {"ready=yes": f"Can run on {target}", "ready=no": f"Cannot run on {target}"}
        terms |= {
            f"owner={'?'.join(name.split())}": f"Owned by {name}" for name in self._matrix.owners
        }
        options = [Option(title, f"{term} ", aside=term) for term, title in terms.items()]
        return [*options, Option("Every scenario", "")]

    def _narrowed(self) -> list[Entry]:
        console = self.console
        last, known = console.history.last, console.readiness.by_scenario(console.request)
        facts: dict[str, Callable[[Entry], str]] = {
            "result": lambda entry: view.result_word(last.get(entry.id)),
            "ready": lambda entry: view.can_run_word(entry, known.get(entry.id)),
        }
        try:
            self._problem = ""
            return self._matrix.narrow(self.filter.value, facts)
        except UsageError as error:
            self._problem = str(error)
            return []

    def _apply_filter(self, entry: Entry | None) -> None:
        self.shown = self._narrowed()
        self._arrange(entry)

    def on_input_changed(self) -> None:
        self._apply_filter(self.entry)

    def on_input_submitted(self) -> None:
        self._query.display = bool(self.filter.value)
        self.screen.set_focus(self.view if self.shown else self.filter)
        self.post_message(self.Changed())

    # Moving and selecting

    def on_moved(self, event: Moved) -> None:
        event.stop()
        self.post_message(self.Changed())

    def go_to(self, entry: Entry) -> None:
        """Put the cursor on a scenario, clearing a filter that hides it."""
        self.update()
        if entry not in self.shown:
            self.set_filter("")
        self._arrange(entry)

    def toggle_view(self) -> None:
        """Switch between the list and the grid."""
        entry, self.as_grid = next(iter(self.under_cursor), None), not self.as_grid
        self._arrange(entry)

    def next_pack(self) -> None:
        """Go to the first scenario of the next pack."""
        firsts = {entry.pack: entry for entry in reversed(self.shown)}
        here = self.grid.grid if self.view is self.grid else next(iter(self.under_cursor), None)
        if here:
            packs = list(firsts)
            self._arrange(firsts[packs[packs.index(here.pack) - 1]])

    def toggle_selected(self, entries: Sequence[Entry]) -> None:
        """Select these scenarios or, if they all are selected, unselect them."""
        ids = dict.fromkeys(entry.id for entry in entries)
        if ids.keys() <= self.selected.keys():
            self.selected = {name: None for name in self.selected if name not in ids}
        else:
            self.selected |= ids
        self.view.refresh()
        self._show_counts()
