"""The plan as data: what `plan --json` prints, a journal stores, and every report reads.

These types check the code that uses a plan, and the journal's reader checks stored plans by them.
"""

from typing import NotRequired

from typing_extensions import TypedDict  # before Python 3.12, pydantic takes no other

from ..enums import Json


class PartDocument(TypedDict):
    """What every part of a scenario has."""

    id: str
    description: str


class PolicyDocument(TypedDict):
    """A retry or a poll that a step may use."""

    id: str
    kind: str
    bound: str


class StepDocument(PartDocument):
    """A step at its place in a scenario."""

    number: int
    kind: str
    layer: str
    group: str | None
    suite: str | None
    read_only: bool
    timeout: float
    boundaries: list[str]
    policies: list[PolicyDocument]
    effects: dict[str, str]
    source: str
    inherited: NotRequired[bool]
    manual: NotRequired[bool]
    owner: NotRequired[str]


class StageDocument(TypedDict):
    """The steps of one stage, in order."""

    id: str
    steps: list[StepDocument]


class PhaseDocument(TypedDict):
    """The stages of one phase, and its limit in seconds."""

    id: str
    deadline: float
    stages: list[StageDocument]


class BaseDocument(PartDocument):
    """A base, with its place in the matrix."""

    axes: dict[str, str]


class OnboardingDocument(BaseDocument):
    """An onboarding profile. It also holds whatever the pack put in `Profile.document`."""

    manifest: NotRequired[str | None]


class FailureDocument(TypedDict):
    """How onboarding must fail."""

    step: str
    reason: str
    message: str


class StateDocument(PartDocument):
    """An expected state."""

    facts: Json
    failure: FailureDocument | None


class GroupDocument(PartDocument):
    """A group of onboarding assertions, with the IDs of its checks."""

    checks: list[str]


class WalkDocument(TypedDict):
    """What an exploration walk sets out to cover."""

    seed: int
    pairs: list[list[str]]
    """Each is an operation, and a disturbance or a `fact=value`."""
    seconds: float
    """About how long its commands take."""


class SuiteDocument(GroupDocument):
    """A suite."""

    family: str
    requires_state: NotRequired[Json]
    walk: NotRequired[WalkDocument]


class CellDocument(TypedDict):
    """A scenario's place in a table of results."""

    table: str
    row: str
    column: str


class ScenarioDocument(PartDocument):
    """The whole plan of one scenario."""

    pack: str
    aliases: list[str]
    axes: dict[str, str]
    base: BaseDocument | None
    onboarding: OnboardingDocument | None
    expected_state: StateDocument | None
    onboarding_assertions: list[GroupDocument]
    suites: list[SuiteDocument]
    secrets: list[str]
    runner: list[str]
    notes: list[str]
    build_facts: NotRequired[dict[str, str]]
    digest: NotRequired[str]
    altered: NotRequired[bool]
    partial: NotRequired[bool]
    repeat_of: NotRequired[str]
    cell: NotRequired[CellDocument]
    phases: list[PhaseDocument]


class PlanDocument(TypedDict):
    """The plan of a run."""

    schema_version: NotRequired[int]
    scenarios: list[ScenarioDocument]


class ShardDocument(TypedDict):
    """Which shard a run is, and the plan of all the shards together."""

    number: int
    of: int
    plan: PlanDocument


def steps_in(scenario: ScenarioDocument) -> list[StepDocument]:
    """Every step of a scenario, in order."""
    stages = [stage for phase in scenario["phases"] for stage in phase["stages"]]
    return [step for stage in stages for step in stage["steps"]]
