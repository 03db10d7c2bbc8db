"""Triage: which of a run's failures are new, ongoing, known or flaky, and what was fixed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from ..enums import JUDGED, Cause, Tier, Verdict
from ..journal.known_failures import KnownFailure, unexpired
from .groups import Failure, FailureGroup, group_failures
from .index import RunIndex
from .series import Result, Trend, check_results, comparable_runs, scenario_results, trend_of
from .summaries import RunSummary, ScenarioSummary

RECENT = 14
"""How many runs are searched for fixes, and for flaky checks that passed this time."""


class Status(StrEnum):
    """The status of a group of failures, from the most urgent to the least.

    A failure is flaky if it went away with no change of commit or build, or within a `--repeat`. It
    is also flaky if it has come back after a short break within the last 20 results. More than
    three failures in a row, or more than its earlier rate makes likely, count as a regression.
    Fixed and recovered failures are listed for 14 runs.
    """

    NEW = "new"
    """The check did not fail in this way in its previous result."""
    ONGOING = "ongoing"
    """The check failed in the same way in its previous result."""
    FLAKY = "flaky"
    """The failure comes and goes. It is listed even if the check passed this time."""
    KNOWN = "known"
    """An entry of `known_failures` describes the failure."""
    FIXED = "fixed"
    """The check passes again, and does not count as `recovered`."""
    RECOVERED = "recovered"
    """The check failed just once, and either that was an outage or it has passed twice since."""


@dataclass(frozen=True)
class Finding:
    """A group of failures, with its history."""

    status: Status
    group: FailureGroup
    trend: Trend
    """That of the check which has had the failure for longest."""
    recent: Sequence[Result]
    """That check's last results, oldest first. A failure with another cause is left out."""
    in_this_run: bool
    """False if its checks passed in the run, or did not run."""
    expired: KnownFailure | None = None
    """An entry that would excuse it, but for its date."""


@dataclass(frozen=True)
class UnneededEntry:
    """A known failure whose checks all pass."""

    entry: KnownFailure
    checks: Sequence[tuple[str, str]]
    """Each as its scenario and its ID."""


@dataclass(frozen=True)
class Triage:
    """What a run says, in the light of the runs before it."""

    run: RunSummary
    earlier_runs: int
    groups: Sequence[Finding]
    fixed: Sequence[Finding]
    recovered: Sequence[Finding]
    unneeded: Sequence[UnneededEntry]
    """Those that no item of `fixed` names already."""
    notes: list[str]


@dataclass(frozen=True)
class _Item:
    """One failure of one check."""

    failure: Failure
    status: Status
    trend: Trend
    recent: Sequence[Result]
    in_this_run: bool
    expired: KnownFailure | None


def triage_run(index: RunIndex, run: RunSummary, known: Sequence[KnownFailure]) -> Triage:
    """Triage a run against the earlier runs of the index, with these known failures."""
    runs = comparable_runs(index, run)
    items = [
        item
        for name in run.scenarios
        for item in _ScenarioTriage(scenario_results(runs, name), known).items()
    ]
    by_section: dict[object, list[_Item]] = {}
    for item in items:
        by_section.setdefault(_section(item), []).append(item)
    findings = [finding for section in by_section.values() for finding in _findings(section)]
    findings.sort(key=lambda each: (list(Status).index(each.status), not each.in_this_run))
    fixed = [each for each in findings if each.status is Status.FIXED]
    recovered = [each for each in findings if each.status is Status.RECOVERED]
    groups = [each for each in findings if each.status not in (Status.FIXED, Status.RECOVERED)]
    named = {f.known for each in (*groups, *fixed) for f in each.group.failures}
    unneeded = [
        UnneededEntry(entry, checks)
        for entry in known
        if entry not in named and (checks := passing_checks(run, entry))
    ]
    notes = [f"Left out of the history: {why}" for why in index.unreadable]
    return Triage(run, len(runs) - 1, groups, fixed, recovered, unneeded, notes)


def passing_checks(run: RunSummary, entry: KnownFailure) -> list[tuple[str, str]]:
    """The checks of the run that an entry names and that pass, or none if one of them fails."""
    named = [
        (scenario, name)
        for scenario in run.scenarios.values()
        if _can_show_a_fix(scenario, entry)
        for name in entry.steps_among([scenario.id, *scenario.aliases], scenario.places)
    ]
    if any(scenario.verdict_of(name) is Verdict.FAIL for scenario, name in named):
        return []
    return [(each.id, name) for each, name in named if each.verdict_of(name) is Verdict.PASS]


def _can_show_a_fix(scenario: ScenarioSummary, entry: KnownFailure) -> bool:
    """A pack lists the bugs of its real product, which its stand-in does not have."""
    return not (entry.pack and scenario.tier.startswith(Tier.REHEARSAL))


class _ScenarioTriage:
    def __init__(self, results: Sequence[Result], known: Sequence[KnownFailure]) -> None:
        self._results = results
        self._run, self._now = results[-1].run, results[-1].scenario
        self._known = known
        self._unexpired = unexpired(known, self._run.started)

    def items(self) -> Iterator[_Item]:
        failing = {failure.id for failure in self._now.failures}
        for failure in self._now.failures:
            yield self._item(failure, in_this_run=True)
        earlier = {
            (failure.id, failure.signature.symptom): failure
            for result in self._results[-RECENT:]
            for failure in result.scenario.failures
            if failure.id not in failing and failure.id in self._now.places
        }
        for failure in earlier.values():
            item = self._item(replace(failure, not_run=0), in_this_run=False)
            # An action that ran long ago, or a check that has since failed otherwise, is no news.
            judged = [r for r in check_results(self._results, failure.id) if r.verdict in JUDGED]
            if not item.trend.is_failing or judged[-1].run is item.trend.results[-1].run:
                yield item

    def _item(self, failure: Failure, *, in_this_run: bool) -> _Item:
        aliases, symptom = self._now.aliases, failure.signature.symptom
        entry = failure.entry_among(self._known, aliases)

        def is_same(other: Failure) -> bool:
            same_entry = other.entry_among(self._known, aliases) == entry
            return same_entry and (
                other.signature.symptom == symptom or bool(entry and entry.matches)
            )

        results = check_results(self._results, failure.id)
        if in_this_run:  # two suites may share a check, and each can fail in its own way
            results[-1] = replace(results[-1], failure=failure)
        trend = trend_of(results, is_same)
        excusing = failure.entry_among(self._unexpired, aliases)
        status = _status(trend, bool(excusing), in_this_run)
        if in_this_run and not excusing and self._passed_in_a_repeat(failure.id):
            status = Status.FLAKY
        recent = [r for r in results if not r.failure or is_same(r.failure)][-RECENT:]
        shown = entry if status is Status.FIXED else excusing
        expired = None if excusing or status is Status.FIXED else entry
        return _Item(replace(failure, known=shown), status, trend, recent, in_this_run, expired)

    def _passed_in_a_repeat(self, step_id: str) -> bool:
        """`--repeat` runs a scenario again as `ID.repeat-N`."""
        first = self._now.id.partition(".repeat-")[0]
        return any(
            name.partition(".repeat-")[0] == first and each.verdict_of(step_id) is Verdict.PASS
            for name, each in self._run.scenarios.items()
            if each is not self._now
        )


def _status(trend: Trend, is_known: bool, in_this_run: bool) -> Status:
    if is_known and (trend.is_failing or trend.is_flaky):
        return Status.KNOWN
    if trend.is_flaky:
        return Status.FLAKY
    failures = len(trend.streaks[-1])
    if trend.is_failing:
        return Status.NEW if failures == 1 and in_this_run else Status.ONGOING
    failure = trend.first_failed.failure
    assert failure is not None
    outside = (Cause.EXTERNAL, Cause.TRANSPORT)
    is_outage = failure.signature.is_outage or failure.outcome.cause in outside
    is_one_off = failures == 1 and (is_outage or len(trend.passes_since) > 1)
    return Status.RECOVERED if is_one_off and not is_known else Status.FIXED


def _section(item: _Item) -> object:
    """Only the items of one section can share a group."""
    if item.in_this_run:
        return None
    ended = item.status in (Status.FIXED, Status.RECOVERED)
    return item.status, item.trend.streaks[-1][-1].run.id if ended else ""


def _findings(items: Sequence[_Item]) -> Iterator[Finding]:
    by_failure = {id(item.failure): item for item in items}
    for group in group_failures(item.failure for item in items):
        members = [by_failure[id(failure)] for failure in group.failures]
        # A cause that was there before is ongoing, even if it has now reached more checks.
        ongoing = [item for item in members if item.status is Status.ONGOING]
        new = [item for item in members if item.status is Status.NEW]
        lead = min(ongoing or new or members, key=lambda item: item.trend.first_failed.run.started)
        expired = next((item.expired for item in members if item.expired), None)
        yield Finding(lead.status, group, lead.trend, lead.recent, lead.in_this_run, expired)
