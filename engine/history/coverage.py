"""What the packs define, and how far earlier runs have shown it to work.

A base, a profile and a suite are each judged by their own layer. So a base can have passed in a
run whose suites failed.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from ..authoring.legacy import fits
from ..authoring.parts import Base, Onboarding, Part, Suite
from ..authoring.steps import Step
from ..enums import Json, Kind, Tier, Verdict
from ..journal import layers
from ..journal.results import RunResult, ScenarioResult, StepResult
from ..planning.catalog import Catalog
from .comparison import steps_by_id
from .runs import RunHistory

SCHEMA_VERSION = 1
PARTIAL = "PARTIAL"
"""All that was run of it passed, but that was not all of it."""

# Of results from several scenarios, the first of these that any has.
_PRECEDENCE = (Verdict.FAIL, Verdict.PASS, PARTIAL, Verdict.BLOCKED, Verdict.NOT_EXECUTED)


class Axis(StrEnum):
    BASES = "bases"
    PROFILES = "onboarding_profiles"
    PLANS = "plans"
    FAMILIES = "suite_families"
    SUITES = "suites"


@dataclass(frozen=True)
class CoverageResult:
    """What one run showed of one thing."""

    result: str
    tier: Tier
    tier_label: str
    run: str
    scenario: str
    steps: frozenset[str]
    """Those that failed or, if none did, those that passed."""

    @property
    def qualified(self) -> bool:
        """Something of ours, such as a probe plugin, stood in for what was to be tested."""
        return self.tier_label != self.tier

    @property
    def rank(self) -> int:
        return _PRECEDENCE.index(self.result)

    @property
    def real(self) -> bool:
        return self.tier is not Tier.REHEARSAL


@dataclass
class CoverageItem:
    id: str
    description: str = ""
    scenarios: list[str] = field(default_factory=list[str])
    members: list["CoverageItem"] = field(default_factory=list["CoverageItem"])
    """A family's suites."""
    latest: dict[tuple[str, str], CoverageResult] = field(
        default_factory=dict[tuple[str, str], CoverageResult]
    )
    """By scenario and standing."""

    def add(self, showing: CoverageResult) -> None:
        """A run that tried less replaces no result that says more."""
        key = showing.scenario, showing.tier_label
        before = self.latest.pop(key, showing)
        mended = before.result == Verdict.FAIL and before.steps <= showing.steps
        stands = showing.result in (Verdict.PASS, Verdict.FAIL) or showing.rank <= before.rank
        self.latest[key] = showing if stands or (mended and showing.result == PARTIAL) else before

    @property
    def results(self) -> dict[str, CoverageResult]:
        """By standing, since tiers are never added up."""
        if self.members:
            return _together([member.results for member in self.members])
        best: dict[str, CoverageResult] = {}
        newest_first = reversed(self.latest.values())
        for showing in sorted(newest_first, key=lambda showing: showing.rank):
            best.setdefault(showing.tier_label, showing)
        return dict(sorted(best.items()))

    def results_where(self, *, real: bool) -> list[CoverageResult]:
        return [each for each in self.results.values() if each.real == real]

    def passed(self, *, real: bool) -> bool:
        results = {
            each.result for each in self.results_where(real=real) if not (real and each.qualified)
        }
        return Verdict.PASS in results and Verdict.FAIL not in results


class Coverage:
    def __init__(self, catalog: Catalog, history: RunHistory) -> None:
        self.runs = 0
        self.items: dict[Axis, dict[str, CoverageItem]] = {axis: {} for axis in Axis}
        claims = (c for pack in catalog.packs.values() if pack.legacy for c in pack.legacy.claims)
        self._checks = {claim.check.id: CoverageItem(claim.check.id) for claim in claims}
        self._catalog = catalog
        self._suites = {part.id: part for part in catalog.parts() if isinstance(part, Suite)}
        for part in catalog.parts():
            self._define(part)
        for entry in catalog.entries:
            self.items[Axis.PLANS][entry.id] = CoverageItem(
                entry.id, entry.scenario.description, [entry.id]
            )
            for part in (entry.base, entry.onboarding, *entry.suites):
                if covered := self._define(part):
                    covered.scenarios.append(entry.id)
        families = self.items[Axis.FAMILIES]
        for suite in self._suites.values():
            name = suite.family or suite.id.removeprefix("suite.").partition(".")[0]
            family, member = (
                families.setdefault(name, CoverageItem(name)),
                self.items[Axis.SUITES][suite.id],
            )
            family.members.append(member)
            family.scenarios = list(dict.fromkeys(family.scenarios + member.scenarios))
        for run in reversed(history.runs):
            if run.result.id and not (run.result.faults or run.going):
                self.runs += 1
                for scenario in run.result.scenarios.values():
                    self._learn(run.result, scenario)

    def totals(self, axis: Axis) -> Json:
        items = self.items[axis].values()
        passes = [s for each in items for s in each.results.values() if s.result == Verdict.PASS]
        standings = [showing.tier_label for showing in passes]
        return {
            "defined": len(items),
            "in_a_scenario": sum(bool(each.scenarios) for each in items),
            "rehearsed": sum(each.passed(real=False) for each in items),
            "passed_on_real": sum(each.passed(real=True) for each in items),
            "passed_by_tier": {name: standings.count(name) for name in sorted(set(standings))},
        }

    def replaced(self, parity: Json) -> Json:
        """How far the checks that replace deferred assertions have themselves been run."""
        claims = [
            each["replaced_by"]
            for each in parity["assertions"]
            if each["effective"] != each["status"]
        ]
        checks = [[self._claimed(claim) for claim in each] for each in claims]
        return {
            "defined": len(claims),
            "rehearsed": sum(any(c.passed(real=False) for c in each) for each in checks),
            "passed_on_real": sum(any(c.passed(real=True) for c in each) for each in checks),
        }

    def document(self, parity: Json) -> Json:
        if parity["map"]:
            parity = {**parity, "replaced": self.replaced(parity)}
        return {
            "schema_version": SCHEMA_VERSION,
            "runs": self.runs,
            "totals": {axis.value: self.totals(axis) for axis in Axis},
            **{axis.value: list(map(_covered, self.items[axis].values())) for axis in Axis},
            "parity": parity,
        }

    def _claimed(self, claim: Json) -> CoverageItem:
        latest = self._checks[claim["check"]].latest
        return CoverageItem(
            "", latest={k: v for k, v in latest.items() if fits(k[0], [claim["scenario"]])}
        )

    def _define(self, part: Part | None) -> CoverageItem | None:
        for kind, axis in ((Base, Axis.BASES), (Onboarding, Axis.PROFILES), (Suite, Axis.SUITES)):
            if isinstance(part, kind):
                return self.items[axis].setdefault(part.id, CoverageItem(part.id, part.description))
        return None

    def _learn(self, run: RunResult, scenario: ScenarioResult) -> None:
        def tell(
            covered: CoverageItem | None,
            steps: Sequence[StepResult],
            wanted: Iterable[Step] = (),
            whole: bool = True,
        ) -> None:
            """A run speaks for a thing only if it ran, itself, each step that the thing has now."""
            own = [step for step in steps if not step.inherited]
            if covered is None or (verdict := layers.verdict_of(own)) is None:
                return
            ids = frozenset(step.id for step in own if step.verdict is verdict)
            short = verdict is Verdict.PASS and not (whole and all(s.id in ids for s in wanted))
            result = PARTIAL if short else verdict
            covered.add(
                CoverageResult(result, scenario.tier, scenario.tier_label, run.id, scenario.id, ids)
            )

        by_suite: dict[str, list[StepResult]] = defaultdict(list)
        for step in scenario.counted_steps:
            by_suite[step.suite or ""].append(step)
        for name in by_suite.keys() & self._suites.keys():
            tell(self.items[Axis.SUITES][name], by_suite[name], self._suites[name].checks)
        for name, step in steps_by_id(scenario).items():
            tell(self._checks.get(name), [step])
        if (entry := self._catalog.named(scenario.id)) is None:
            return
        own_manifest = "--manifest" not in run.options
        if base := entry.base:
            planned = scenario.plan["base"]
            steps = layers.steps_in(scenario, layers.BASE)
            same = planned is not None and planned["axes"] == dict(base.axes)
            tell(self.items[Axis.BASES].get(base.id), steps, base.actions, same)
        if (profile := entry.onboarding) and own_manifest:
            steps = layers.steps_in(scenario, (*layers.ONBOARDING, *layers.STATE))
            actions = [step for step in profile.actions if step.kind is Kind.ACTION]
            tell(self.items[Axis.PROFILES].get(profile.id), steps, actions)
        whole = own_manifest and scenario.finished is not None
        tell(self.items[Axis.PLANS].get(entry.id), scenario.counted_steps, entry.steps, whole)


def _together(members: list[dict[str, CoverageResult]]) -> dict[str, CoverageResult]:
    """A family has passed only where each of its suites has."""
    found: dict[str, CoverageResult] = {}
    for tier_label in sorted({tier_label for member in members for tier_label in member}):
        showings = [member[tier_label] for member in members if tier_label in member]
        first = min(showings, key=lambda showing: showing.rank)
        passes = sum(showing.result == Verdict.PASS for showing in showings)
        short = first.result == Verdict.PASS and passes < len(members)
        found[tier_label] = replace(first, result=PARTIAL) if short else first
    return found


def _covered(covered: CoverageItem) -> Json:
    return {
        "id": covered.id,
        "scenarios": covered.scenarios,
        **({"suites": [member.id for member in covered.members]} if covered.members else {}),
        "rehearsed": covered.passed(real=False),
        "passed_on_real": covered.passed(real=True),
        "results": {
            tier_label: {"result": each.result, "run_id": each.run, "scenario": each.scenario}
            for tier_label, each in covered.results.items()
        },
    }
