"""One run that `prove` makes, with a fault or without, and whether it ended as it should."""

import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..authoring.faults import Fault
from ..authoring.plan import Plan, ScenarioPlan
from ..enums import Cause, Kind, RunStatus, Verdict
from ..journal.results import ScenarioResult
from ..machine.ledger import Ledger, ledger_path
from ..planning.catalog import Catalog
from ..runner.ledger_replay import clean_run
from ..runner.options import RunOptions
from ..runner.run import run_plan
from ..workers.cancellation import Cancellation
from ..workers.worker import WorkerChannel

_OBSERVED = (Cause.PRODUCT, Cause.EXTERNAL)
"""A step that crashed, or lost its target, has not noticed anything."""


@dataclass(frozen=True)
class TrialResult:
    """The checks that caught the fault, or the `problem` if the run did not end as it should."""

    caught_by: list[str] = field(default_factory=list[str])
    problem: str = ""
    asked_early: frozenset[str] | None = None
    """The faults that the stand-in had asked about when the suites began, if it can tell."""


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
    caught_by, problem = _evaluate(trial.fault, run.result.scenarios[trial.scenario])
    return TrialResult(caught_by, problem, run.faults_asked_early)


def _evaluate(fault: Fault | None, result: ScenarioResult) -> tuple[list[str], str]:
    failures = [step for step in result.failures if step.kind is not Kind.CLEANUP]
    if fault is None or fault.tolerated:
        if not_passed := next(
            (s for s in result.counted_steps if s.verdict is not Verdict.PASS), None
        ):
            return [], f"it must pass, but {not_passed.id} is {not_passed.verdict}"
        was_retried = any(step.passed_on_retry for step in result.counted_steps)
        return [], "no step passed after a retry" if fault and not was_retried else ""
    noticed = [step for step in failures if step.outcome.cause in _OBSERVED]
    names = list(dict.fromkeys(step.id for step in noticed))
    if crashed := [step.id for step in failures if step not in noticed]:
        return names, f"{crashed[0]} crashed or lost its target, which does not count"
    if not noticed:
        return [], "no check failed"
    if fault.layer not in (None, *(step.layer for step in noticed)):
        return names, f"it was caught in {noticed[0].layer}, not in {fault.layer}"
    if fault.suite and not any(step.suite for step in noticed):
        return names, f"it was caught before {fault.suite} began"
    return names, ""
