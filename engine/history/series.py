"""The results of one check or scenario over many runs, and whether they show a flake."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import groupby

from ..enums import Json, Verdict
from ..iterables import group_by
from .groups import Failure
from .index import RunIndex
from .summaries import RunSummary, ScenarioSummary

FLAKY_WINDOW = 20
"""Only this many of a check's last results can show that it is flaky."""
_LONGEST_FLAKE = 3
_LEAST_CHANCE = 0.05


@dataclass(frozen=True)
class Result:
    """The verdict of a check, or of a whole scenario, in one run."""

    run: RunSummary
    scenario: ScenarioSummary
    verdict: Verdict
    failure: Failure | None = None

    @property
    def commit(self) -> str:
        """The product's commit, or else that of the repository in which the run was started."""
        return self.scenario.commit or self.run.origin.get("commit", "")

    def has_build_of(self, other: "Result") -> bool:
        """Whether both are on record as testing the same thing."""
        ours, theirs = self._identity, other._identity
        # A run that stopped early has recorded only a part of its build.
        shared = ours.keys() & theirs.keys()
        return (
            bool(shared)
            and all(ours[key] == theirs[key] for key in shared)
            and not (self.run.origin.get("modified") or other.run.origin.get("modified"))
            and self.run.values_of("--set") == other.run.values_of("--set")
        )

    @property
    def _identity(self) -> Json:
        commit = self.run.origin.get("commit")
        return json.loads(self.scenario.build) | ({"the repository": commit} if commit else {})


@dataclass(frozen=True)
class Trend:
    """How one failure of a check has come and gone."""

    results: Sequence[Result]
    """Oldest first: the check's passes, and at least one failure of this kind."""

    @cached_property
    def streaks(self) -> list[list[Result]]:
        """Each series of failures that no pass interrupts."""
        return _streaks(self.results)

    @property
    def is_failing(self) -> bool:
        return self.results[-1].verdict is Verdict.FAIL

    @property
    def first_failed(self) -> Result:
        """The start of the last streak."""
        return self.streaks[-1][0]

    @property
    def last_passed(self) -> Result | None:
        """The pass before the last streak."""
        place = self._place_of(self.first_failed)
        return self.results[place - 1] if place else None

    @property
    def passes_since(self) -> Sequence[Result]:
        """The passes after the last streak."""
        return self.results[self._place_of(self.streaks[-1][-1]) + 1 :]

    @cached_property
    def is_flaky(self) -> bool:
        """Whether it comes and goes by itself, which neither a regression nor a fix does."""
        recent = self.results[-FLAKY_WINDOW:]
        streaks = list(map(len, _streaks(recent)))
        if not streaks or streaks[-1] > _LONGEST_FLAKE or _follows_settings(recent):
            return False
        if not self.is_failing:
            if streaks[-1] == 1 and self.passes_since[0].has_build_of(self.first_failed):
                return True
            return len(streaks) > 1 and _are_brief(streaks)
        *ended, current = streaks
        if not _are_brief(ended):
            return False
        # A flaky check can regress too. Its streak is then longer than chance would make it.
        return (sum(ended) / (len(recent) - current)) ** current >= _LEAST_CHANCE

    def _place_of(self, result: Result) -> int:
        return next(place for place, each in enumerate(self.results) if each is result)


def trend_of(results: Sequence[Result], is_same: Callable[[Failure], bool]) -> Trend:
    """The trend of one kind of failure. A run that failed otherwise says nothing about it."""
    return Trend(
        [r for r in results if r.verdict is Verdict.PASS or (r.failure and is_same(r.failure))]
    )


def comparable_runs(index: RunIndex, run: RunSummary) -> list[RunSummary]:
    """The earlier runs with which a run can be compared, oldest first, and then the run itself."""
    ids = [each.id for each in index.runs]
    if run.id in ids:
        earlier = index.runs[: ids.index(run.id)]
    else:
        earlier = [each for each in index.runs if each.started <= run.started]
    return [*(each for each in earlier if each.is_comparable_to(run)), run]


def scenario_results(runs: Sequence[RunSummary], scenario_id: str) -> list[Result]:
    """A scenario's results at the tier of its last one, oldest first."""
    found = [(run, run.scenarios[scenario_id]) for run in runs if scenario_id in run.scenarios]
    # A merged run repeats the results of its shards.
    once = {
        scenario.started or run.id: Result(run, scenario, scenario.verdict)
        for run, scenario in found
        if scenario.tier == found[-1][1].tier or _never_reached_its_tier(scenario, found[-1][1])
    }
    return list(once.values())


def check_results(of_scenario: Sequence[Result], step_id: str) -> list[Result]:
    """One step's results, from those of its scenario."""
    results: list[Result] = []
    for each in of_scenario:
        if verdict := each.scenario.verdict_of(step_id):
            failure = next((f for f in each.scenario.failures if f.id == step_id), None)
            results.append(Result(each.run, each.scenario, verdict, failure))
    return results


@dataclass(frozen=True)
class CheckHistory:
    """The results of one check in one scenario, on one target and at one tier."""

    scenario: str
    id: str
    results: Sequence[Result]
    """Oldest first."""

    @cached_property
    def trends(self) -> list[Trend]:
        """One for each way in which it has failed, the most recent first."""
        failures = [result.failure for result in reversed(self.results) if result.failure]
        return [
            trend_of(self.results, lambda f, symptom=symptom: f.signature.symptom == symptom)
            for symptom in dict.fromkeys(failure.signature.symptom for failure in failures)
        ]

    @property
    def flaky_trend(self) -> Trend | None:
        """The failure that comes and goes, if one does."""
        return next((trend for trend in self.trends if trend.is_flaky), None)


def check_histories(
    index: RunIndex, patterns: Sequence[str] = ("*",), *, failed_only: bool = False
) -> list[CheckHistory]:
    """The history of each check that matches a glob. Runs with a fault are left out."""
    found: list[CheckHistory] = []
    for results in _series(index):
        if failed_only:
            ids = {failure.id: 0 for result in results for failure in result.scenario.failures}
        else:
            ids = {name: 0 for result in results for name in result.scenario.places}
        found += [
            CheckHistory(results[0].scenario.id, name, check_results(results, name))
            for name in ids
            if any(fnmatchcase(name.casefold(), pattern.casefold()) for pattern in patterns)
        ]
    return found


def recent_results(index: RunIndex, limit: int = 10) -> dict[str, list[Result]]:
    """Each scenario's last results, oldest first, on the target and tier of its newest run."""
    newest = {name: run for run in index.runs for name in run.scenarios}
    runs = {run.id: run for run in newest.values()}
    comparable = {name: comparable_runs(index, run) for name, run in runs.items()}
    return {
        name: scenario_results(comparable[run.id], name)[-limit:] for name, run in newest.items()
    }


def _series(index: RunIndex) -> Iterator[list[Result]]:
    unbroken = [run for run in index.runs if not run.faults]
    for runs in group_by(unbroken, lambda run: run.conditions).values():
        tiers: dict[tuple[str, str], list[RunSummary]] = {}
        for run in runs:
            for scenario in run.scenarios.values():
                tiers.setdefault((scenario.id, scenario.tier), []).append(run)
        yield from (scenario_results(same, name) for (name, _), same in tiers.items())


def _never_reached_its_tier(one: ScenarioSummary, other: ScenarioSummary) -> bool:
    """A step adds the qualifier, so a scenario that fails before that step has none."""
    short, long = sorted((one, other), key=lambda scenario: len(scenario.tier))
    return bool(short.failures) and long.tier.startswith(f"{short.tier}, ")


def _streaks(results: Sequence[Result]) -> list[list[Result]]:
    by_verdict = groupby(results, lambda result: result.verdict)
    return [list(streak) for verdict, streak in by_verdict if verdict is Verdict.FAIL]


def _are_brief(streaks: Sequence[int]) -> bool:
    """One longer streak is more likely a bug that was fixed."""
    return 1 in streaks or sum(length <= _LONGEST_FLAKE for length in streaks) > 1


def _follows_settings(results: Sequence[Result]) -> bool:
    """Whether it always fails with some `--set` values, and always passes with others."""
    groups = group_by(results, lambda result: tuple(result.run.values_of("--set"))).values()
    repeated = sum(len(group) > 1 for group in groups)
    return repeated > 1 and all(len({result.verdict for result in group}) == 1 for group in groups)
