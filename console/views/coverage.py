"""Coverage and gaps as rows, and the details of each."""

import shlex
from collections.abc import Iterator

from ...engine.enums import Json, Verdict
from ...engine.history.coverage import PARTIAL, Axis, Coverage, CoverageItem, CoverageResult
from ...engine.reports.coverage import NEVER, totals_table
from ...engine.reports.parity import domain_table, parity_tables
from ...engine.reports.tables import Table, list_briefly
from . import labels
from .text import BLANK, Line, Span, Spans, fit, heading, labelled, line, paragraph, spans

_RESULT, _COUNT, _LAYER = 14, 6, 22
_MOST_MESSAGES = 200
_PARTIAL_SIGN = "◐"


def item_heading(width: int) -> Spans:
    """The column titles above `item_row`."""
    titles = fit("ID", width - 2 * _RESULT), fit(" Rehearsal", _RESULT), " Real product"
    return spans(("".join(titles), "muted"))


def item_row(item: CoverageItem, width: int) -> Spans:
    """An item's results on the rehearsal and on a real product."""
    cells = (_cell(item.results_where(real=real)) for real in (False, True))
    return spans(
        fit(item.id, width - 2 * _RESULT),
        *((fit(f" {text}", _RESULT), role) for text, role in cells),
    )


def _cell(outcomes: list[CoverageResult]) -> Span:
    """If several tiers ran, show a failure before a pass."""
    if not outcomes:
        return f"{labels.WAITING} {NEVER}", "muted"
    first = min(outcomes, key=lambda outcome: outcome.rank)
    text, role = _result(first)
    more = "+" if outcomes[1:] else ""
    return (f"{text[0]} {first.tier_label}{more}" if first.real else text), role


def _result(outcome: CoverageResult) -> Span:
    if outcome.result == PARTIAL:
        return f"{_PARTIAL_SIGN} {PARTIAL}", Verdict.BLOCKED
    if outcome.result == Verdict.NOT_EXECUTED:
        return f"{labels.SIGNS[Verdict.NOT_EXECUTED]} not run", Verdict.NOT_EXECUTED
    return labels.badge(Verdict(outcome.result))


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


def gap_heading() -> Spans:
    """The column titles above `gap_row`."""
    return spans((f"{'Left':>{_COUNT - 2}}  {fit('Layer', _LAYER)}Domain", "muted"))


def gap_row(gap: Json, width: int) -> Spans:
    """A gap's size, layer and domain."""
    return spans(
        f"{gap['deferred']:>{_COUNT - 2}}  ",
        (fit(gap["layer"], _LAYER - 1) + " ", "muted"),
        fit(gap["domain"], width - _COUNT - _LAYER),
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


def overview(coverage: Coverage, parity: Json) -> Iterator[Line]:
    """The totals and the parity tables."""
    tables = [totals_table(coverage, parity), *parity_tables(parity)]
    for table in [*tables, *([domain_table(parity)] if parity["map"] else [])]:
        yield from (*_table(table), BLANK)


def _table(table: Table) -> Iterator[Line]:
    yield heading(table.title)
    for number, text in enumerate(table.lines() if table.rows else ()):
        yield line((text, "" if number else "muted"))
    for note in table.notes:
        yield from paragraph(note, "muted")
