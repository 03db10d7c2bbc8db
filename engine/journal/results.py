"""What a journal's events add up to. Every report and screen reads these results alone."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..authoring.plan_document import PlanDocument, ScenarioDocument, ShardDocument
from ..enums import Json, Kind, Layer, RunStatus, Stage, Tier, Verdict
from ..outcome import Outcome
from .events import FailedBefore, Origin, ScopeItem
from .known_failures import KnownFailure, matching_entry

UNFINISHED = Outcome.not_executed("unfinished", "the run has not finished this step")
QUALIFIER = "tested_with"
"""The key of the build facts that `ctx.qualify` sets."""
WARNING = "Warning: "
"""What the notes from `ctx.warn` begin with."""
# Before Python 3.12, looking up a member of an enum is slow.
_CHECK, _COLLECTOR, _FAIL = Kind.CHECK, Kind.COLLECTOR, Verdict.FAIL


@dataclass(frozen=True)
class NextAttempt:
    """The attempt that a retry is waiting to make, and when."""

    number: int
    of: int
    at: float


@dataclass(frozen=True)
class GivenAnswer:
    """A tester's answer to a manual step."""

    outcome: Outcome
    time: float
    tester: str
    via: str


@dataclass
class StepResult:
    """One step of a scenario, with its outcome so far."""

    number: int
    id: str
    kind: Kind
    description: str
    stage: Stage
    layer: Layer
    group: str | None = None
    suite: str | None = None
    outcome: Outcome = UNFINISHED
    started: float | None = None
    finished: float | None = None
    expectations: int = 0
    expectations_met: dict[str, str] = field(default_factory=dict[str, str])
    evidence: list[str] = field(default_factory=list[str])
    retries: list[Json] = field(default_factory=list[Json])
    writing: list[str] = field(default_factory=list[str])
    """The evidence files that it may be writing, until it has finished."""
    next_attempt: NextAttempt | None = None
    inherited: str = ""
    manual: bool = False
    answers: list[GivenAnswer] = field(default_factory=list[GivenAnswer])
    """Oldest first. The last one stands."""
    pairs: dict[tuple[str, str], bool] = field(default_factory=dict[tuple[str, str], bool])
    """In a walk, each pair that it tried, and whether the disturbance had anything to disturb."""
    markers: list[tuple[Verdict, str]] = field(default_factory=list[tuple[Verdict, str]])
    owner: str = ""
    last_error: str = ""
    known: KnownFailure | None = None
    """The entry of the run's known failures that excuses its failure."""

    @property
    def verdict(self) -> Verdict:
        return self.outcome.verdict

    @property
    def seconds(self) -> float:
        return _between(self.started, self.finished)

    @property
    def failed_markers(self) -> list[str]:
        """The FAIL lines that its script printed."""
        return [text for verdict, text in self.markers if verdict is _FAIL]

    @property
    def passed_on_retry(self) -> bool:
        return self.outcome.passed and any(len(retry["attempts"]) > 1 for retry in self.retries)

    @property
    def reported(self) -> bool:
        """Whether reports list it: every check, and any other step that failed or was blocked."""
        if self.kind in (_CHECK, _COLLECTOR):
            return self.kind is _CHECK
        return self.verdict in (Verdict.FAIL, Verdict.BLOCKED) and not self.outcome.follows


@dataclass
class ScenarioResult:
    """One scenario of a run: its plan, its steps' results, and what it recorded of the build."""

    id: str
    plan: ScenarioDocument
    tier: Tier
    rerun: str
    notes: list[str]
    steps: dict[int, StepResult]
    build: Json = field(default_factory=Json)
    facts: dict[str, str] = field(default_factory=dict[str, str])
    captures: dict[str, str] = field(default_factory=dict[str, str])
    """The file of each capture of the product's state, relative to the run's folder."""
    target: str = ""
    """Where it ran, which in a pool is one of the run's targets."""
    kept: str = ""
    """The run under which its instance was left up."""
    failed_before: list[FailedBefore] = field(default_factory=list[FailedBefore])
    stage: Stage | None = None
    started: float | None = None
    finished: float | None = None

    @property
    def names(self) -> list[str]:
        """Its ID and its aliases."""
        return [self.id, *self.plan["aliases"]]

    def known_entry(self, step: StepResult, entries: Iterable[KnownFailure]) -> KnownFailure | None:
        """The first of these entries that describes a step's failure. A cleanup's has none."""
        if step.verdict is not _FAIL or step.kind is Kind.CLEANUP:
            return None
        return matching_entry(entries, self.names, step.id, step.outcome, step.failed_markers)

    @property
    def qualifier(self) -> str:
        """What was tested in place of the user's own, such as a probe plugin."""
        return str(self.build.get(QUALIFIER, ""))

    @property
    def tier_label(self) -> str:
        """The tier with its qualifier, as it is shown beside a verdict."""
        return ", ".join(filter(None, (self.tier, self.qualifier)))

    @property
    def warnings(self) -> list[str]:
        """The notes about something wrong that failed no check."""
        return [note.removeprefix(WARNING) for note in self.notes if note.startswith(WARNING)]

    @property
    def counted_steps(self) -> list[StepResult]:
        """The steps that count towards the verdict, which are all but the collectors."""
        return [step for step in self.steps.values() if step.kind is not _COLLECTOR]

    @property
    def checks(self) -> list[StepResult]:
        return [step for step in self.steps.values() if step.kind is _CHECK]

    @property
    def verdict(self) -> Verdict:
        """The worst verdict among its steps. Without a check, or unfinished, it cannot pass."""
        steps = self.steps.values()
        verdicts = {step.outcome.verdict for step in steps if step.kind is not _COLLECTOR}
        if self.finished is None or not any(step.kind is _CHECK for step in steps):
            verdicts.add(Verdict.NOT_EXECUTED)
        return Verdict.of(verdicts)

    @property
    def failures(self) -> list[StepResult]:
        """The steps that failed, with cleanups last."""
        failed = [step for step in self.counted_steps if step.outcome.verdict is _FAIL]
        return sorted(failed, key=lambda step: step.layer is Layer.CLEANUP)

    @property
    def blockers(self) -> list[StepResult]:
        """The steps that were blocked themselves, and not because of an earlier one."""
        return [
            s for s in self.counted_steps if s.verdict is Verdict.BLOCKED and not s.outcome.follows
        ]

    @property
    def failure_layer(self) -> Layer | None:
        """The layer of the first failure."""
        return next((step.layer for step in self.failures), None)

    @property
    def seconds(self) -> float:
        return _between(self.started, self.finished)


@dataclass
class RunResult:
    """A whole run. It starts with every step NOT_EXECUTED, and each event updates it."""

    id: str = ""
    seatrial: str = ""
    target: str = ""
    faults: list[str] = field(default_factory=list[str])
    options: list[str] = field(default_factory=list[str])
    plan: PlanDocument = field(default_factory=lambda: PlanDocument(scenarios=[]))
    scenarios: dict[str, ScenarioResult] = field(default_factory=dict[str, ScenarioResult])
    status: RunStatus = RunStatus.UNFINISHED
    is_checklist: bool = False
    shard: ShardDocument | None = None
    scope: list[ScopeItem] = field(default_factory=list[ScopeItem])
    settings: Json = field(default_factory=Json)
    allow_blocked: list[str] = field(default_factory=list[str])
    require_tier: Tier | None = None
    known_failures: list[KnownFailure] = field(default_factory=list[KnownFailure])
    origin: Origin = field(default_factory=Origin)
    problem: str = ""
    started: float | None = None
    finished: float | None = None
    clock_offset: float = field(default=0, compare=False)
    """Seconds by which it sorts later than its times say, because the clock had gone back."""

    @property
    def order(self) -> float:
        """A time by which runs sort in the order that they began, whatever the clock did."""
        return (self.started or 0) + self.clock_offset

    @property
    def verdict(self) -> Verdict:
        """The worst verdict among its scenarios. A run that has not finished cannot pass."""
        verdicts = {scenario.verdict for scenario in self.scenarios.values()}
        if self.problem:
            verdicts.add(Verdict.FAIL)
        if self.status is not RunStatus.FINISHED:
            verdicts.add(Verdict.NOT_EXECUTED)
        return Verdict.of(verdicts)

    @property
    def tiers(self) -> list[Tier]:
        """The tiers of its scenarios, weakest first."""
        present = {scenario.tier for scenario in self.scenarios.values()}
        return [tier for tier in Tier if tier in present]

    @property
    def tier_label(self) -> str:
        """Those tiers with any qualifiers."""
        qualifiers = {scenario.qualifier for scenario in self.scenarios.values()} - {""}
        return ", ".join([*self.tiers, *sorted(qualifiers)])

    @property
    def seconds(self) -> float:
        return _between(self.started, self.finished)


def rerun_command(scenario: str, options: list[str], *, is_checklist: bool = False) -> str:
    """The command that runs one scenario again."""
    return shlex.join(["seatrial", "checklist" if is_checklist else "run", scenario, *options])


def _between(started: float | None, finished: float | None) -> float:
    return 0.0 if started is None or finished is None else round(max(0.0, finished - started), 3)
