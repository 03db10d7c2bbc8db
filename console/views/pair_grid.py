"""The pairs that an exploration has covered, as grids that fit a narrow pane."""

from collections.abc import Iterator

from ...engine.enums import Verdict
from ...engine.journal.results import ScenarioResult
from ...engine.reports.pair_grid import LEGEND, Cell, PairGrid, pair_grids
from .text import BLANK, Line, heading, line

_ROLES = {Cell.PASSED: Verdict.PASS, Cell.FAILED: Verdict.FAIL}


def pairs_view(scenario: ScenarioResult) -> Iterator[Line]:
    """Each grid of the scenario's walks."""
    for grid in pair_grids(scenario):
        yield from (heading(grid.title), line(grid.summary), *_grid(grid), BLANK)
    yield line((LEGEND, "muted"))


def _grid(grid: PairGrid) -> Iterator[Line]:
    """Each column's name has a line of its own, from which a rule leads down to its cells."""
    width = max(map(len, grid.operations)) + 1
    for number, column in enumerate(grid.columns):
        yield line((" " * width + "│ " * number + "╭ ", "faint"), (column, "muted"), hang=width)
    for operation in grid.operations:
        cells = (grid.cells.get((operation, column)) for column in grid.columns)
        signs = ((f"{cell} ", _ROLES.get(cell, "muted")) if cell else "  " for cell in cells)
        yield line(operation.ljust(width), *signs, hang=width)
