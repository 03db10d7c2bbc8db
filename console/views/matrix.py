"""The matrix as a list: scenarios under their families, with their results and readiness."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...engine.enums import Verdict
from ...engine.history.runs import LastResult
from ...engine.planning.catalog import Entry
from ...engine.planning.matrix import Family, name_in_family
from . import labels
from .plan import Readiness
from .text import BLANK, Line, Span, Spans, clip, fit, line, paragraph, spans

_MARKS, _READY, _SHORTEST_LAST, _LAST = 4, 8, 22, 38
_FEWEST_RECENT, _MOST_RECENT = 7, 10
NOT_RUN = "not-run"
_READY_ROLES = {"yes": "", "no": Verdict.BLOCKED, "unknown": Verdict.FAIL}


@dataclass(frozen=True)
class Columns:
    """The widths of the list's columns. A narrow list has no words for the last result."""

    name: int
    last: int
    recent: int

    @classmethod
    def fitting(cls, width: int, longest_name: int) -> "Columns":
        """The columns that leave room for whole names."""
        spare = width - _MARKS - _READY - longest_name - 1
        last = min(_LAST, max(_SHORTEST_LAST, spare - _MOST_RECENT - 1))
        last = last if spare - last > _FEWEST_RECENT else 0
        recent = max(_FEWEST_RECENT, min(_MOST_RECENT, spare - last - 1)) + 1
        return cls(width - _MARKS - _READY - recent - last, last, recent)


def list_heading(columns: Columns, family: Family | None) -> Spans:
    """The column titles. `family` is that of the top rows, if its own row has scrolled away."""
    first = fit(f"  {family.title}" if family else "    Scenario", _MARKS + columns.name)
    titles = fit("Last result", columns.last) + fit("Recent", columns.recent) + "Can run"
    return spans((first, "strong" if family else "muted"), (titles, "muted"))


def family_row(family: Family, last: Mapping[str, LastResult]) -> Spans:
    """A family's heading, with how many of its scenarios failed."""
    failed = sum(last[e.id].verdict is Verdict.FAIL for e in family.entries if e.id in last)
    return spans(
        (family.title, "strong"),
        (f"  {labels.plural(len(family.entries), 'scenario')}", "muted"),
        (f", {failed} failed" if failed else "", Verdict.FAIL),
    )


def scenario_row(
    entry: Entry,
    columns: Columns,
    *,
    is_selected: bool,
    last: LastResult | None,
    recent: Sequence[Span],
    can_run: str,
    now: float,
    is_reading: bool,
) -> Spans:
    """A scenario's row. `recent` has the badge of each of its last results."""
    strip = [(text[0], role) for text, role in recent[1 - columns.recent :]]
    unknown = "reading" if is_reading else "not run"
    said = _last_result(last, now, columns.last - 1) if last else unknown
    words = [(fit(said, columns.last), "muted")]
    if last is None and not strip:
        strip = [(labels.WAITING if columns.last else unknown, "muted")]
    return spans(
        ("■ " if is_selected else "  ", "accent"),
        labels.last_sign(last),
        " " + fit(name_in_family(entry), columns.name - 1) + " ",
        *words,
        *strip,
        " " * (columns.recent - sum(len(text) for text, _ in strip)),
        (can_run, _READY_ROLES.get(can_run, "muted")),
    )


def _last_result(last: LastResult, now: float, width: int) -> str:
    words = [last.scenario.tier_label, labels.age(last.run.started, now)]
    return clip(", ".join([*words, *(["fault"] if last.run.faults else [])]), width)


def result_word(last: LastResult | None) -> str:
    """A scenario's value for `result=` in the filter."""
    return _word(last)[0].lower().replace("_", "-") if last else NOT_RUN


def can_run_word(entry: Entry, readiness: Readiness) -> str:
    """Whether the target can run a scenario, in a word or two."""
    if entry.manual:
        return "by hand"
    if readiness is None:
        return "checking"
    return "unknown" if isinstance(readiness, str) else "yes" if readiness[0]["ready"] else "no"


def family_view(
    family: Family, last: Mapping[str, LastResult], keys: Spans, is_reading: bool
) -> Iterator[Line]:
    """What the plan pane shows for a family: its last results at each tier."""
    found = [last[entry.id] for entry in family.entries if entry.id in last]
    for tier in dict.fromkeys(each.scenario.tier_label for each in found):
        counts = Counter(_word(each) for each in found if each.scenario.tier_label == tier)
        parts = [(f"{count} {text}  ", role) for (text, role), count in counts.items()]
        yield line((f"At tier {tier}: ", "muted"), *parts)
    if is_reading:
        yield from paragraph(labels.READING, "muted")
    elif never := len(family.entries) - len(found):
        yield from paragraph(f"{labels.plural(never, 'scenario')} not run yet.", "muted")
    yield from (BLANK, line(*keys))


def _word(last: LastResult) -> Span:
    text, role = labels.last_badge(last)
    return text.partition(" ")[2], role
