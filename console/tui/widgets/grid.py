"""The matrix as a grid. Its labels stay in place while the cells scroll both ways."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.strip import Strip

from ....engine.planning.catalog import Entry
from ....engine.planning.matrix import Grid
from ...views.text import Span, Spans, fit, spans
from .rows import Rows

_FULL_CELL, _BRIEF_CELL = 17, 8
_SHORTEST_LABEL = 34
"""Row labels are shortened to make room for columns, but not below this width."""
_HEADING_ROWS, _ON_A_TALL_SCREEN, _TALL = 3, 5, 30
_AXIS_GAP = 2
_EMPTY = "", ("", "muted")


class GridView(Rows[str]):
    """A pack's scenarios in rows and columns, with a cursor on one cell."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "sideways(-1)", show=False),
        Binding("right,l", "sideways(1)", show=False),
    ]

    def __init__(self, cell: Callable[[Entry, bool], tuple[str, Span]], *, id: str) -> None:
        """`cell` gives a scenario's mark and text, and is told whether to be brief."""
        super().__init__(lambda row, _: spans(fit(row, self._label_width)), id=id)
        self._cell = cell
        self.grid: Grid | None = None
        self.column = 0
        self._first = 0
        self._longest_label = 0
        self._axis_widths: list[int] = []

    @property
    def place(self) -> tuple[str, str] | None:
        """The row and the column under the cursor."""
        return (self.grid.rows[self.cursor], self.grid.columns[self.column]) if self.grid else None

    @property
    def entry(self) -> Entry | None:
        """The scenario under the cursor, if that cell has one."""
        return self.grid.cells.get(self.place) if self.grid and self.place else None

    def show_grid(self, grid: Grid, entry: Entry | None) -> None:
        """Show a grid, with the cursor on `entry` if it is there, or else on the first cell."""
        self.grid = grid
        places = (place for place, other in grid.cells.items() if other is entry)
        row, column = next(places, None) or next(iter(grid.cells))
        self.column, self._axis_widths = grid.columns.index(column), _axis_widths(grid)
        aligned = sum(self._axis_widths) + _AXIS_GAP * (len(self._axis_widths) - 1)
        self._longest_label = max(aligned, max(map(len, grid.rows)))
        self.measure()
        self.show(grid.rows, grid.rows.index(row))

    def action_sideways(self, by: int) -> None:
        if self.grid:
            self.column = max(0, min(self.column + by, len(self.grid.columns) - 1))
            self.measure()
            self.action_move(0)

    def clicked_at(self, x: int) -> None:
        if x >= self._label_width:
            column = self._first + (x - self._label_width) // self._cell_width
            self.action_sideways(column - self.column if column in self._shown else 0)

    def on_resize(self) -> None:
        self.measure()
        self.show(self.items)

    def render_row(self, row: int) -> Strip:
        assert self.grid is not None
        here, label = row == self.cursor, self.grid.rows[row]
        width, gap, shown = self._cell_width, self._gap, self._shown
        name = fit(self._aligned(label), self._label_width - 1) + " ", "strong" if here else ""
        cells: list[Spans] = []
        for column in shown:
            entry = self.grid.cells.get((label, self.grid.columns[column]))
            mark, (text, role) = self._cell(entry, width == _BRIEF_CELL) if entry else _EMPTY
            # A blank mark takes the text's role, so that equal cells merge into one segment.
            lead = mark.ljust(gap), "accent" if mark else role
            cells.append([lead, (fit(text, width - gap), role)])
        if not here:
            return self.strip([name, *chain(*cells)])
        segments = self.segments([name])
        for column, cell in zip(shown, cells, strict=True):
            segments += self.segments(cell, self.cursor_background if column == self.column else "")
        return self.filled(segments)

    def _aligned(self, label: str) -> str:
        """The label with each of its axes in a column of its own."""
        values = label.split(" ")
        if len(values) != len(self._axis_widths):
            return label
        return (" " * _AXIS_GAP).join(map(str.ljust, values, self._axis_widths))

    @property
    def _columns(self) -> int:
        return len(self.grid.columns) if self.grid else 0

    @property
    def _cell_width(self) -> int:
        spare = self.room - self._longest_label - 3
        return _FULL_CELL if self._columns * _FULL_CELL <= spare else _BRIEF_CELL

    @property
    def _gap(self) -> int:
        """The space before a cell's text, which holds the mark of a selected scenario."""
        return 2 if self._cell_width == _FULL_CELL else 1

    @property
    def _label_width(self) -> int:
        left_over = self.room - self._columns * self._cell_width - 1
        most = min(max(left_over, _SHORTEST_LABEL), self.room - self._cell_width - 1)
        return max(8, min(self._longest_label + 2, most))

    @property
    def _shown(self) -> range:
        return range(self._first, min(self._columns, self._first + self._fitting))

    @property
    def _fitting(self) -> int:
        return max(1, (self.room - self._label_width - 1) // self._cell_width)

    def measure(self) -> None:
        super().measure()
        if self.grid is None:
            return
        columns = self.grid.columns
        first = max(min(self._first, self.column), self.column - self._fitting + 1)
        self._first = max(0, min(first, len(columns) - self._fitting))
        most = _ON_A_TALL_SCREEN if self.size.height >= _TALL else _HEADING_ROWS
        labels = [_stacked(name, self._cell_width - self._gap, most) for name in columns]
        # The rows must not jump as the columns scroll.
        height = max(map(len, labels))
        labels = [_stacked(columns[n], self._cell_width - self._gap, most) for n in self._shown]
        self.heading = [self._heading_row(labels, height - 1 - number) for number in range(height)]

    def _heading_row(self, labels: list[list[str]], from_bottom: int) -> Spans:
        shown, gap = self._shown, self._gap
        scrolls = len(shown) < self._columns and not from_bottom
        which = f"columns {shown.start + 1}-{shown.stop} of {self._columns}" if scrolls else ""
        if self.grid and not (scrolls or from_bottom):
            which = self._aligned(" ".join(self.grid.pack.rows))
        row: Spans = [
            (fit(which, self._label_width - 1), "muted"),
            ("◂" if scrolls and shown.start else " ", "accent"),
        ]
        for column, label in zip(shown, labels, strict=True):
            text = label[-1 - from_bottom] if from_bottom < len(label) else ""
            role = "strong" if column == self.column else "muted"
            row.append((" " * gap + fit(text, self._cell_width - gap), role))
        return [*row, ("▸" if scrolls and shown.stop < self._columns else "", "accent")]


def _axis_widths(grid: Grid) -> list[int]:
    """The width of each axis in the row labels, or nothing if there is only one axis."""
    axes = grid.pack.rows
    if not axes[1:]:
        return []
    rows = [values for row in grid.rows if len(values := row.split(" ")) == len(axes)]
    return [max(map(len, values)) for values in zip(axes, *rows, strict=True)]


@lru_cache(maxsize=1024)
def _stacked(name: str, width: int, most: int) -> list[str]:
    """A column's name, broken at its hyphens and spaces."""
    rows: list[str] = []
    for seam, word in re.findall(r"([- ]?)([^- ]+)", name):
        if rows and len(rows[-1] + seam + word) <= width:
            rows[-1] += seam + word
        else:
            rows.append(word)
    if len(rows) > most:
        rows[most - 1 :] = ["-".join(rows[most - 1 :])]
    return [row if len(row) <= width else f"{row[: width - 1]}…" for row in rows] or [name]
