"""Coverage and gaps as rows, and the details of each."""

import shlex
from collections.abc import Iterator

from ...engine.enums import Json, Verdict
from ...engine.history.coverage import PARTIAL, Axis, Coverage, CoverageItem, CoverageResult
from ...engine.reports.coverage import NEVER, totals_table
from ...engine.reports.gaps import domain_table, parity_tables
from ...engine.reports.tables import Table, list_briefly
from . import labels
from .text import BLANK, Line, Span, Spans, fit, heading, labelled, line, paragraph, spans

_RESULT, _COUNT, _LAYER = 14, 6, 22
_MOST_MESSAGES = 200
_PARTIAL_SIGN = "◐"


def covered_heading(width: int) -> Spans:
    titles = fit("ID", width - 2 * _RESULT), fit(" Rehearsal", _RESULT), " Real product"
    return spans(("".join(titles), "muted"))


def covered_row(covered: CoverageItem, width: int) -> Spans:
    cells = (_cell(covered.results_where(real=real)) for real in (False, True))
    return spans(
        fit(covered.id, width - 2 * _RESULT),
        *((fit(f" {text}", _RESULT), role) for text, role in cells),
    )


def _cell(showings: list[CoverageResult]) -> Span:
    """Of several real tiers, a failure comes first, and then a pass."""
    if not showings:
        return f"{labels.WAITING} {NEVER}", "muted"
    first = min(showings, key=lambda showing: showing.rank)
    text, role = _result(first)
    more = "+" if showings[1:] else ""
    return (f"{text[0]} {first.tier_label}{more}" if first.real else text), role


def _result(showing: CoverageResult) -> Span:
    if showing.result == PARTIAL:
        return f"{_PARTIAL_SIGN} {PARTIAL}", Verdict.BLOCKED
    if showing.result == Verdict.NOT_EXECUTED:
        return f"{labels.SIGNS[Verdict.NOT_EXECUTED]} not run", Verdict.NOT_EXECUTED
    return labels.badge(Verdict(showing.result))


def covered_detail(covered: CoverageItem, axis: Axis) -> Iterator[Line]:
    yield heading(covered.id)
    yield from paragraph(covered.description, "muted") if covered.description else ()
    yield BLANK
    for tier_label, showing in covered.results.items():
        where = f"  run {showing.run}{'' if axis is Axis.PLANS else f', {showing.scenario}'}"
        yield line(_result(showing), f" at tier {tier_label}", (where, "muted"), hang=2)
        if showing.result == Verdict.FAIL:
            yield from labelled("failed", list_briefly(sorted(showing.steps)), indent=2, width=8)
    if not covered.results_where(real=True):
        yield line(("It has never been run on a real product.", "muted"))
    yield BLANK
    yield from labelled("suites", "\n".join(member.id for member in covered.members))
    if not covered.scenarios:
        yield line("No scenario has it.")
        return
    yield from labelled("to run", shlex.join(["seatrial", "run", covered.scenarios[0]]))
    if axis is not Axis.PLANS:
        yield from labelled("in", "\n".join(covered.scenarios))


def gap_heading() -> Spans:
    return spans((f"{'Left':>{_COUNT - 2}}  {fit('Layer', _LAYER)}Domain", "muted"))


def gap_row(gap: Json, width: int) -> Spans:
    return spans(
        f"{gap['deferred']:>{_COUNT - 2}}  ",
        (fit(gap["layer"], _LAYER - 1) + " ", "muted"),
        fit(gap["domain"], width - _COUNT - _LAYER),
    )


def gap_detail(gap: Json, parity: Json) -> Iterator[Line]:
    yield heading(f"{gap['domain']} in {gap['layer']}")
    inferred = " The layer or the domain is inferred." if gap["inferred"] else ""
    left = labels.counted(gap["deferred"], "deferred assertion")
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


def overview(coverage: Coverage, parity: Json) -> Iterator[Line]:
    tables = [totals_table(coverage, parity), *parity_tables(parity)]
    for table in [*tables, *([domain_table(parity)] if parity["map"] else [])]:
        yield from (*_table(table), BLANK)


def _table(table: Table) -> Iterator[Line]:
    yield heading(table.title)
    for number, text in enumerate(table.lines() if table.rows else ()):
        yield line((text, "" if number else "muted"))
    for note in table.notes:
        yield from paragraph(note, "muted")
