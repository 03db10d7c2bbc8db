"""Coverage as bars, its gaps as rows, and the details of each."""

import shlex
from collections.abc import Iterator

from ...engine.enums import Json, Verdict
from ...engine.history.coverage import PARTIAL, Axis, Coverage, CoverageItem, CoverageResult
from ...engine.history.next_tests import NextTest
from ...engine.reports.parity import domain_table, parity_tables
from ...engine.reports.tables import list_briefly
from . import labels
from .text import BLANK, Line, Span, Spans, bar, fit, heading, labelled, line, paragraph, spans

TITLES = {
    Axis.BASES: "Bases",
    Axis.PROFILES: "Profiles",
    Axis.PLANS: "Scenarios",
    Axis.FAMILIES: "Families",
    Axis.SUITES: "Suites",
}
_RESULT, _COUNT, _LAYER, _GAP_BAR = 16, 6, 22, 12
_LABEL, _FIGURES, _LONGEST_BAR = 18, 17, 50
_MOST_MESSAGES = 200


def totals_view(coverage: Coverage, parity: Json, axis: Axis | None, width: int) -> Iterator[Line]:
    """How much has passed on a real product, and in rehearsal: of one axis, or of them all."""
    totals = {
        title: coverage.totals(each) for each, title in TITLES.items() if axis in (None, each)
    }
    if parity["map"] and axis is None:
        totals["Legacy assertions"] = coverage.replaced_totals(parity)
    length = max(4, min(_LONGEST_BAR, (width - _LABEL) // 2 - _FIGURES))
    titles = fit("Passed on a real product", length + _FIGURES), "Passed in rehearsal"
    yield line((" " * _LABEL + "".join(titles), "muted"))
    for title, counts in totals.items():
        real = _share(counts["passed_on_real"], counts["defined"], length, Verdict.PASS)
        rehearsed = _share(counts["rehearsed"], counts["defined"], length, "accent")
        yield line(
            (title.ljust(_LABEL), "strong"),
            *real,
            *rehearsed[:-1],
            (rehearsed[-1][0].rstrip(), "muted"),
        )
    if axis is None:
        yield line((f"From {labels.plural(coverage.runs, 'run')} without a fault.", "muted"))


def _share(part: int, whole: int, length: int, role: str) -> Spans:
    percent = 100 * part // whole if whole else 0  # rounded down, so that 100% means all
    count = f" {part}/{whole}".ljust(_FIGURES - 5), "muted"
    return [
        *bar(part / (whole or 1), length, role),
        (f"{percent or ('<1' if part else 0):>4}%", ""),
        count,
    ]


def next_heading(_: int) -> Spans:
    """The line above `next_row`."""
    return spans(("The scenarios that would add most on a real product", "muted"))


def next_row(test: NextTest, width: int) -> Spans:
    """A scenario to run next, with what it adds if there is room."""
    gain = f" +{test.gain}"
    if len(test.scenario) + len(gain) > width:
        gain = f" +{sum(map(len, test.adds.values()))} in all"
    return spans(fit(test.scenario, width - len(gain) - 1), (gain, "accent"))


def next_detail(test: NextTest) -> Iterator[Line]:
    """What a pass of this scenario would cover for the first time."""
    yield line(("A pass on a real product would add ", ""), (test.gain, "strong"), ":")
    for kind, ids in test.adds.items():
        yield from labelled(kind + "s" * (len(ids) > 1), ", ".join(ids))
    yield from labelled("to run", shlex.join(["seatrial", "run", test.scenario]))


def urgency(item: CoverageItem) -> tuple[bool, bool, bool]:
    """Sorts failures first, then what has never passed, and then what has only been rehearsed."""
    has_failed = any(each.result == Verdict.FAIL for each in item.results.values())
    return not has_failed, item.passed(real=True), item.passed(real=False)


def item_heading(width: int) -> Spans:
    """The column titles above `item_row`."""
    titles = fit("ID", width - 2 * _RESULT), fit(" Real product", _RESULT), " Rehearsal"
    return spans(("".join(titles), "muted"))


def item_row(item: CoverageItem, width: int) -> Spans:
    """An item's results on a real product and on the rehearsal."""
    cells = (_cell(item.results_where(real=real)) for real in (True, False))
    return spans(
        fit(item.id, width - 2 * _RESULT),
        *((fit(f" {text}", _RESULT), role) for text, role in cells),
    )


def _cell(outcomes: list[CoverageResult]) -> Span:
    """If several tiers ran, show a failure before a pass."""
    if not outcomes:
        return f"{labels.WAITING} not run", "muted"
    first = min(outcomes, key=lambda outcome: outcome.rank)
    text, role = _result(first)
    return (f"{text[0]} {first.tier_label}" if first.real else text), role


def _result(outcome: CoverageResult) -> Span:
    return (
        labels.PARTIAL_BADGE if outcome.result == PARTIAL else labels.badge(Verdict(outcome.result))
    )


def item_detail(item: CoverageItem, axis: Axis) -> Iterator[Line]:
    """An item's result at each tier, and the scenarios that cover it."""
    yield heading(item.id)
    yield from paragraph(item.description, "muted")
    yield BLANK
    for tier_label, outcome in item.results.items():
        where = f"  run {outcome.run}{'' if axis is Axis.PLANS else f', {outcome.scenario}'}"
        yield line(_result(outcome), f" at tier {tier_label}", (where, "muted"), hang=2)
        if outcome.result == Verdict.FAIL:
            yield from labelled("failed", list_briefly(sorted(outcome.steps)), indent=2, width=8)
    if not item.results_where(real=True):
        yield line(("It has never been run on a real product.", "muted"))
    yield BLANK
    yield from labelled("suites", "\n".join(member.id for member in item.members))
    if not item.scenarios:
        yield line("No scenario covers it.")
        return
    yield from labelled("to run", shlex.join(["seatrial", "run", item.scenarios[0]]))
    if axis is not Axis.PLANS:
        yield from labelled("in", "\n".join(item.scenarios))


def gap_heading(_: int) -> Spans:
    """The column titles above `gap_row`."""
    return spans(
        (fit("Not replaced", _COUNT + _GAP_BAR + 1) + fit("Layer", _LAYER) + "Domain", "muted")
    )


def gap_row(gap: Json, largest: int, width: int) -> Spans:
    """A gap's size against that of the largest, its layer and its domain."""
    return spans(
        f"{gap['deferred']:>{_COUNT - 2}}  ",
        *bar(gap["deferred"] / largest, _GAP_BAR, Verdict.BLOCKED),
        (f" {fit(gap['layer'], _LAYER - 1)} ", "muted"),
        fit(gap["domain"], width - _COUNT - _GAP_BAR - 1 - _LAYER),
    )


def gap_detail(gap: Json, parity: Json) -> Iterator[Line]:
    """What a gap needs, and its legacy assertions."""
    yield heading(f"{gap['domain']} in {gap['layer']}")
    inferred = " The layer or the domain is inferred." if gap["inferred"] else ""
    left = labels.plural(gap["deferred"], "deferred assertion")
    yield from (*paragraph(f"No check replaces {left}.{inferred}", "muted"), BLANK)
    for key in ("runners", "secrets", "owners", "scripts"):
        yield from labelled(key, "\n".join(f"{name} ({n})" for name, n in gap[key].items()))
    place = "deferred", gap["layer"], gap["domain"]
    messages = [
        each
        for each in parity["assertions"]
        if (each["effective"], each["layer"], each["gap_domain"]) == place
    ]
    yield from (BLANK, heading(f"By their line in {parity['map']}"))
    for each in messages[:_MOST_MESSAGES]:
        yield from labelled(str(each["line"]), each["legacy"], width=7)
    if rest := messages[_MOST_MESSAGES:]:
        yield line((f"`seatrial coverage --json` lists the other {len(rest)}.", "muted"))


def parity_view(parity: Json) -> Iterator[Line]:
    """The tables of the parity map."""
    for table in (*parity_tables(parity), domain_table(parity)):
        yield heading(table.title)
        for number, text in enumerate(table.lines() if table.rows else ()):
            yield line((text, "" if number else "muted"))
        yield from (*paragraph("\n".join(table.notes), "muted"), BLANK)
