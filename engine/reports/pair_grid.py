"""Which pairs a walk has covered: each operation against each state, and each disturbance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from ..enums import Verdict
from ..journal.results import ScenarioResult
from .tables import Table


class Cell(StrEnum):
    """How a pair has fared, from worst to best. The value is its sign."""

    FAILED = "✗"
    NOT_COVERED = "·"
    PASSED = "✓"
    NOT_APPLICABLE = "-"


LEGEND = (
    "✓ passed, ✗ failed, · not covered, - the command had nothing for it to disturb. "
    "An empty cell is not part of this walk."
)


@dataclass(frozen=True)
class PairGrid:
    """One grid of one walk. A pair that the walk does not plan has no cell."""

    title: str
    operations: Sequence[str]
    columns: Sequence[str]
    cells: Mapping[tuple[str, str], Cell]
    steps: Mapping[tuple[str, str], int]
    """The number of the step that decided each cell."""

    @property
    def summary(self) -> str:
        """Such as "41 of 44 pairs covered, 2 failed"."""
        cells = [cell for cell in self.cells.values() if cell is not Cell.NOT_APPLICABLE]
        covered, failed = len(cells) - cells.count(Cell.NOT_COVERED), cells.count(Cell.FAILED)
        return f"{covered} of {len(cells)} pairs covered" + f", {failed} failed" * bool(failed)

    def table(self, *, numbered: bool = False) -> Table:
        """For a narrow screen the columns can be `numbered`, with their names in the notes."""
        numbers = [str(number) for number in range(1, len(self.columns) + 1)]
        rows = [
            [operation, *(self.cells.get((operation, column), "") for column in self.columns)]
            for operation in self.operations
        ]
        key = [", ".join(map(" ".join, zip(numbers, self.columns, strict=True)))] * numbered
        headings = ["Operation", *(numbers if numbered else self.columns)]
        return Table(f"{self.title}: {self.summary}", headings, rows, [*key, LEGEND])


def pair_grids(scenario: ScenarioResult) -> list[PairGrid]:
    """For each walk of the scenario, the grid of states and the grid of disturbances."""
    grids: list[PairGrid] = []
    for suite in scenario.plan["suites"]:
        planned = (
            [(pair[0], pair[-1]) for pair in suite["walk"]["pairs"]] if "walk" in suite else []
        )
        decided = _decided(scenario, suite["id"]) if planned else {}
        for noun, is_state in (("states", True), ("disturbances", False)):
            if pairs := [pair for pair in planned if ("=" in pair[1]) is is_state]:
                columns = list(dict.fromkeys(column for _, column in pairs))
                facts = [column.partition("=")[0] for column in columns]
                grids.append(
                    PairGrid(
                        f"{suite['id']}, operations and {noun}",
                        list(dict.fromkeys(operation for operation, _ in pairs)),
                        sorted(columns, key=lambda column: facts.index(column.partition("=")[0])),
                        {pair: decided.get(pair, (Cell.NOT_COVERED,))[0] for pair in pairs},
                        {pair: decided[pair][1] for pair in pairs if pair in decided},
                    )
                )
    return grids


def _decided(scenario: ScenarioResult, suite: str) -> dict[tuple[str, str], tuple[Cell, int]]:
    order, found = list(Cell), dict[tuple[str, str], tuple[Cell, int]]()
    for step in scenario.checks:
        if step.suite == suite and step.verdict in (Verdict.PASS, Verdict.FAIL):
            for pair, applies in step.pairs.items():
                passed = Cell.PASSED if applies else Cell.NOT_APPLICABLE
                cell = Cell.FAILED if step.verdict is Verdict.FAIL else passed
                if pair not in found or order.index(cell) < order.index(found[pair][0]):
                    found[pair] = cell, step.number
    return found
