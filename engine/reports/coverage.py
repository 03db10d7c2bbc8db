"""Coverage as tables."""

from collections.abc import Iterator

from ..enums import Json, Verdict
from ..history.coverage import PARTIAL, Axis, Coverage, CoverageItem
from ..history.next_tests import next_tests
from .parity import TOP_GAPS, domain_table, gap_table, parity_tables
from .tables import Table

NEVER = "never"
_TITLES = {
    Axis.BASES: "Bases",
    Axis.PROFILES: "Onboarding profiles",
    Axis.PLANS: "Scenarios",
    Axis.FAMILIES: "Suite families",
    Axis.SUITES: "Suites",
}


def coverage_tables(coverage: Coverage, parity: Json) -> Iterator[Table]:
    """The totals, what to test next, a table for each axis, and the parity tables."""
    yield totals_table(coverage, parity)
    if tests := next_tests(coverage):
        headings = ["Scenario", "A pass on a real product would add"]
        yield Table("Test next", headings, [[test.scenario, test.gain] for test in tests])
    for axis, title in _TITLES.items():
        rows = [
            [item.id, len(item.scenarios), _cell(item, real=False), _cell(item, real=True)]
            for item in coverage.items[axis].values()
        ]
        headings = ["ID", "Scenarios", "Rehearsal", "Real product"]
        if axis is Axis.PLANS:  # each plan is one scenario
            for row in (headings, *rows):
                del row[1]
        if rows:
            yield Table(title, headings, rows)
    yield from parity_tables(parity)
    if parity["map"]:
        yield domain_table(parity)
        if by_domain := coverage.replaced_by_domain(parity):
            note = (
                "A pass counts only in a scenario that the claim names, with that scenario's own "
                "manifest. For an assertion about an install, the run must have installed."
            )
            yield _totals("Replaced assertions by domain", "Domain", by_domain, [note])
        yield gap_table(parity, TOP_GAPS)


def totals_table(coverage: Coverage, parity: Json) -> Table:
    """How many items of each axis are defined, rehearsed, and passed on a real product."""
    totals = {title: coverage.totals(axis) for axis, title in _TITLES.items()}
    if parity["map"]:
        totals["Replaced assertions"] = coverage.replaced_totals(parity)
    notes = [
        f"Runs counted: {coverage.runs}. Runs with a fault are left out.",
        "A rehearsal tests a stand-in, and says nothing about the real product.",
        f"{PARTIAL} is not a pass: only some steps ran, as with --install existing or --suite.",
    ]
    plans = coverage.items[Axis.PLANS].values()
    if any(result.qualified for plan in plans for result in plan.results_where(real=True)):
        notes.append("Passes that used a probe instead of your plugin are listed but not counted.")
    return _totals("Coverage", "", totals, notes)


def _totals(title: str, heading: str, totals: dict[str, Json], notes: list[str]) -> Table:
    rows = [[name, t["defined"], t["rehearsed"], t["passed_on_real"]] for name, t in totals.items()]
    return Table(title, [heading, "Defined", "Rehearsed", "Passed on a real product"], rows, notes)


def _cell(item: CoverageItem, *, real: bool) -> str:
    texts = (
        ("not run" if each.result == Verdict.NOT_EXECUTED else each.result)
        + ("" if each.tier_label == "rehearsal" else f" ({each.tier_label})")
        for each in item.results_where(real=real)
    )
    return "; ".join(texts) or NEVER
