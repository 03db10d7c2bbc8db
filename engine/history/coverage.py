"""What the packs define, and how far earlier runs have shown it to work.

A base, a profile and a suite are each judged by their own layer. So a base can have passed in a
run whose suites failed.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from ..authoring.legacy import matches_any
from ..authoring.parts import Base, Onboarding, Part, Suite
from ..authoring.steps import Step
from ..enums import JUDGED, Json, Kind, Tier, Verdict
from ..iterables import group_by
from ..journal import layers
from ..journal.results import RunResult, ScenarioResult, StepResult
from ..planning.catalog import Catalog
from .comparison import steps_by_id
from .runs import RunHistory

SCHEMA_VERSION = 1
PARTIAL = "PARTIAL"
"""The result of an item of which only some steps ran, and those passed."""
_PRECEDENCE = (Verdict.FAIL, Verdict.PASS, PARTIAL, Verdict.BLOCKED, Verdict.NOT_EXECUTED)


class Axis(StrEnum):
    """A kind of item whose coverage is listed."""

    BASES = "bases"
    PROFILES = "onboarding_profiles"
    PLANS = "plans"
    FAMILIES = "suite_families"
    SUITES = "suites"


@dataclass(frozen=True)
class CoverageResult:
    """The result of one item in one scenario of one run."""

    result: str
    tier: Tier
    tier_label: str
    run: str
    scenario: str
    steps: frozenset[str]
    """The steps that failed or, if none did, the steps that passed."""

    @property
    def qualified(self) -> bool:
        """Whether a substitute, such as a probe plugin, was tested instead of the real thing."""
        return self.tier_label != self.tier

    @property
    def rank(self) -> int:
        """Of the results from several scenarios, the one with the lowest rank is shown."""
        return _PRECEDENCE.index(self.result)

    @property
    def real(self) -> bool:
        return self.tier is not Tier.REHEARSAL


class CoverageItem:
    """A base, profile, plan, suite, family of suites or check, with its results."""

    def __init__(self, id: str, description: str = "") -> None:
        self.id, self.description = id, description
        self.scenarios: list[str] = []
        self.members: list[CoverageItem] = []
        """A family's suites."""
        self.latest: dict[tuple[str, str], CoverageResult] = {}
        """By scenario and tier label, oldest first."""

    def add(self, new: CoverageResult) -> None:
        """Add a newer result. One that tested less does not replace one that tested more."""
        key = new.scenario, new.tier_label
        old = self.latest.pop(key, new)
        fixed = old.result == Verdict.FAIL and new.result == PARTIAL and old.steps <= new.steps
        self.latest[key] = new if new.result in JUDGED or new.rank <= old.rank or fixed else old

    @property
    def results(self) -> dict[str, CoverageResult]:
        """One result for each tier label. A family passes only where all of its suites do."""
        found = [each for member in self.members for each in member.results.values()]
        by_tier = group_by(found or reversed(self.latest.values()), lambda each: each.tier_label)
        results: dict[str, CoverageResult] = {}
        for label, group in sorted(by_tier.items()):
            first = min(group, key=lambda each: each.rank)
            passes = sum(each.result == Verdict.PASS for each in group)
            partial = first.result == Verdict.PASS and passes < len(self.members)
            results[label] = replace(first, result=PARTIAL) if partial else first
        return results

    def results_where(self, *, real: bool) -> list[CoverageResult]:
        """The results on a real product, or those in rehearsal."""
        return [each for each in self.results.values() if each.real == real]

    def passed(self, *, real: bool) -> bool:
        """Whether it passed at some tier and failed at none. A qualified pass is not a real one."""
        results = {r.result for r in self.results_where(real=real) if not (real and r.qualified)}
        return Verdict.PASS in results and Verdict.FAIL not in results


class Coverage:
    """The items of a catalog by axis, with their results from the runs that had no fault."""

    def __init__(self, catalog: Catalog, history: RunHistory) -> None:
        self._catalog = catalog
        self.items: dict[Axis, dict[str, CoverageItem]] = {axis: {} for axis in Axis}
        claims = (c for pack in catalog.packs.values() if pack.legacy for c in pack.legacy.claims)
        self._checks: dict[str, dict[str | None, CoverageItem]] = {}
        """The claimed checks, by their ID and by that of the step which must have passed first."""
        for claim in claims:
            after = claim.after.id if claim.after else None
            self._checks.setdefault(claim.check.id, {})[after] = CoverageItem(claim.check.id)
        self._suites = {part.id: part for part in catalog.parts() if isinstance(part, Suite)}
        for part in catalog.parts():
            self._item_of(part)
        for entry in catalog.entries:
            plan = CoverageItem(entry.id, entry.scenario.description)
            self.items[Axis.PLANS][entry.id] = plan
            parts = map(self._item_of, (entry.base, entry.onboarding, *entry.suites))
            for item in filter(None, (plan, *parts)):
                item.scenarios.append(entry.id)
        for name, suites in group_by(self._suites.values(), _family_of).items():
            family = self.items[Axis.FAMILIES][name] = CoverageItem(name)
            family.members = [self.items[Axis.SUITES][suite.id] for suite in suites]
            family.scenarios = list(dict.fromkeys(s for m in family.members for s in m.scenarios))
        runs = [
            r.result for r in history.runs if r.result.id and not (r.result.faults or r.in_progress)
        ]
        self.runs = len(runs)
        for run in reversed(runs):
            for scenario in run.scenarios.values():
                self._add_results(run, scenario)

    def totals(self, axis: Axis) -> Json:
        """How many items of an axis are defined and have passed."""
        items = self.items[axis].values()
        results = (each for item in items for each in item.results.values())
        tiers = Counter(sorted(r.tier_label for r in results if r.result == Verdict.PASS))
        return {
            "defined": len(items),
            "in_a_scenario": sum(bool(item.scenarios) for item in items),
            "rehearsed": sum(item.passed(real=False) for item in items),
            "passed_on_real": sum(item.passed(real=True) for item in items),
            "passed_by_tier": dict(tiers),
        }

    def replaced_totals(self, parity: Json) -> Json:
        """How many deferred assertions are replaced by a check, and by one that has passed."""
        return self._count(_replaced(parity))

    def replaced_by_domain(self, parity: Json) -> dict[str, Json]:
        """The same totals for each domain, with the largest first."""
        groups = group_by(_replaced(parity), lambda each: each["gap_domain"])
        ordered = sorted(groups.items(), key=lambda pair: (-len(pair[1]), pair[0]))
        return {domain: self._count(assertions) for domain, assertions in ordered}

    def _count(self, assertions: Sequence[Json]) -> Json:
        passes = list(map(self._passes, assertions))
        return {"defined": len(passes)} | {
            key: sum(each[key] for each in passes) for key in ("rehearsed", "passed_on_real")
        }

    def _passes(self, assertion: Json) -> Json:
        """Several checks replace an assertion together, so each of them must have passed."""
        checks = list(map(self._claimed_check, assertion["replaced_by"]))
        return {
            key: bool(checks) and all(check.passed(real=real) for check in checks)
            for key, real in (("rehearsed", False), ("passed_on_real", True))
        }

    def document(self, parity: Json) -> Json:
        """`coverage --json` prints `totals`, `test_next`, and a list for each kind of item.

        The lists are `bases`, `onboarding_profiles`, `plans`, `suite_families` and `suites`. Each
        item has `id`, `scenarios`, `rehearsed`, `passed_on_real`, and `results` by tier. With a
        map, `parity` has the parity report. Its `replaced` counts the claimed assertions whose
        check is defined, has been rehearsed, and has passed on a real product, and
        `replaced_by_domain` does so for each domain. Each assertion gains `rehearsed` and
        `passed_on_real`.
        """
        if parity["map"]:
            parity = {
                **parity,
                "replaced": self.replaced_totals(parity),
                "replaced_by_domain": self.replaced_by_domain(parity),
                "assertions": [each | self._passes(each) for each in parity["assertions"]],
            }
        return {
            "schema_version": SCHEMA_VERSION,
            "runs": self.runs,
            "totals": {axis: self.totals(axis) for axis in Axis},
            **{axis: list(map(_item_document, self.items[axis].values())) for axis in Axis},
            "parity": parity,
        }

    def _claimed_check(self, claim: Json) -> CoverageItem:
        """The claim's check, with its results in only the scenarios that the claim names."""
        item = CoverageItem(claim["check"])
        latest = self._checks[claim["check"]][claim.get("after")].latest
        item.latest = {
            k: v for k, v in latest.items() if matches_any(v.scenario, [claim["scenario"]])
        }
        return item

    def _item_of(self, part: Part | None) -> CoverageItem | None:
        for kind, axis in ((Base, Axis.BASES), (Onboarding, Axis.PROFILES), (Suite, Axis.SUITES)):
            if isinstance(part, kind):
                return self.items[axis].setdefault(part.id, CoverageItem(part.id, part.description))
        return None

    def _add_results(self, run: RunResult, scenario: ScenarioResult) -> None:
        def add(
            item: CoverageItem | None,
            steps: Sequence[StepResult],
            required: Iterable[Step] = (),
            complete: bool = True,
        ) -> None:
            """A pass is PARTIAL unless the run itself ran every step that the item has now."""
            ran = [step for step in steps if not step.inherited]
            if item is None or (verdict := layers.verdict_of(ran)) is None:
                return
            ids = frozenset(step.id for step in ran if step.verdict is verdict)
            complete = complete and all(step.id in ids for step in required)
            result = PARTIAL if verdict is Verdict.PASS and not complete else verdict
            tier, label = scenario.tier, scenario.tier_label
            item.add(CoverageResult(result, tier, label, run.id, scenario.id, ids))

        for name, steps in group_by(scenario.counted_steps, lambda step: step.suite or "").items():
            if name in self._suites:
                add(self.items[Axis.SUITES][name], steps, self._suites[name].checks)
        own_manifest = "--manifest" not in run.options
        by_id = steps_by_id(scenario) if own_manifest else {}  # another may change the situation
        for name, step in by_id.items():
            for after, item in self._checks.get(name, {}).items():
                if after is None or (after in by_id and by_id[after].verdict is Verdict.PASS):
                    add(item, [step])
        if (entry := self._catalog.named(scenario.id)) is None:
            return
        if base := entry.base:
            planned = scenario.plan["base"]
            steps = layers.steps_in(scenario, layers.BASE)
            same = planned is not None and planned["axes"] == dict(base.axes)
            add(self.items[Axis.BASES].get(base.id), steps, base.actions, same)
        if (profile := entry.onboarding) and own_manifest:
            steps = layers.steps_in(scenario, (*layers.ONBOARDING, *layers.STATE))
            actions = [step for step in profile.actions if step.kind is Kind.ACTION]
            add(self.items[Axis.PROFILES].get(profile.id), steps, actions)
        complete = own_manifest and scenario.finished is not None
        add(self.items[Axis.PLANS].get(entry.id), scenario.counted_steps, entry.steps, complete)


def _replaced(parity: Json) -> list[Json]:
    return [each for each in parity["assertions"] if each["effective"] != each["status"]]


def _family_of(suite: Suite) -> str:
    return suite.family or suite.id.removeprefix("suite.").partition(".")[0]


def _item_document(item: CoverageItem) -> Json:
    return {
        "id": item.id,
        "scenarios": item.scenarios,
        **({"suites": [member.id for member in item.members]} if item.members else {}),
        "rehearsed": item.passed(real=False),
        "passed_on_real": item.passed(real=True),
        "results": {
            label: {"result": each.result, "run_id": each.run, "scenario": each.scenario}
            for label, each in item.results.items()
        },
    }
