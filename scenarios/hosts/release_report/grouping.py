"""Decides which results belong together. No pass is ever put together from different set-ups."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ....clients.hosts import HOSTS as DRIVEN
from ....engine import RunResult, ScenarioResult, Tier, Verdict
from ..identity import IDENTIFYING

HOSTS = {**{name: host.title for name, host in DRIVEN.items()}, "workbuddy": "WorkBuddy"}
MODES = ("auto", "on-demand")
CASES = ("p1", "p2", "p3", "p4", "p5", "p6")

_NEEDED = ("host_version", "plugin", "model", "corpus")


@dataclass(frozen=True, eq=False)
class Result:
    run: RunResult
    scenario: ScenarioResult

    @property
    def verdict(self) -> Verdict:
        return self.scenario.verdict

    @property
    def host(self) -> str:
        return self.scenario.plan["axes"].get("host", "")

    @property
    def place(self) -> tuple[str, str]:
        axes = self.scenario.plan["axes"]
        return axes.get("mode", ""), axes.get("case", "")

    @property
    def time(self) -> float:
        """Of the last thing that was seen, which in a checklist may be a correction."""
        seen = [step.finished for step in self.scenario.checks]
        return max(filter(None, [self.run.started, *seen]), default=0)

    @property
    def order(self) -> float:
        """Greater for a newer result, whatever the clock did."""
        return self.time + self.run.clock_offset if self.run.walked else self.run.order

    def fact(self, key: str) -> object:
        """None if the scenario did not get as far as recording it."""
        return self.scenario.build.get(key, self.scenario.facts.get(key))

    @property
    def identity(self) -> dict[str, str]:
        build = self.scenario.build
        return {key: str(build[key]).casefold() for key in IDENTIFYING if key in build}

    @property
    def stopped_early(self) -> bool:
        """Before it was known what it would have tested, as when the host is missing."""
        return self.verdict is not Verdict.PASS and not all(k in self.identity for k in _NEEDED)


@dataclass(eq=False)
class SetUp:
    """One host at one version and tier, with one plugin, model and corpus."""

    host: str
    first: Result | None = None
    results: list[Result] = field(default_factory=list[Result])
    number: int = 0
    """Which it is, if the same version of its host has several set-ups."""

    @property
    def version(self) -> object:
        return self.first and self.first.fact("host_version")

    def takes(self, result: Result) -> bool:
        if self.first is None or result.host != self.host:
            return False
        own, other = self.first.identity, result.identity
        if result.stopped_early:
            return all(own.get(key, value) == value for key, value in other.items())
        return own == other and self.first.scenario.tier_label == result.scenario.tier_label

    def attempts(self, mode: str, case: str) -> list[Result]:
        """Oldest first."""
        found = (result for result in self.results if result.place == (mode, case))
        return sorted(found, key=lambda result: result.order)

    def tier_label(self, mode: str, case: str) -> Result | None:
        """The newest that says something about this set-up, or else the newest of all."""
        attempts = self.attempts(mode, case)
        telling = [
            result
            for result in attempts
            if result.verdict is Verdict.FAIL
            or not (result.verdict is Verdict.NOT_EXECUTED or result.stopped_early)
        ]
        blocked = [result for result in attempts if result.verdict is Verdict.BLOCKED]
        return next(reversed(telling or blocked or attempts), None)

    def verdict(self, mode: str, case: str) -> Verdict:
        result = self.tier_label(mode, case)
        return result.verdict if result else Verdict.NOT_EXECUTED

    def failed_before(self, mode: str, case: str) -> list[Result]:
        """The failures that a later run has replaced."""
        tier_label = self.tier_label(mode, case)
        return [
            result
            for result in self.attempts(mode, case)
            if result.verdict is Verdict.FAIL and result is not tier_label
        ]

    @property
    def counted(self) -> list[Result]:
        found = (self.tier_label(mode, case) for case in CASES for mode in MODES)
        return [result for result in found if result]


@dataclass(frozen=True)
class Release:
    set_ups: list[SetUp]
    """Every host has at least one, if only an empty one."""
    left_out: list[tuple[Result, str]]
    runs: list[RunResult]

    @property
    def counted(self) -> list[Result]:
        return list(dict.fromkeys(result for each in self.set_ups for result in each.counted))


def join(runs: Sequence[RunResult]) -> Release:
    results = [
        Result(run, scenario)
        for run in sorted({run.id: run for run in runs}.values(), key=lambda run: run.order)
        for scenario in run.scenarios.values()
        if scenario.plan["pack"] == "hosts"
    ]
    left_out = [(result, why) for result in results if (why := _why_left_out(result))]
    kept = [result for result in results if not _why_left_out(result)]
    set_ups: list[SetUp] = []
    for result in sorted(kept, key=lambda result: (result.stopped_early, -len(result.identity))):
        takers = [each for each in set_ups if each.takes(result)]
        if not takers:
            set_ups.append(SetUp(result.host, result))
        for each in takers or set_ups[-1:]:
            each.results.append(result)
    ordered = [
        each for host in HOSTS for each in [s for s in set_ups if s.host == host] or [SetUp(host)]
    ]
    for each in ordered:
        alike = [s for s in ordered if (s.host, s.version) == (each.host, each.version)]
        each.number = alike.index(each) + 1 if alike[1:] else 0
    used = {result.run.id: result.run for result in results}
    return Release(ordered, left_out, list(used.values()))


def _why_left_out(result: Result) -> str:
    mode, case = result.place
    if result.run.faults:
        return f"It was broken on purpose, with {', '.join(result.run.faults)}."
    if result.scenario.tier is Tier.REHEARSAL:
        return "It was a rehearsal."
    if notes := result.scenario.plan["notes"]:
        return " ".join(notes)
    if not (result.host in HOSTS and mode in MODES and case in CASES):
        return "It is none of the specification's cases."
    return ""
