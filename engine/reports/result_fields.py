"""The fields of `result.yaml`. Users' scripts read them, so none may be renamed."""

from typing import NotRequired

from typing_extensions import TypedDict

from ..enums import Json


class StepFields(TypedDict):
    """A step. Its texts are cut to 4,000 characters."""

    id: str
    """Its ID."""
    kind: str
    """What kind of step it is, such as `check`."""
    layer: str
    """The layer in which it reports a failure."""
    suite: str | None
    """The suite that it belongs to."""
    verdict: str
    """Its verdict."""
    cause: str | None
    """What was responsible for its failure."""
    message: str
    """What happened, if it did not pass."""
    evidence: list[str]
    """Its evidence files, relative to the run's folder."""
    seconds: float
    """How long it took."""
    group: NotRequired[str]
    """The group of onboarding checks that it belongs to."""
    label: NotRequired[str]
    """What a cleanup removes."""
    expected: NotRequired[str]
    """What the check expected."""
    observed: NotRequired[str]
    """What it saw instead."""
    diff: NotRequired[str]
    """How those two differ."""
    source: NotRequired[str]
    """The `path:line` of the failure."""
    reason: NotRequired[str]
    """The reason code of a step that was blocked or not executed."""
    remedy: NotRequired[str]
    """What would unblock it."""
    follows: NotRequired[str]
    """The earlier step that kept it from running."""
    owner: NotRequired[str]
    """Who looks at its failures."""
    known: NotRequired[Json]
    """The `issue` and `owner` of the known failure that matches it."""
    retries: NotRequired[list[Json]]
    """A retry record for each operation that it ran under a retry policy."""
    inherited: NotRequired[str]
    """The run from which `--reuse` took its outcome."""
    answers: NotRequired[list[Json]]
    """Each answer that a tester gave, oldest first."""
    markers: NotRequired[list[Json]]
    """The PASS, FAIL and SKIP lines of a wrapped script."""


class ScenarioFields(TypedDict):
    """A scenario."""

    id: str
    """Its ID."""
    verdict: str
    """The worst verdict among its steps."""
    tier: str
    """How much of what it tested was real."""
    tested_with: NotRequired[str]
    """What was tested in place of your own, such as the probe plugin."""
    target: str | None
    """Where it ran."""
    build: Json
    """The versions, commits and other facts that say what was tested."""
    failure_layer: str | None
    """The first layer that failed."""
    notes: list[str]
    """Remarks and warnings."""
    seconds: float
    """How long it took."""
    counts: dict[str, int]
    """How many checks have each verdict."""
    rerun: str
    """The command that runs it again."""
    failed_before: list[Json]
    """After `--rerun-failed`, its failures in the earlier runs."""
    checks: list[StepFields]
    """Every check, and any other step that failed or was blocked."""
    actions: list[StepFields]
    """Every action."""
    cleanup: list[StepFields]
    """Every cleanup."""
    collected: list[str]
    """The logs that were saved before cleanup."""
    not_collected: NotRequired[list[StepFields]]
    """The collectors that did not finish. They change no verdict."""
    captures: dict[str, str]
    """The file of each capture, by a name such as `before-rebuild`."""
    pairs: NotRequired[Json]
    """For a walk, the result of each operation in each state and with each disturbance."""


class RunFields(TypedDict):
    """A run, which is the top level of the file."""

    schema_version: int
    """The version of the format, which is 1."""
    run_id: str
    """The run's ID, which is also the name of its folder."""
    verdict: str
    """The worst verdict among its scenarios."""
    status: str
    """Whether the run has ended, and how."""
    exit_code: int
    """The command's exit code."""
    exit_reason: str | None
    """The reason for that code, if the verdict does not explain it."""
    tiers: list[str]
    """The tiers of its scenarios, weakest first."""
    target: str
    """The target, or the pool of targets."""
    faults: list[str]
    """The faults that were injected."""
    scope: list[Json]
    """The `option`, `source` and `effect` of whatever narrowed the run or allowed a gap."""
    partial: NotRequired[bool]
    """True if `--check` left checks out."""
    origin: Json
    """The `commit`, `branch` and `modified` state of the working folder, and the link `ci_run`."""
    seatrial: str
    """The version of seatrial."""
    started: str | None
    """When it began, in UTC."""
    seconds: float
    """How long it took."""
    scenarios: list[ScenarioFields]
    """Its scenarios."""
