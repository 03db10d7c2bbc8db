"""The tables in which `Scenario.cell` places results, such as hosts against cases."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from ..enums import Verdict
from ..iterables import group_by
from ..journal.results import ScenarioResult
from ..journal.writer import shorten
from .tables import Table, list_briefly

_MOST_NOTES = 100
_LONGEST_NOTE = 1200

_Cells = dict[tuple[str, str], list[ScenarioResult]]


def case_tables(
    scenarios: Iterable[ScenarioResult], row_suffix: Callable[[ScenarioResult], str] = lambda _: ""
) -> list[Table]:
    """Make each table, with its failures, gaps and warnings as notes.

    A cell that holds several attempts has the worst verdict among them, and the pass rate.
    """
    tables: dict[str, _Cells] = {}
    for scenario in scenarios:
        if cell := scenario.plan.get("cell"):
            place = cell["row"] + row_suffix(scenario), cell["column"]
            tables.setdefault(cell["table"], {}).setdefault(place, []).append(scenario)
    return [_table(title, cells) for title, cells in tables.items()]


def _table(title: str, cells: _Cells) -> Table:
    rows, columns = (list(dict.fromkeys(place[axis] for place in cells)) for axis in (0, 1))
    tiers = {each.tier_label for attempts in cells.values() for each in _tested(attempts)}
    texts = {place: _cell(attempts, len(tiers) > 1) for place, attempts in cells.items()}
    lines = [[row, *(texts.get((row, column), "-") for column in columns)] for row in rows]
    notes = _notes(cells)
    if more := notes[_MOST_NOTES:]:
        notes[_MOST_NOTES:] = [f"{len(more)} more are in result.yaml."]
    heading = f"{title} (tier {tiers.pop()})" if len(tiers) == 1 else title
    return Table(heading, ["", *columns], lines, notes)


def _tested(attempts: Sequence[ScenarioResult]) -> list[ScenarioResult]:
    return [each for each in attempts if each.verdict in (Verdict.PASS, Verdict.FAIL)]


def _cell(attempts: Sequence[ScenarioResult], names_tier: bool) -> str:
    details = list(dict.fromkeys(each.tier_label for each in _tested(attempts) if names_tier))
    if attempts[1:] and _tested(attempts):
        passed = sum(each.verdict is Verdict.PASS for each in attempts)
        details.append(f"{passed} of {len(attempts)} passed, {passed * 100 // len(attempts)}%")
    if count := len({text for each in attempts for text in each.warnings}):
        details.append(f"{count} warning{'s' * (count > 1)}")
    verdict = Verdict.of(each.verdict for each in attempts)
    return f"{verdict} ({'; '.join(details)})" if details else verdict


def _notes(cells: _Cells) -> list[str]:
    """Say each finding once, with the rows and columns in which it was made."""
    places: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for place, attempts in cells.items():
        for finding in dict.fromkeys(f for each in attempts for f in _findings(each)):
            places.setdefault(finding, []).append(place)
    notes: list[str] = []
    for kind in (Verdict.FAIL, Verdict.BLOCKED, "Warning"):
        for text, where in ((text, where) for (k, text), where in places.items() if k == kind):
            by_row = group_by(where, lambda place: place[0]).items()
            named = (f"{row} ({', '.join(column for _, column in own)})" for row, own in by_row)
            notes.append(f"{kind} on {list_briefly(named, 8)}: {shorten(text, _LONGEST_NOTE)}")
    return notes


def _findings(scenario: ScenarioResult) -> Iterator[tuple[str, str]]:
    for step in scenario.failures:
        message = step.outcome.message
        yield Verdict.FAIL, message if message.endswith(".") else f"{step.id}: {message}"
    for step in scenario.blockers:
        yield Verdict.BLOCKED, f"{step.outcome.message} {step.outcome.remedy}"
    yield from (("Warning", text) for text in scenario.warnings)
