"""Checks that do not give the same answer each time, or that pass only after a retry."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..enums import Json, Verdict
from ..journal.results import RunResult, ScenarioResult
from .comparison import steps_by_id


@dataclass
class FlakyCheck:
    scenario: str
    id: str
    tier: str
    build: Json
    results: list[tuple[str, Verdict]] = field(default_factory=list[tuple[str, Verdict]])
    """Each run with its verdict, oldest first."""
    message: str = ""
    """Of the last failure."""


@dataclass
class PassedOnRetry:
    scenario: str
    id: str
    tier: str
    passes: int = 0
    late_in: list[str] = field(default_factory=list[str])
    """The runs in which it took more than one attempt."""


def flaky_checks(runs: Sequence[RunResult]) -> list[FlakyCheck]:
    """Those that both passed and failed with nothing known to differ. `runs` are oldest first."""
    series: dict[tuple[str, ...], list[FlakyCheck]] = defaultdict(list)
    for run, scenario in _unbroken(runs):
        for name, step in steps_by_id(scenario).items():
            if step.inherited or step.verdict not in (Verdict.PASS, Verdict.FAIL):
                continue
            same = series[scenario.id, name, scenario.tier_label, run.target, *_variations(run)]
            flaky = next((each for each in same if _agree(each.build, scenario.build)), None)
            if flaky is None:
                same.append(flaky := FlakyCheck(scenario.id, name, scenario.tier_label, {}))
            flaky.build |= scenario.build
            flaky.results.append((run.id, step.verdict))
            flaky.message = step.outcome.message or flaky.message
    found = [f for same in series.values() for f in same if len({v for _, v in f.results}) > 1]
    return sorted(found, key=lambda f: -sum(verdict is Verdict.FAIL for _, verdict in f.results))


def passes_on_retry(runs: Sequence[RunResult]) -> list[PassedOnRetry]:
    found: dict[tuple[str, str, str], PassedOnRetry] = {}
    for run, scenario in _unbroken(runs):
        for step in scenario.counted_steps:
            if step.outcome.passed and not step.inherited:
                key = scenario.id, step.id, scenario.tier_label
                late = found.setdefault(key, PassedOnRetry(*key))
                late.passes += 1
                late.late_in += [run.id] if step.passed_on_retry else []
    return sorted((each for each in found.values() if each.late_in), key=lambda x: -len(x.late_in))


def _unbroken(runs: Sequence[RunResult]) -> Iterator[tuple[RunResult, ScenarioResult]]:
    """A fault is meant to change a verdict, and a tester's answer is no check's."""
    for run in runs:
        if not (run.faults or run.walked):
            yield from ((run, scenario) for scenario in run.scenarios.values())


def _variations(run: RunResult) -> list[str]:
    """The manifest and the settings that it was given in place of the usual ones."""
    pairs = zip(run.options, run.options[1:], strict=False)
    return [value for option, value in pairs if option in ("--manifest", "--set")]


def _agree(one: Json, other: Json) -> bool:
    """A run that stopped early has recorded only a part of its build."""
    return all(one[key] == other[key] for key in one.keys() & other.keys())
