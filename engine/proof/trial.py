"""One run that `prove` makes, with a fault or without, and whether it ended as it should."""

import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ..authoring.faults import NOT_ALTERED, Fault
from ..authoring.plan import Plan, ScenarioPlan
from ..enums import Cause, Kind, RunStatus, Verdict
from ..exploration.walker import SHRINK_SETTING
from ..journal.results import ScenarioResult, StepResult
from ..machine.ledger import Ledger, ledger_path
from ..planning.catalog import Catalog
from ..runner.ledger_replay import clean_run
from ..runner.options import RunOptions
from ..runner.run import run_plan
from ..workers.cancellation import Cancellation
from ..workers.worker import WorkerChannel

_OBSERVED = (Cause.PRODUCT, Cause.EXTERNAL)
"""A step that crashed, or lost its target, has not noticed anything."""


class ExpectationSite(NamedTuple):
    """One `ctx.expect` of one check."""

    check: str
    location: str


@dataclass(frozen=True)
class TrialResult:
    """The checks that caught the fault, or the `problem` if the run did not end as it should."""

    caught_by: list[str] = field(default_factory=list[str])
    problem: str = ""
    asked_early: frozenset[str] | None = None
    """The faults that the stand-in had asked about when the suites began, if it can tell."""
    knock_on: list[str] = field(default_factory=list[str])
    """The checks that failed only as a consequence of an earlier failure."""
    failed: frozenset[ExpectationSite] = frozenset()
    """The expectations that caught the fault."""
    met: dict[ExpectationSite, str] = field(default_factory=dict[ExpectationSite, str])
    """Without a fault: every expectation, with what it is about."""


@dataclass(frozen=True)
class Trial:
    """A scenario to run with one fault, or with none, and the folder for that run."""

    plan: ScenarioPlan
    fault: Fault | None
    folder: Path
    result: TrialResult = TrialResult()

    @property
    def scenario(self) -> str:
        return self.plan.id

    @property
    def caught_by(self) -> list[str]:
        return self.result.caught_by

    @property
    def problem(self) -> str:
        return self.result.problem


def run_trial(trial: Trial, catalog: Catalog, options: RunOptions, channel: WorkerChannel) -> None:
    """A worker's job: supervise the trial's run, and send back the `TrialResult`."""
    channel.send(_run(trial, catalog, options, channel.stop))


def _run(trial: Trial, catalog: Catalog, options: RunOptions, stop: Cancellation) -> TrialResult:
    shutil.rmtree(trial.folder, ignore_errors=True)
    faults = [trial.fault.name] if trial.fault else []
    options = replace(options, out=trial.folder, faults=faults, parity=None, page=False)
    options = replace(options, traces_expectations=trial.fault is None)
    settings = {
        **options.run_settings.settings,
        SHRINK_SETTING: 0,
    }  # the failure itself is the proof
    options = replace(options, run_settings=replace(options.run_settings, settings=settings))
    try:
        run = run_plan(catalog, Plan((trial.plan,)), options, stop)
        # A fault may have foiled the cleanup, and `clean` runs without it.
        if run.has_pending_cleanup and (ledger := Ledger.take_over(ledger_path(run.result.id))):
            list(clean_run(ledger, Cancellation()))
            ledger.release()
    except Exception as error:
        return TrialResult(problem=f"it could not be run: {error}")
    if run.result.status is not RunStatus.FINISHED:
        return TrialResult(problem=f"its run was {run.result.status}")
    scenario = run.result.scenarios[trial.scenario]
    if trial.fault and not trial.fault.tolerated:
        return _result_with_fault(trial.fault, scenario)
    met = {
        ExpectationSite(check.id, location): what
        for check in scenario.checks
        for location, what in check.expectations_met.items()
    }
    problem = _why_no_pass(scenario, must_retry=trial.fault is not None)
    return TrialResult(problem=problem, asked_early=run.faults_asked_early, met=met)


def _why_no_pass(scenario: ScenarioResult, *, must_retry: bool) -> str:
    for step in scenario.counted_steps:
        if step.verdict is not Verdict.PASS:
            return f"it must pass, but {step.id} is {step.verdict}"
    was_retried = any(step.passed_on_retry for step in scenario.counted_steps)
    return "no step passed after a retry" if must_retry and not was_retried else ""


def _result_with_fault(fault: Fault, scenario: ScenarioResult) -> TrialResult:
    failures = [step for step in scenario.failures if step.kind is not Kind.CLEANUP]
    noticed = [step for step in failures if step.outcome.cause in _OBSERVED]
    direct = [step for n, step in enumerate(noticed) if not _is_knock_on(step, noticed[:n])]
    caught_by = list(dict.fromkeys(step.id for step in direct))
    crashed = [step.id for step in failures if step not in noticed]
    return TrialResult(
        caught_by,
        f"{crashed[0]} crashed or lost its target, which does not count"
        if crashed
        else _why_missed(fault, direct, scenario),
        knock_on=list(dict.fromkeys(step.id for step in noticed if step.id not in caught_by)),
        failed=frozenset(ExpectationSite(step.id, step.outcome.location) for step in direct),
    )


def _is_knock_on(step: StepResult, earlier: list[StepResult]) -> bool:
    """After another failure, it could not observe anything, or failed just as that one did."""
    # The cases of one check share its lines, and each has looked at a value of its own.
    others = [each for each in earlier if each.id.partition("--")[0] != step.id.partition("--")[0]]
    symptoms = [(each.outcome.location, each.outcome.message) for each in others]
    location = step.outcome.location
    return bool(earlier) and (not location or (location, step.outcome.message) in symptoms)


def _why_missed(fault: Fault, caught_by: list[StepResult], scenario: ScenarioResult) -> str:
    if not caught_by and NOT_ALTERED in scenario.notes:
        return f"no check failed. {NOT_ALTERED.rstrip('.')}"
    if not caught_by:
        return "no check failed"
    if fault.layer not in (None, *(step.layer for step in caught_by)):
        return f"it was caught in {caught_by[0].layer}, not in {fault.layer}"
    if fault.suite and not any(step.suite for step in caught_by):
        return f"it was caught before {fault.suite} began"
    return ""
