"""A plan: exactly what will run, in order. The preview and the runner both read it."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any, NamedTuple, cast

from ..enums import STAGES_OF, Json, Layer, Phase, Stage, Tier
from ..errors import PlanError
from ..outcome import Outcome
from .parts import Base, ExpectedFailure, ExpectedState, Group, Onboarding, Profile, Suite
from .plan_document import (
    BaseDocument,
    CellDocument,
    GroupDocument,
    OnboardingDocument,
    PhaseDocument,
    PlanDocument,
    ScenarioDocument,
    StateDocument,
    StepDocument,
    SuiteDocument,
)
from .retry import RetryPolicy
from .steps import Step

SCHEMA_VERSION = 1
NO_STAND_IN = Outcome.blocked(
    "no-rehearsal",
    "This pack has no stand-in, so it cannot be rehearsed.",
    "Run it on a real target, such as --target local.",
)


class PlannedStep(NamedTuple):
    """A step at its place in a scenario."""

    number: int
    """Its place in the scenario, from 1. Two suites may share a check, so the ID is not enough."""
    step: Step
    stage: Stage
    layer: Layer
    group: str | None = None
    suite: str | None = None
    guards_state: bool = False
    """It probes the expected state again, after a suite that may have changed it."""
    inherited: bool = False
    """It does not run, and has the outcome that it had in the run that is reused."""

    @property
    def key(self) -> tuple[str, ...]:
        """What identifies it among the scenario's steps, whatever their numbers are."""
        return self.stage, self.group or self.suite or "", self.step.id

    @property
    def sets_up(self) -> bool:
        """Whether it is a requirement, an action, or a check between two actions."""
        return self.stage in (Stage.BASE_SETUP, Stage.ONBOARDING) and self.group is None

    def document(self, suite_owner: str = "") -> StepDocument:
        """The step as data."""
        step = self.step
        document: StepDocument = {
            "number": self.number,
            "id": step.id,
            "kind": step.kind.value,
            "description": step.description,
            "layer": self.layer.value,
            "group": self.group,
            "suite": self.suite,
            "read_only": step.read_only,
            "timeout": step.timeout,
            "boundaries": list(step.boundaries),
            "policies": [
                {
                    "id": policy.id,
                    "kind": "retry" if isinstance(policy, RetryPolicy) else "poll",
                    "bound": policy.bound,
                }
                for policy in step.policies
            ],
            "effects": dict(step.effects),
            "source": step.source,
        }
        if self.inherited:
            document["inherited"] = True
        if step.manual:
            document["manual"] = True
        if owner := step.owner or suite_owner:
            document["owner"] = str(owner)
        return document


@dataclass(frozen=True, kw_only=True)
class ScenarioPlan:
    """One scenario, compiled: its parts, and every step in the order in which it will run."""

    id: str
    description: str
    aliases: tuple[str, ...]
    packs: tuple[str, ...]
    """Its own pack first, then those whose parts it uses."""
    axes: Mapping[str, str]
    tier: Tier
    base: Base | None
    onboarding: Onboarding | None
    manifest: str | None
    profile: Profile | None
    state: ExpectedState | None
    groups: tuple[Group, ...]
    suites: tuple[Suite, ...]
    secrets: tuple[str, ...]
    runner: tuple[str, ...]
    notes: tuple[str, ...]
    build_facts: Mapping[str, str] = field(default_factory=dict[str, str])
    altered: bool = False
    """An option makes it other than the scenario as it stands."""
    is_partial: bool = False
    """`--check` has left some of its checks out."""
    repeat_of: str = ""
    """The scenario of which it is a further attempt, under `--repeat`."""
    cell: CellDocument | None = None
    side_by_side: bool = False
    """It can run beside other scenarios on one target."""
    deadlines: Mapping[Phase, float]
    """The phases that will run, in order, with their limits in seconds."""
    steps: tuple[PlannedStep, ...]
    can_be_rehearsed: bool
    unrehearsed: frozenset[str]
    """The IDs of its checks that come from a pack with no stand-in."""
    compile_again: Callable[[], "ScenarioPlan"] = field(compare=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """Steps are functions, so a worker that is not forked compiles the plan for itself."""
        return _compiled_again, (self.compile_again, [planned.key for planned in self.steps])

    def with_steps(self, steps: Sequence[PlannedStep]) -> "ScenarioPlan":
        """The same plan with only these of its steps, numbered anew."""
        return replace(self, steps=numbered(steps))

    @property
    def failure(self) -> ExpectedFailure | None:
        """How onboarding must fail, if it must."""
        return self.state.failure if self.state else None

    @property
    def optional_secrets(self) -> tuple[str, ...]:
        return tuple(self.profile.optional_secrets) if self.profile else ()

    @property
    def collectors(self) -> list[Step]:
        """The steps that save logs before cleanup."""
        return [step for part in (self.base, self.onboarding) if part for step in part.collectors]

    def steps_of(self, stage: Stage) -> list[PlannedStep]:
        """The steps of one stage."""
        return [planned for planned in self.steps if planned.stage is stage]

    def document(self) -> ScenarioDocument:
        """The scenario's plan as data."""
        document: ScenarioDocument = {
            "id": self.id,
            "description": self.description,
            "pack": self.packs[0],
            "aliases": list(self.aliases),
            "axes": dict(self.axes),
            "base": self.base and _axes_section(self.base),
            "onboarding": self.onboarding and self._onboarding_section(self.onboarding),
            "expected_state": self.state and _state_section(self.state),
            "onboarding_assertions": [_checks_section(group) for group in self.groups],
            "suites": [_suite_section(suite) for suite in self.suites],
            "secrets": list(self.secrets),
            "runner": list(self.runner),
            "notes": list(self.notes),
            "phases": [self._phase_section(phase) for phase in self.deadlines],
        }
        if self.build_facts:
            document["build_facts"] = dict(self.build_facts)
        if self.profile:
            document["digest"] = _digest(self.profile.document)
        if self.altered:
            document["altered"] = True
        if self.is_partial:
            document["partial"] = True
        if self.repeat_of:
            document["repeat_of"] = self.repeat_of
        if self.cell:
            document["cell"] = self.cell
        return document

    def _onboarding_section(self, onboarding: Onboarding) -> OnboardingDocument:
        from_pack = self.profile.document if self.profile else {}
        section = {**_axes_section(onboarding), "manifest": self.manifest, **from_pack}
        return cast(OnboardingDocument, section)

    def _phase_section(self, phase: Phase) -> PhaseDocument:
        owners: dict[str | None, str] = {suite.id: suite.owner for suite in self.suites}
        return {
            "id": phase.value,
            "deadline": self.deadlines[phase],
            "stages": [
                {
                    "id": stage.value,
                    "steps": [s.document(owners.get(s.suite, "")) for s in self.steps_of(stage)],
                }
                for stage in STAGES_OF[phase]
            ],
        }


@dataclass(frozen=True)
class Plan:
    """The scenarios of a run, in order."""

    scenarios: tuple[ScenarioPlan, ...]

    @property
    def side_by_side(self) -> bool:
        """Whether its scenarios can share a target with each other, and with other runs."""
        return all(scenario.side_by_side for scenario in self.scenarios)

    def document(self) -> PlanDocument:
        """The plan as data."""
        return {
            "schema_version": SCHEMA_VERSION,
            "scenarios": [scenario.document() for scenario in self.scenarios],
        }


def numbered(steps: Sequence[PlannedStep]) -> tuple[PlannedStep, ...]:
    """These steps, numbered from 1."""
    return tuple(PlannedStep(number, *planned[1:]) for number, planned in enumerate(steps, 1))


def _compiled_again(
    compile_again: Callable[[], ScenarioPlan], keys: list[tuple[str, ...]]
) -> ScenarioPlan:
    plan, wanted = compile_again(), set(keys)
    steps = [planned for planned in plan.steps if planned.key in wanted]
    if [planned.key for planned in steps] != keys:
        raise PlanError(f"The steps of {plan.id} were different when a worker loaded its pack.")
    return plan.with_steps(steps)


def _digest(manifest: Json) -> str:
    """A hash by which two machines' manifests are compared, since each redacts its own."""
    return sha256(json.dumps(manifest, sort_keys=True, default=str).encode()).hexdigest()[:12]


def _axes_section(part: Base | Onboarding) -> BaseDocument:
    return {"id": part.id, "description": part.description, "axes": dict(part.axes)}


def _checks_section(part: Group | Suite) -> GroupDocument:
    return {
        "id": part.id,
        "description": part.description,
        "checks": [step.id for step in part.checks],
    }


def _suite_section(suite: Suite) -> SuiteDocument:
    section: SuiteDocument = {
        **_checks_section(suite),
        "family": suite.family or suite.id.removeprefix("suite.").partition(".")[0],
        "requires_state": dict(suite.requires_state),
    }
    if walk := suite.walk_document():
        section["walk"] = walk
    return section


def _state_section(state: ExpectedState) -> StateDocument:
    failure = state.failure
    return {
        "id": state.id,
        "description": state.description,
        "facts": state.values,
        "failure": failure
        and {"step": failure.step, "reason": failure.reason, "message": failure.message},
    }
