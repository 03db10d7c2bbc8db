"""A comparison of two runs as tables."""

from collections.abc import Iterator

from ..history.comparison import Comparison, RunChange, Trend
from ..iterables import group_by
from ..journal.writer import shorten
from .tables import Table

MAX_ROWS = 50
TITLES = {
    Trend.NEWLY_FAILING: "Newly failing",
    Trend.STILL_FAILING: "Still failing",
    Trend.NO_LONGER_RUN: "No longer run",
    Trend.FIXED: "Fixed",
    Trend.NOT_COMPARABLE: "Passed, but only at a weaker tier",
    Trend.NEWLY_RUN: "Newly run",
    Trend.SLOWER: "Slower",
    Trend.VERSIONS_CHANGED: "Versions changed",
}
NO_CHANGE = "No verdict or version has changed, and nothing is slower."


def comparison_tables(comparison: Comparison) -> Iterator[Table]:
    """A table of the two runs, then one for each kind of change."""
    runs = {"Before": comparison.before, "After": comparison.after}
    rows = [[name, run.id, run.verdict, run.tier_label, run.target] for name, run in runs.items()]
    notes = [*comparison.cautions, *([] if any(comparison.changes.values()) else [NO_CHANGE])]
    yield Table("Comparison", ["", "Run", "Result", "Tier", "Target"], rows, notes)
    for trend, changes in comparison.changes.items():
        if changes:
            rows = [
                [change.scenario, what, change.before, change.after, shorten(change.message, 200)]
                for change, what in group_changes(changes)
            ]
            rest = [f"--json lists the other {len(rows) - MAX_ROWS}."] if rows[MAX_ROWS:] else []
            headings = ["Scenario", "What", "Before", "After", "Message"]
            width = len(headings) if any(row[-1] for row in rows) else -1
            shown = [row[:width] for row in rows[:MAX_ROWS]]
            yield Table(f"{TITLES[trend]} ({len(changes)})", headings[:width], shown, rest)


def group_changes(changes: list[RunChange]) -> Iterator[tuple[RunChange, str]]:
    """Label each change. Four or more equal changes share one label, unless they are failures."""

    def key(change: RunChange) -> tuple[str, ...]:
        failed_id = change.id if "FAIL" in change.before + change.after else ""
        return change.scenario, change.before, change.after, change.message, failed_id

    for first, *others in group_by(changes, key).values():
        if len(others) > 2:
            yield first, f"{first.id} and {len(others)} more"
        else:
            yield from ((change, change.id or "the whole scenario") for change in (first, *others))
