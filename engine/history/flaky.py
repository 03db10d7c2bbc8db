"""Finds checks whose verdict varies between runs, and steps that passed on retry."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ..enums import JUDGED, Json, Verdict
from ..journal.results import RunResult, ScenarioResult
from .comparison import steps_by_id


@dataclass
class FlakyCheck:
    """The results of one check on one target and build."""

    scenario: str
    id: str
    tier: str
    build: Json
    results: list[tuple[str, Verdict]] = field(default_factory=list[tuple[str, Verdict]])
    """Each run with its verdict, oldest first."""
    message: str = ""
    """The message of the last failure."""


@dataclass
class PassedOnRetry:
    """How often one step passed, and in which runs (`late_in`) it needed a retry."""

    scenario: str
    id: str
    tier: str
    passes: int = 0
    late_in: list[str] = field(default_factory=list[str])


def flaky_checks(runs: Sequence[RunResult]) -> list[FlakyCheck]:
    """The checks that both passed and failed in the same conditions. `runs` are oldest first."""
    series: dict[tuple[str, ...], list[FlakyCheck]] = defaultdict(list)
    for run, scenario in _scenarios_of(runs):
        for name, step in steps_by_id(scenario).items():
            if step.inherited or step.verdict not in JUDGED:
                continue
            same = series[scenario.id, name, scenario.tier_label, run.target, *_overrides(run)]
            flaky = next((each for each in same if _same_build(each.build, scenario.build)), None)
            if flaky is None:
                same.append(flaky := FlakyCheck(scenario.id, name, scenario.tier_label, {}))
            flaky.build |= scenario.build
            flaky.results.append((run.id, step.verdict))
            flaky.message = step.outcome.message or flaky.message
    found = [f for same in series.values() for f in same if len({v for _, v in f.results}) > 1]
    return sorted(found, key=lambda f: -sum(verdict is Verdict.FAIL for _, verdict in f.results))


def passes_on_retry(runs: Sequence[RunResult]) -> list[PassedOnRetry]:
    """The steps that needed a retry to pass, most often first."""
    found: dict[tuple[str, str, str], PassedOnRetry] = {}
    for run, scenario in _scenarios_of(runs):
        for step in scenario.counted_steps:
            if step.outcome.passed and not step.inherited:
                key = scenario.id, step.id, scenario.tier_label
                counts = found.setdefault(key, PassedOnRetry(*key))
                counts.passes += 1
                counts.late_in += [run.id] if step.passed_on_retry else []
    return sorted((each for each in found.values() if each.late_in), key=lambda x: -len(x.late_in))


def _scenarios_of(runs: Sequence[RunResult]) -> Iterator[tuple[RunResult, ScenarioResult]]:
    """Skips checklists, and runs with a fault, which is meant to change a verdict."""
    for run in runs:
        if not (run.faults or run.is_checklist):
            yield from ((run, scenario) for scenario in run.scenarios.values())


def _overrides(run: RunResult) -> list[str]:
    """The values of the run's `--manifest` and `--set` options."""
    return [value for option, value in pairwise(run.options) if option in ("--manifest", "--set")]


def _same_build(one: Json, other: Json) -> bool:
    """A run that stopped early has recorded only a part of its build."""
    return all(one[key] == other[key] for key in one.keys() & other.keys())
