"""What changed between two runs, in a form that fits a narrow pane."""

from collections.abc import Iterator
from itertools import groupby

from ...engine.enums import Verdict
from ...engine.history.comparison import Comparison, Trend
from ...engine.journal.writer import shorten
from ...engine.reports.comparison import MAX_ROWS, NO_CHANGE, TITLES, group_changes
from . import labels
from .text import BLANK, Line, line, paragraph

_ROLES = {
    Trend.NEWLY_FAILING: Verdict.FAIL,
    Trend.STILL_FAILING: Verdict.FAIL,
    Trend.NO_LONGER_RUN: Verdict.BLOCKED,
    Trend.NOT_COMPARABLE: Verdict.BLOCKED,
    Trend.FIXED: Verdict.PASS,
}


def comparison_view(comparison: Comparison) -> Iterator[Line]:
    """Both runs, and their changes grouped by trend and scenario."""
    for label, run in (("before", comparison.before), ("after", comparison.after)):
        tier = f"  tier {run.tier_label}", "muted"
        yield line(
            (label.ljust(8), "muted"), f"{run.id}  ", labels.badge(run.verdict), tier, hang=8
        )
    for caution in comparison.cautions:
        yield from paragraph(caution, Verdict.BLOCKED)
    if not any(comparison.changes.values()):
        yield from (BLANK, *paragraph(NO_CHANGE))
    for trend, changes in comparison.changes.items():
        if not changes:
            continue
        yield from (BLANK, line((f"{TITLES[trend]} ({len(changes)})", _ROLES.get(trend, "title"))))
        rows = list(group_changes(changes))
        for scenario, group in groupby(rows[:MAX_ROWS], key=lambda row: row[0].scenario):
            yield line((scenario, "strong"))
            for change, what in group:
                yield line(f"  {what}  ", (f"{change.before} → {change.after}", "muted"), hang=4)
                yield from paragraph(shorten(change.message, 300), indent=4)
        if rest := rows[MAX_ROWS:]:
            yield line((f"`seatrial compare --json` lists the other {len(rest)}.", "muted"))
