"""The matrix as a grid. Its labels stay in place while the cells scroll both ways."""

import textwrap
from collections.abc import Callable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.strip import Strip

from ...engine.catalog import Entry
from ...engine.matrix import Grid
from ..views.text import Span, Spans, fit, spans
from ..views.words import NO_SCENARIO
from .rows import Rows

CELL = 16
_HEADING_ROWS = 3


class GridView(Rows[str]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "sideways(-1)", show=False),
        Binding("right,l", "sideways(1)", show=False),
    ]

    def __init__(self, cell: Callable[[Entry], tuple[Span, Span]], *, id: str) -> None:
        super().__init__(lambda row, _: spans(fit(row, self._label_width)), id=id)
        self._cell = cell
        self.grid: Grid | None = None
        self.column = 0
        self._first = 0
        self._longest_label = 0

    @property
    def place(self) -> tuple[str, str] | None:
        return (self.grid.rows[self.cursor], self.grid.columns[self.column]) if self.grid else None

    @property
    def entry(self) -> Entry | None:
        return self.grid.cells.get(self.place) if self.grid and self.place else None

    def show_grid(self, grid: Grid, entry: Entry | None) -> None:
        """The cursor goes to that scenario if it is there, and else to the first."""
        self.grid = grid
        places = (place for place, other in grid.cells.items() if other is entry)
        row, column = next(places, None) or next(iter(grid.cells))
        self.column, self._longest_label = grid.columns.index(column), max(map(len, grid.rows))
        self._lay_out()
        self.show(grid.rows, grid.rows.index(row))

    def action_sideways(self, by: int) -> None:
        if self.grid:
            self.column = max(0, min(self.column + by, len(self.grid.columns) - 1))
            self._lay_out()
            self.action_move(0)

    def clicked_at(self, x: int) -> None:
        if x >= self._label_width:
            column = self._first + (x - self._label_width) // CELL
            self.action_sideways(column - self.column if column in self._shown else 0)

    def on_resize(self) -> None:
        self._lay_out()
        self.show(self.items)

    def render_row(self, row: int) -> Strip:
        assert self.grid is not None
        here, label = row == self.cursor, self.grid.rows[row]
        segments = self.segments(
            [(fit(label, self._label_width - 1) + " ", "strong" if here else "")]
        )
        for column in self._shown:
            entry = self.grid.cells.get((label, self.grid.columns[column]))
            mark, (text, role) = (
                self._cell(entry) if entry else (("  ", ""), (NO_SCENARIO, "muted"))
            )
            backdrop = self.cursor_backdrop if here and column == self.column else ""
            segments += self.segments([mark, (fit(text, CELL - 2), role)], backdrop)
        return Strip(segments).adjust_cell_length(self.room, self.rich_style)

    @property
    def _label_width(self) -> int:
        return max(8, min(self._longest_label + 2, self.room - CELL - 1))

    @property
    def _shown(self) -> range:
        columns = len(self.grid.columns) if self.grid else 0
        return range(self._first, min(columns, self._first + self._fitting))

    @property
    def _fitting(self) -> int:
        return max(1, (self.room - self._label_width - 1) // CELL)

    def _lay_out(self) -> None:
        if self.grid is None:
            return
        columns = self.grid.columns
        first = max(min(self._first, self.column), self.column - self._fitting + 1)
        self._first = max(0, min(first, len(columns) - self._fitting))
        labels = [
            textwrap.wrap(columns[n], CELL - 3, max_lines=_HEADING_ROWS, placeholder="…")
            for n in self._shown
        ]
        height = max(map(len, labels), default=1)
        self.heading = [self._heading_row(labels, height - 1 - number) for number in range(height)]

    def _heading_row(self, labels: list[list[str]], from_bottom: int) -> Spans:
        assert self.grid is not None
        more_left = "◂" if self._first and not from_bottom else ""
        more_right = "▸" if self._shown.stop < len(self.grid.columns) and not from_bottom else ""
        row: Spans = [(more_left.rjust(self._label_width), "accent")]
        for column, label in zip(self._shown, labels, strict=True):
            text = label[-1 - from_bottom] if from_bottom < len(label) else ""
            row.append((f"  {fit(text, CELL - 2)}", "strong" if column == self.column else "muted"))
        return [*row, (more_right, "accent")]
