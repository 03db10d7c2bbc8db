"""Coverage as tables."""

from collections.abc import Iterator

from ..enums import Json, Verdict
from ..history.coverage import PARTIAL, Axis, Coverage, CoverageItem, CoverageResult
from .gaps import TOP_GAPS, domain_table, gap_table, parity_tables
from .tables import Cell, Table

TITLES = {
    Axis.BASES: "Base scenarios",
    Axis.PROFILES: "Onboarding profiles",
    Axis.PLANS: "Test plans",
    Axis.FAMILIES: "Suite families",
    Axis.SUITES: "Suites",
}
NEVER = "never"


def coverage_tables(coverage: Coverage, parity: Json) -> Iterator[Table]:
    yield totals_table(coverage, parity)
    for axis, title in TITLES.items():
        rows = [_row(axis, covered) for covered in coverage.items[axis].values()]
        headings = [
            "ID",
            *([] if axis is Axis.PLANS else ["Scenarios"]),
            "Rehearsal",
            "Real product",
        ]
        if rows:
            yield Table(title, headings, rows)
    yield from parity_tables(parity)
    if parity["map"]:
        yield from (domain_table(parity), gap_table(parity, TOP_GAPS))


def totals_table(coverage: Coverage, parity: Json) -> Table:
    totals = {title: coverage.totals(axis) for axis, title in TITLES.items()}
    if parity["map"]:
        totals["Replaced assertions"] = coverage.replaced(parity)
    rows = [[name, t["defined"], t["rehearsed"], t["passed_on_real"]] for name, t in totals.items()]
    notes = [
        f"Earlier runs that count, since they had no fault: {coverage.runs}.",
        "A rehearsal tests a stand-in, and says nothing about the real product.",
        f"{PARTIAL} is no pass: only a part was run, as with --install existing or --suite.",
    ]
    shown = (
        s
        for covered in coverage.items[Axis.PLANS].values()
        for s in covered.results_where(real=True)
    )
    if any(showing.qualified for showing in shown):
        notes.append("A pass with a probe in place of your own is listed, and is not counted.")
    return Table("Coverage", ["", "Defined", "Rehearsed", "Passed on a real product"], rows, notes)


def showing_text(showing: CoverageResult) -> str:
    word = "not run" if showing.result == Verdict.NOT_EXECUTED else showing.result
    return word if showing.tier_label == "rehearsal" else f"{word} ({showing.tier_label})"


def _row(axis: Axis, covered: CoverageItem) -> list[Cell]:
    results = (
        "; ".join(map(showing_text, covered.results_where(real=r))) or NEVER for r in (False, True)
    )
    return [covered.id, *([] if axis is Axis.PLANS else [len(covered.scenarios)]), *results]
