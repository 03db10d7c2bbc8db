"""What the journal records. One event is one line of `events.jsonl`."""

from dataclasses import dataclass, field
from typing import NotRequired

from typing_extensions import TypedDict

from ..authoring.plan_document import PlanDocument, ShardDocument
from ..enums import Json

SCHEMA_VERSION = 1


class ScopeItem(TypedDict):
    """An option that narrows a run or excuses a gap, where it was set, and what it did."""

    option: str
    source: str
    effect: str


class KnownFailureEntry(TypedDict):
    """A `KnownFailure` as it is stored."""

    check: str
    issue: str
    scenario: str
    matches: str
    owner: str
    expires: str
    pack: NotRequired[str]


class Origin(TypedDict, total=False):
    """The repository in which a run was started, and its CI job."""

    commit: str
    branch: str
    modified: bool
    """Tracked files differed from the commit."""
    ci_run: str


@dataclass(kw_only=True)
class Event:
    """One line of the journal. Class and field names are stored, so they must not change."""

    time: float = 0
    """Seconds since the epoch, set by the journal."""


@dataclass(kw_only=True)
class RunStarted(Event):
    """The first event, which holds the whole plan."""

    schema_version: int = SCHEMA_VERSION
    run_id: str
    seatrial: str
    target: str
    faults: list[str]
    options: list[str]
    """The command-line options with which one scenario can be run again."""
    rerun: str = ""
    tiers: dict[str, str]
    plan: PlanDocument
    walked: bool = False
    """It is a checklist, which a tester performs."""
    shard: ShardDocument | None = None
    scope: list[ScopeItem] = field(default_factory=list[ScopeItem])
    settings: Json = field(default_factory=Json)
    """Those that bear on what is tested, in which the shards of a run must agree."""
    allow_blocked: list[str] = field(default_factory=list[str])
    require_tier: str | None = None
    known_failures: list[KnownFailureEntry] = field(default_factory=list[KnownFailureEntry])
    origin: Origin = field(default_factory=Origin)


@dataclass(kw_only=True)
class RunResumed(Event):
    """A tester resumes a checklist, to continue or to correct it."""


@dataclass(kw_only=True)
class RunFinished(Event):
    """The last event, unless the run was killed."""

    status: str
    problem: str = ""
    """Why the run fails, where no step says so."""


@dataclass(kw_only=True)
class ScenarioEvent(Event):
    """An event of one scenario."""

    scenario: str


@dataclass(kw_only=True)
class ScenarioStarted(ScenarioEvent):
    """A scenario has been given to a target."""

    target: str = ""


@dataclass(kw_only=True)
class ScenarioFinished(ScenarioEvent):
    """A scenario and its cleanup have ended."""


@dataclass(kw_only=True)
class StageStarted(ScenarioEvent):
    """A stage of a phase begins."""

    stage: str


@dataclass(kw_only=True)
class BuildRecorded(ScenarioEvent):
    """From `ctx.record_build`."""

    build: Json


@dataclass(kw_only=True)
class Remarked(ScenarioEvent):
    """From `ctx.remark`."""

    text: str


@dataclass(kw_only=True)
class TierLowered(ScenarioEvent):
    """From `ctx.lower_tier`."""

    tier: str


@dataclass(kw_only=True)
class ContextEmitted(ScenarioEvent):
    """The facts of `context.env`."""

    facts: dict[str, str]


@dataclass(kw_only=True)
class StateCaptured(ScenarioEvent):
    """From `ctx.save_capture`."""

    id: str
    evidence: list[str]


@dataclass(kw_only=True)
class InstanceKept(ScenarioEvent):
    """The scenario's instance was left up."""

    run_id: str
    """The run under which its cleanup waits."""


@dataclass(kw_only=True)
class FailedBefore(ScenarioEvent):
    """In a rerun, a failure of the earlier run."""

    run_id: str
    id: str
    layer: str
    tier: str
    message: str


@dataclass(kw_only=True)
class StepEvent(ScenarioEvent):
    """An event of one step."""

    number: int


@dataclass(kw_only=True)
class StepAdded(StepEvent):
    """A step that no plan can list: a cleanup, or a collection of evidence."""

    id: str
    kind: str
    description: str


@dataclass(kw_only=True)
class StepStarted(StepEvent):
    """A step begins."""

    evidence: list[str] = field(default_factory=list[str])
    """Where its output will appear, if it has any."""


@dataclass(kw_only=True)
class StepPrinted(StepEvent):
    """Under `--verbose`, lines that a step's own code has printed. Its evidence has them too."""

    text: str


@dataclass(kw_only=True)
class StepPaused(StepEvent):
    """The debugger's prompt has opened in this step, or has closed."""

    is_paused: bool


@dataclass(kw_only=True)
class RetryScheduled(StepEvent):
    """An attempt has failed, and another follows after `delay` seconds."""

    operation: str
    attempt: int
    attempts: int
    delay: float


@dataclass(kw_only=True)
class PairsTried(StepEvent):
    """The pairs that a step of a walk tries."""

    pairs: list[list[str]]
    applies: bool
    """False if its disturbance had nothing to disturb."""


@dataclass(kw_only=True)
class MarkersRead(StepEvent):
    """From `ctx.record_markers`."""

    markers: list[list[str]]
    """The verdict and the text of each that a wrapped script printed."""


@dataclass(kw_only=True)
class StepFinished(StepEvent):
    """A step's outcome."""

    verdict: str
    message: str = ""
    cause: str | None = None
    reason: str = ""
    remedy: str = ""
    expected: str = ""
    observed: str = ""
    follows: str = ""
    location: str = ""
    source: str = ""
    diff: str = ""
    last_error: str = ""
    """In a failure, how the step's last command or request ended, unless it succeeded."""
    inherited: str = ""
    """The earlier run whose outcome this is."""
    expectations: int = 0
    expectations_met: dict[str, str] = field(default_factory=dict[str, str])
    """Only in a run of `prove`: what each is about, by its `file:line`."""
    evidence: list[str] = field(default_factory=list[str])
    retries: list[Json] = field(default_factory=list[Json])


@dataclass(kw_only=True)
class Answered(StepFinished):
    """A tester's verdict on a manual step. A later one corrects it."""

    tester: str
    via: str
    facts: dict[str, str] = field(default_factory=dict[str, str])


def record(event: Event) -> Json:
    """An event as it is stored. `StepFinished`, the commonest, leaves out its empty fields."""
    fields = vars(event)
    if type(event) is StepFinished:
        fields = {name: value for name, value in fields.items() if value}
    return {"type": type(event).__name__, **fields}


EVENT_TYPES: dict[str, type[Event]] = {
    name: kind
    for name, kind in globals().items()
    if isinstance(kind, type) and issubclass(kind, Event) and not name.endswith("Event")
}
"""Each event by the name that the journal stores. The base classes are never stored."""
