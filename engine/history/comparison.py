"""What changed from one run to another."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from enum import StrEnum

from ..enums import JUDGED, Json, Kind, RunStatus, Verdict
from ..iterables import group_by
from ..journal.exit_code import Exit
from ..journal.results import QUALIFIER, RunResult, ScenarioResult, StepResult

SCHEMA_VERSION = 1
_ABSENT = "absent"
_SLOWER_FACTOR, _SLOWER_SECONDS = 1.5, 1.0


class Trend(StrEnum):
    """The kinds of change that `compare` reports, which are also the keys of its JSON.

    The key `cautions` lists anything else that may explain a change, such as a fault or another
    target.
    """

    NEWLY_FAILING = "newly_failing"
    """A step fails that did not fail before."""
    STILL_FAILING = "still_failing"
    """A step failed both times."""
    NO_LONGER_RUN = "no_longer_run"
    """A step that ran before is now blocked, not executed, inherited or absent."""
    FIXED = "fixed"
    """A step that failed now passes."""
    NOT_COMPARABLE = "not_comparable"
    """A step that failed now passes, but at a weaker tier or with the probe plugin."""
    NEWLY_RUN = "newly_run"
    """A step that did not run before now passes."""
    SLOWER = "slower"
    """A step passed both times, but took over 1.5 times as long and over 1 s more."""
    VERSIONS_CHANGED = "versions_changed"
    """A version or another build fact is different."""


@dataclass(frozen=True)
class RunChange:
    """One difference between two runs."""

    scenario: str
    id: str
    """A step, or the key of a version. Empty for the scenario as a whole."""
    before: str
    after: str
    message: str = ""


class Comparison:
    """The changes between two runs, by kind."""

    def __init__(self, before: RunResult, after: RunResult) -> None:
        self.before, self.after = before, after
        self.changes: dict[Trend, list[RunChange]] = {trend: [] for trend in Trend}
        for name in {**before.scenarios, **after.scenarios}:
            for trend, change in _changes(before.scenarios.get(name), after.scenarios.get(name)):
                self.changes[trend].append(change)

    @property
    def exit_code(self) -> Exit:
        """1 for a new failure, 3 if a result was lost, and otherwise 0."""
        if self.changes[Trend.NEWLY_FAILING]:
            return Exit.FAILED
        lost = self.changes[Trend.NO_LONGER_RUN] or self.changes[Trend.NOT_COMPARABLE]
        return Exit.INCOMPLETE if lost else Exit.PASSED

    @property
    def cautions(self) -> Iterator[str]:
        """Anything besides the product that may explain a change."""
        before, after = self.before, self.after
        if before.order > after.order:
            yield "The runs are in reverse order: the first one started later."
        for run in (before, after):
            if run.faults:
                yield f"{run.id} was broken on purpose with {', '.join(run.faults)}."
            if run.status is not RunStatus.FINISHED:
                yield f"{run.id} is {run.status}."
        if before.tier_label != after.tier_label:
            yield f"The tiers differ: {before.tier_label} before, {after.tier_label} after."
        if before.target != after.target:
            yield f"The targets differ: {before.target} before, {after.target} after."

    def document(self) -> Json:
        """What `compare --json` prints."""
        runs = {"before": self.before, "after": self.after}
        return {
            "schema_version": SCHEMA_VERSION,
            **{
                key: {"run_id": run.id, "verdict": run.verdict, "tier": run.tier_label}
                for key, run in runs.items()
            },
            "cautions": list(self.cautions),
            **{trend.value: list(map(asdict, found)) for trend, found in self.changes.items()},
        }


def steps_by_id(scenario: ScenarioResult) -> dict[str, StepResult]:
    """A scenario's steps. For a check that several suites share, the worst result is taken."""
    groups, order = group_by(scenario.counted_steps, lambda step: step.id), list(Verdict)
    return {id: min(steps, key=lambda s: order.index(s.verdict)) for id, steps in groups.items()}


def _changes(
    old: ScenarioResult | None, new: ScenarioResult | None
) -> Iterator[tuple[Trend, RunChange]]:
    if old and new:
        yield from _step_changes(old, new)
        yield from _version_changes(old, new)
        if old.verdict is new.verdict is Verdict.PASS and old.tier_label == new.tier_label:
            yield from _slower(old.id, "", old.seconds, new.seconds)
    elif old and any(step.verdict in JUDGED for step in (*old.checks, *old.failures)):
        yield Trend.NO_LONGER_RUN, RunChange(old.id, "", _label(old.verdict, old), _ABSENT)
    elif new and new.failures:
        for step in new.failures:
            change = RunChange(
                new.id, step.id, _ABSENT, _label(step.verdict, new), step.outcome.message
            )
            yield Trend.NEWLY_FAILING, change
    elif new and any(step.verdict in JUDGED for step in new.checks):
        yield Trend.NEWLY_RUN, RunChange(new.id, "", _ABSENT, _label(new.verdict, new))


def _step_changes(old: ScenarioResult, new: ScenarioResult) -> Iterator[tuple[Trend, RunChange]]:
    olds, news = steps_by_id(old), steps_by_id(new)
    weaker = new.tier.weaker_than(old.tier) or new.qualifier not in ("", old.qualifier)
    for name, step in {**olds, **news}.items():
        was, now = olds.get(name), news.get(name)
        before = was.verdict if was else _ABSENT
        after = now.verdict if now and not (now.inherited and now.outcome.passed) else _ABSENT
        if before == after == Verdict.PASS and was and now and old.tier_label == new.tier_label:
            yield from _slower(new.id, name, was.seconds, now.seconds)
        trend = _trend(before, after, weaker)
        if trend and (step.kind is Kind.CHECK or Verdict.FAIL in (before, after)):
            message = now.outcome.message if now else ""
            yield trend, RunChange(new.id, name, _label(before, old), _label(after, new), message)


def _trend(before: str, after: str, weaker: bool) -> Trend | None:
    if after == Verdict.FAIL:
        return Trend.STILL_FAILING if before == Verdict.FAIL else Trend.NEWLY_FAILING
    if after != Verdict.PASS:
        return Trend.NO_LONGER_RUN if before in JUDGED else None
    if before == Verdict.FAIL:
        return Trend.NOT_COMPARABLE if weaker else Trend.FIXED
    return None if before == Verdict.PASS else Trend.NEWLY_RUN


def _label(verdict: str, scenario: ScenarioResult) -> str:
    return verdict if verdict == _ABSENT else f"{verdict} ({scenario.tier_label})"


def _slower(scenario: str, name: str, was: float, now: float) -> Iterator[tuple[Trend, RunChange]]:
    if now > was * _SLOWER_FACTOR and now > was + _SLOWER_SECONDS:
        yield Trend.SLOWER, RunChange(scenario, name, f"{was:.1f} s", f"{now:.1f} s")


def _version_changes(old: ScenarioResult, new: ScenarioResult) -> Iterator[tuple[Trend, RunChange]]:
    """Only versions that both runs recorded count, since a run may have stopped early."""
    for key in sorted(old.build.keys() & new.build.keys() - {QUALIFIER}):
        if old.build[key] != new.build[key]:
            change = RunChange(new.id, key, str(old.build[key]), str(new.build[key]))
            yield Trend.VERSIONS_CHANGED, change
