"""The matrix as a grid. Its labels stay in place while the cells scroll both ways."""

from collections.abc import Callable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.strip import Strip

from ....engine.planning.catalog import Entry
from ....engine.planning.matrix import Grid
from ...views.grid_labels import column_labels, row_labels
from ...views.text import Span, Spans, fit, spans
from .rows import Rows

_HEADING_ROWS, _NARROWEST_CELL = 4, 4


class GridView(Rows[str]):
    """A pack's scenarios in rows and columns, with a cursor on one cell."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "sideways(-1)", show=False),
        Binding("right,l", "sideways(1)", show=False),
    ]

    def __init__(self, cell: Callable[[Entry], tuple[bool, Span]], *, id: str) -> None:
        """`cell` says whether a scenario is selected, and gives its sign."""
        super().__init__(lambda row, width: spans(fit(row, width)), id=id)
        self._cell = cell
        self.grid: Grid | None = None
        self.column = 0
        self._shown = range(0)
        self._title, self._row_labels, self._longest_label = "", dict[str, str](), 0
        self._columns: list[str] = []
        self._column_labels: list[list[str]] = []
        self._widths: list[int] = []

    @property
    def place(self) -> tuple[str, str] | None:
        """The row and the column under the cursor."""
        return (self.items[self.cursor], self._columns[self.column]) if self.grid else None

    @property
    def entry(self) -> Entry | None:
        """The scenario under the cursor, if that cell has one."""
        return self.grid.cells.get(self.place) if self.grid and self.place else None

    def show_grid(self, grid: Grid, entry: Entry | None) -> None:
        """Show a grid, with the cursor on `entry` if it is there, or else on the first cell."""
        places = (place for place, other in grid.cells.items() if other is entry)
        row, column = next(places, None) or next(iter(grid.cells))
        if grid is not self.grid:
            self.grid = grid
            self._title, self._row_labels = row_labels(grid.rows, grid.pack.rows)
            self._longest_label = max(map(len, [self._title, *self._row_labels.values()]))
            labels = column_labels(grid.columns, _HEADING_ROWS)
            self._columns, self._column_labels = list(labels), list(labels.values())
            self._widths = [max(_NARROWEST_CELL, *map(len, x)) + 1 for x in self._column_labels]
        self.column, rows = self._columns.index(column), list(self._row_labels)
        self.measure()
        self.show(rows, rows.index(row))

    def action_sideways(self, by: int) -> None:
        if self.grid:
            self.column = max(0, min(self.column + by, len(self._columns) - 1))
            self.measure()
            self.action_move(0)

    def clicked_at(self, x: int) -> None:
        x -= self._label_width
        for column in self._shown:
            if 0 <= x < self._widths[column]:
                self.action_sideways(column - self.column)
                return
            x -= self._widths[column]

    def on_resize(self) -> None:
        self.measure()
        self.show(self.items)

    def render_row(self, row: int, line: int) -> Strip:
        assert self.grid is not None
        here, name = row == self.cursor, self.items[row]
        label = fit(self._row_labels[name], self._label_width - 1) + " "
        segments = self.segments([(label, "strong" if here else "")])
        for column in self._shown:
            entry = self.grid.cells.get((name, self._columns[column]))
            is_selected, sign = self._cell(entry) if entry else (False, (" ", ""))
            rest = (" ■" if is_selected else "").ljust(self._widths[column] - 3), "accent"
            background = self.cursor_background if here and column == self.column else ""
            segments += self.segments([(" ", ""), sign, rest], background)
            segments += self.segments([(" ", "")])
        return self.filled(segments)

    @property
    def _label_width(self) -> int:
        return max(8, min(self._longest_label + 2, self.room - max(self._widths) - 1))

    def measure(self) -> None:
        super().measure()
        if self.grid is None:
            return
        room, widths = self.room - self._label_width - 1, self._widths
        first = min(self._shown.start, self.column)
        while first < self.column and sum(widths[first : self.column + 1]) > room:
            first += 1
        while first and sum(widths[first - 1 :]) <= room:
            first -= 1
        end = self.column + 1
        while end < len(widths) and sum(widths[first : end + 1]) <= room:
            end += 1
        self._shown = range(first, end)
        height = max(map(len, self._column_labels))
        self.heading = [self._heading_row(n, is_last=n == height - 1) for n in range(height)]

    @property
    def _hidden_prefix(self) -> str:
        """What the top row's label leaves out, if the row that has it has scrolled away."""
        name = self.top_item or ""
        _, is_short, rest = self._row_labels.get(name, "").partition("…")
        return f"{name.removesuffix(rest)}…" if is_short else ""

    def _heading_row(self, number: int, *, is_last: bool) -> Spans:
        shown, labels, total = self._shown, self._column_labels, len(self._widths)
        scrolls = len(shown) < total and is_last
        title = f"columns {shown.start + 1}-{shown.stop} of {total}" if scrolls else self._title
        row: Spans = [
            (
                fit(
                    title if is_last else "" if number else self._hidden_prefix,
                    self._label_width - 1,
                ),
                "muted",
            ),
            ("◂" if scrolls and shown.start else " ", "accent"),
        ]
        for column in shown:
            label, width = labels[column], self._widths[column]
            text = fit(label[number] if number < len(label) else "", width)
            if number == 0:  # a first word that neighbours share is written once, over them all
                is_repeat = column > shown.start and labels[column - 1][0] == label[0]
                goes_on = column + 1 in shown and labels[column + 1][0] == label[0]
                text = "" if is_repeat else f"{text.rstrip()} "
                text = text.ljust(width - 1, "─" if is_repeat or goes_on else " ")
                text = text.ljust(width, "─" if goes_on else " ")
            row.append((text, "title" if column == self.column else "muted"))
        return [*row, ("▸" if scrolls and shown.stop < total else "", "accent")]
