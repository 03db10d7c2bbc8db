"""Groups results by set-up, so that a pass is never put together from different set-ups."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product

from ....clients.hosts import PLUGIN_HOSTS
from ....engine import RunResult, ScenarioResult, Tier, Verdict
from ..plugin.cases import CASES, MODES
from ..plugin.setup import IDENTIFYING_FACTS
from ..workbuddy.cases import SHARED

HOST_TITLES = {name: host.title for name, host in PLUGIN_HOSTS.items()} | {"workbuddy": "WorkBuddy"}

EXTENSION_MODES = ("mcp", "skill")

_NEEDED = {"host_version", "plugin", "model", "corpus"}


class Result:
    """One scenario's result in one run."""

    def __init__(self, run: RunResult, scenario: ScenarioResult) -> None:
        self.run, self.scenario, self.verdict = run, scenario, scenario.verdict
        axes, build = scenario.plan["axes"], scenario.build
        self.host, self.mode, self.case = (axes.get(key, "") for key in ("host", "mode", "case"))
        times = [run.started, *(step.finished for step in scenario.checks)]
        self.time = max(filter(None, times), default=0)
        """When the last check ended. In a checklist, that may be a correction."""
        self.order = self.time + run.clock_offset if run.is_checklist else run.order
        """Greater for a newer result, even if the clock went back."""
        self.identity = {k: str(build[k]).casefold() for k in IDENTIFYING_FACTS if k in build}
        self.stopped_early = self.verdict is not Verdict.PASS and not _NEEDED.issubset(build)
        """Whether it stopped before its set-up was known, as when the host is missing."""

    def fact(self, key: str) -> object:
        """Return a build fact, or None if the scenario did not get as far as recording it."""
        return self.scenario.build.get(key, self.scenario.facts.get(key))


@dataclass(eq=False)
class SetUp:
    """One host at one version and tier, with one plugin, model and corpus."""

    host: str
    first: Result | None = None
    results: list[Result] = field(default_factory=list[Result])
    number: int = 0
    """Tells apart the set-ups of one host version, if there are several."""

    @property
    def version(self) -> object:
        return self.first and self.first.fact("host_version")

    def matches(self, result: Result) -> bool:
        """Tell whether a result belongs to this set-up."""
        if self.first is None or result.host != self.host:
            return False
        own, other = self.first.identity, result.identity
        if result.stopped_early:
            return all(own.get(key, value) == value for key, value in other.items())
        return own == other and self.first.scenario.tier_label == result.scenario.tier_label

    def _results(self, mode: str, case: str) -> list[Result]:
        found = (result for result in self.results if (result.mode, result.case) == (mode, case))
        return sorted(found, key=lambda result: result.order)

    def attempts(self, mode: str, case: str) -> list[Result]:
        """List every attempt that passed or failed, oldest first."""
        ended = (Verdict.PASS, Verdict.FAIL)
        return [result for result in self._results(mode, case) if result.verdict in ended]

    def result(self, mode: str, case: str) -> Result | None:
        """Return the result that counts: the newest that tested this set-up, if there is one.

        With a real model, and among one run's repeats, a pass does not replace a failure.
        """
        results = self._results(mode, case)
        tested = [
            result
            for result in results
            if result.verdict is Verdict.FAIL
            or not (result.verdict is Verdict.NOT_EXECUTED or result.stopped_early)
        ]
        failures = [
            result
            for result in tested
            if result.verdict is Verdict.FAIL
            and (result.scenario.tier is Tier.LIVE or result.run is tested[-1].run)
        ]
        blocked = [result for result in results if result.verdict is Verdict.BLOCKED]
        return next(reversed(failures or tested or blocked or results), None)

    def verdict(self, mode: str, case: str) -> Verdict:
        """Return the verdict that counts."""
        result = self.result(mode, case)
        return result.verdict if result else Verdict.NOT_EXECUTED

    def other_failures(self, mode: str, case: str) -> list[Result]:
        """List the failed attempts other than the result that counts."""
        counted = self.result(mode, case)
        failures = [each for each in self.attempts(mode, case) if each.verdict is Verdict.FAIL]
        return [each for each in failures if each is not counted]

    @property
    def counted(self) -> list[Result]:
        """The result that counts for each case and mode."""
        return [found for case, mode in product(CASES, MODES) if (found := self.result(mode, case))]


def collect_results(runs: Sequence[RunResult]) -> list[Result]:
    """List this pack's results, oldest run first. A run that is named twice counts once."""
    return [
        Result(run, scenario)
        for run in sorted({run.id: run for run in runs}.values(), key=lambda run: run.order)
        for scenario in run.scenarios.values()
        if scenario.plan["pack"] == "hosts" or _is_on_added_host(scenario)
    ]


def _is_on_added_host(scenario: ScenarioResult) -> bool:
    return "cell" in scenario.plan and scenario.plan["axes"].get("mode") in EXTENSION_MODES


def group_results(results: Sequence[Result]) -> list[SetUp]:
    """Group the results that count. A host that has none gets an empty set-up."""
    kept = [result for result in results if result.case in CASES and not why_excluded(result)]
    set_ups: list[SetUp] = []
    for result in sorted(kept, key=lambda result: (result.stopped_early, -len(result.identity))):
        matching = [each for each in set_ups if each.matches(result)]
        for each in matching:
            each.results.append(result)
        if not matching:
            set_ups.append(SetUp(result.host, result, [result]))
    for each in set_ups:
        alike = [s for s in set_ups if (s.host, s.version) == (each.host, each.version)]
        each.number = alike.index(each) + 1 if alike[1:] else 0
    by_host = ([s for s in set_ups if s.host == host] or [SetUp(host)] for host in HOST_TITLES)
    return [each for group in by_host for each in group]


def why_excluded(result: Result) -> str:
    """Say why a result does not count, or return "" if it does."""
    if result.run.faults:
        return f"It was broken on purpose, with {', '.join(result.run.faults)}."
    if result.scenario.tier is Tier.REHEARSAL:
        return "It was a rehearsal."
    if notes := result.scenario.plan["notes"]:
        return " ".join(notes)
    if result.mode in EXTENSION_MODES or result.case == SHARED:
        return ""
    if not (result.host in HOST_TITLES and result.mode in MODES and result.case in CASES):
        return "It is not one of the specification's cases."
    return ""
