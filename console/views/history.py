"""Earlier runs as rows, and the triage of one of them."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ...engine.enums import Verdict
from ...engine.history.runs import PastRun
from ...engine.history.series import Result
from ...engine.history.triage import Finding, Status, Triage
from ...engine.journal.results import RunResult
from ...engine.reports.triage import TriageRow, triage_notes, triage_rows
from . import labels
from .text import BLANK, Line, Span, Spans, clip, fit, heading, labelled, line, paragraph, spans

_MEDIUM, _WIDE = 120, 165
_NARROW_COLUMNS = {"When": 12, "Passed": 8, "Failed": 7, "New": 4, "Commit": 8}
_MEDIUM_COLUMNS = _NARROW_COLUMNS | {"Tier": 10, "Scenarios": 28}
_WIDE_COLUMNS = {
    "Result": 13,
    "When": 25,
    "Passed": 10,
    "Failed": 7,
    "New": 5,
    "Commit": 9,
    "Tier": 11,
    "Scenarios": 30,
}
CARD_HEIGHT = 4
_BADGE = 10
_MOST_CHECKS = 50
_STATUS_ROLES = {
    Status.NEW: "FAIL chip",
    Status.ONGOING: Verdict.FAIL,
    Status.FLAKY: Verdict.BLOCKED,
    Status.KNOWN: "accent",
    Status.FIXED: Verdict.PASS,
    Status.RECOVERED: "muted",
}
_STATUS_MEANINGS = {
    Status.NEW: "It did not fail in the run before.",
    Status.ONGOING: "It failed before this run too.",
    Status.FLAKY: "It comes and goes.",
    Status.KNOWN: "It has been filed, so it does not fail a run.",
    Status.FIXED: "It failed before, and passes now.",
    Status.RECOVERED: "It failed in one earlier run, and never again.",
}
_VERDICT_OF = {sign: verdict for verdict, sign in labels.SIGNS.items()}


class Group(NamedTuple):
    """One row of a triage. A known failure that simply passes has no finding."""

    row: TriageRow
    finding: Finding | None


def groups_of(triage: Triage, now: float, *, with_commits: bool = True) -> list[Group]:
    """The rows of a triage, the most urgent first."""
    findings = [*triage.groups, *triage.fixed, *[None] * len(triage.unneeded), *triage.recovered]
    return [
        Group(
            replace(row, history=_since(finding, now, with_commits) or row.history)
            if finding
            else row,
            finding,
        )
        for row, finding in zip(triage_rows(triage), findings, strict=True)
    ]


def groups_by_place(triage: Triage, now: float) -> Iterator[tuple[tuple[str, int], Group]]:
    """Each failure of the triaged run, as its scenario and its number, with its group."""
    for group in groups_of(triage, now, with_commits=False):
        if group.finding and group.finding.in_this_run:
            yield from (((f.scenario, f.number), group) for f in group.finding.group.failures)


def _since(finding: Finding, now: float, with_commits: bool) -> str:
    """When a steady failure began or ended, by age and not by the IDs of runs."""

    def when(result: Result) -> str:
        commit = f" ({result.commit[:7]})" if result.commit and with_commits else ""
        return labels.age(result.run.started, now) + commit

    trend = finding.trend
    if trend.is_flaky:
        return ""
    if not trend.is_failing:
        return f"last failed {when(trend.streaks[-1][-1])}"
    before = f"last passed {when(trend.last_passed)}" if trend.last_passed else "no pass on record"
    not_run = "" if finding.in_this_run else "not run this time; "
    return f"{not_run}first failed {when(trend.first_failed)}, {before}"


def runs_heading(width: int) -> Spans:
    """The column titles above `run_row`."""
    titles = "".join(fit(title, room) for title, room in _columns(width).items())
    return spans((f"  {titles}First cause", "muted"))


def _columns(width: int) -> dict[str, int]:
    if width >= _WIDE:
        return _WIDE_COLUMNS
    return _MEDIUM_COLUMNS if width >= _MEDIUM else _NARROW_COLUMNS


def run_row(run: PastRun, triage: Triage | None, width: int, now: float, marked: bool) -> Spans:
    """A run's counts, commit, age and first cause. A narrow row with no cause says what ran."""
    if run.damage:
        return spans((f"  {run.folder.name} cannot be read", "muted"))
    result, columns = run.result, _columns(width)
    scenarios = result.scenarios.values()
    checks, failed = (
        [c for s in scenarios for c in s.checks],
        sum(len(s.failures) for s in scenarios),
    )
    new = sum(finding.status is Status.NEW for finding in triage.groups) if triage else 0
    badge, role = labels.IN_PROGRESS if run.in_progress else labels.badge(result.verdict)
    when = labels.age(result.started, now)
    if "Result" in columns:
        when = f"{when:<12}{labels.format_time(result.started)[5:]}"
    cells: dict[str, Span] = {
        "Result": (badge[2:], role),
        "When": (when, "found" if marked else ""),
        "Passed": (f"{sum(check.outcome.passed for check in checks)}/{len(checks)}", ""),
        "Failed": (str(failed), Verdict.FAIL if failed else "muted"),
        "New": (str(new), "alert" if new else "muted"),
        "Commit": (next(iter(labels.commits(result)), "none"), "muted"),
        "Tier": (result.tiers[0] if len(result.tiers) == 1 else "mixed", "muted"),
        "Scenarios": (run_subject(result, _MEDIUM_COLUMNS["Scenarios"] - 1), ""),
    }
    row = [(fit(cells[name][0], room - 1) + " ", cells[name][1]) for name, room in columns.items()]
    fault = f"fault{' ' + ', '.join(result.faults) if 'Result' in columns else ''}: "
    fault = fault if result.faults else ""
    room = width - 2 - sum(columns.values()) - len(fault)
    nothing = "none" if "Scenarios" in columns else f"none; {run_subject(result, room - 6)}"
    cause = _first_cause(result, triage)
    last = clip(cause or nothing, room), "" if cause else "muted"
    return spans((badge[:2], role), *row, (fault, Verdict.BLOCKED), last)


def _first_cause(run: RunResult, triage: Triage | None) -> str:
    groups = [finding.group for finding in triage.groups if finding.in_this_run] if triage else []
    steps = (step for s in run.scenarios.values() for step in (*s.failures, *s.blockers))
    return groups[0].summary if groups else next((s.outcome.message for s in steps), run.problem)


def run_subject(run: RunResult, room: int = 200) -> str:
    """What a run ran: its one scenario, by a name that fits if it has one, or their number."""
    if len(run.scenarios) != 1:
        return labels.plural(len(run.scenarios), "scenario")
    [names] = (scenario.names for scenario in run.scenarios.values())
    return next((name for name in names if len(name) <= room), min(names, key=len))


def triage_title(triage: Triage) -> str:
    """Such as "Triage: 1 new, 2 known"."""
    counts = Counter(row.status for row in triage_rows(triage))
    counted = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
    return f"Triage: {counted or 'no failures'}"


def triage_intro(run: RunResult, triage: Triage) -> Line:
    """Which run is triaged, and against what."""
    fault = f", with the fault {', '.join(run.faults)}" if run.faults else ""
    earlier = labels.plural(triage.earlier_runs, "earlier run")
    return line(
        (f"{run_subject(run, 40)} at tier {run.tier_label}{fault}, against {earlier}", "muted")
    )


def status_badge(status: Status) -> Span:
    """A status in its colour."""
    return f" {status.upper()} " if status is Status.NEW else status.upper(), _STATUS_ROLES[status]


def strip_of(row: TriageRow) -> Spans:
    """A group's recent results, oldest first."""
    return [(sign, _VERDICT_OF[sign]) for sign in row.signs]


def group_card(group: Group, width: int) -> list[Spans]:
    """A group in `CARD_HEIGHT` lines: its cause on one or two, where it is, and since when."""
    row, room, margin = group.row, width - _BADGE, " " * _BADGE
    badge = status_badge(row.status)
    since = " · ".join(filter(None, (row.issue, row.advice, row.history, row.owner)))
    first, *rest = textwrap.wrap(row.summary[: 4 * room], max(1, room)) or [""]
    lines = [
        spans(badge, margin[len(badge[0]) :], (first, "strong")),
        *([spans(margin, (clip(" ".join(rest), room), "strong"))] if rest else []),
        spans(margin, clip(row.where, room)),
        spans(
            margin,
            *strip_of(row),
            " " * bool(row.signs),
            (clip(since, room - len(row.signs) - 1), "muted"),
        ),
    ]
    return [*lines, []][:CARD_HEIGHT]


def group_details(group: Group) -> Iterator[Line]:
    """All that the triage says about a group, with nothing cut."""
    row, finding = group
    yield line(status_badge(row.status), " ", (_STATUS_MEANINGS[row.status], "muted"))
    yield from (*paragraph(row.summary, "strong"), BLANK)
    if finding:
        yield from labelled("expected", finding.group.first.outcome.expected[:600], Verdict.PASS)
        yield from labelled("observed", finding.group.first.outcome.observed[:600], Verdict.FAIL)
        yield line(("history".ljust(10), "muted"), *strip_of(row), " ", row.history, hang=10)
    for label, text in (("owner", row.owner), ("issue", row.issue), ("advice", row.advice)):
        yield from labelled(label, text)
    yield from (BLANK, heading(finding.group.extent if finding else row.where))
    for failure in finding.group.failures[:_MOST_CHECKS] if finding else ():
        yield line(failure.id, (f" in {failure.scenario}", "muted"), hang=2)


def notes_view(triage: Triage | None) -> Iterator[Line]:
    """What else keeps a run from being a pass."""
    for note in triage_notes(triage) if triage else ():
        yield from labelled("note", note)
