"""One run of a proof, with a fault or without, and what is made of its result."""

import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..authoring.faults import Fault
from ..authoring.plan import Plan, ScenarioPlan
from ..enums import Cause, Kind, RunStatus, Verdict
from ..journal.results import ScenarioResult
from ..machine.ledger import Ledger, ledger_path
from ..planning.catalog import Catalog
from ..runner.clean import recover
from ..runner.options import RunOptions
from ..runner.run import run_plan
from ..workers.cancellation import Cancellation
from ..workers.worker import Channel

_OBSERVED = (Cause.PRODUCT, Cause.EXTERNAL)
"""A step that crashed, or lost its target, has not noticed anything."""


@dataclass(frozen=True)
class Finding:
    caught_by: list[str] = field(default_factory=list[str])
    problem: str = ""
    asked_early: frozenset[str] | None = None
    """The faults that the stand-in had asked about when the suites began, if it can tell."""


@dataclass(frozen=True)
class Trial:
    plan: ScenarioPlan
    fault: Fault | None
    folder: Path
    finding: Finding = Finding()

    @property
    def scenario(self) -> str:
        return self.plan.id

    @property
    def caught_by(self) -> list[str]:
        return self.finding.caught_by

    @property
    def problem(self) -> str:
        return self.finding.problem


def perform(trial: Trial, catalog: Catalog, options: RunOptions, channel: Channel) -> None:
    """A worker's job: supervise the trial's run, and send back the `Finding`."""
    channel.send(_run(trial, catalog, options, channel.stop))


def _run(trial: Trial, catalog: Catalog, options: RunOptions, stop: Cancellation) -> Finding:
    shutil.rmtree(trial.folder, ignore_errors=True)
    faults = [trial.fault.name] if trial.fault else []
    options = replace(options, out=trial.folder, faults=faults, parity=None, page=False)
    try:
        run = run_plan(catalog, Plan((trial.plan,)), options, stop)
        # A fault may have foiled the cleanup, and `clean` runs without it.
        if run.has_pending_cleanup and (ledger := Ledger.take_over(ledger_path(run.result.id))):
            list(recover(ledger, Cancellation()))
            ledger.release()
    except Exception as error:
        return Finding(problem=f"it could not be run: {error}")
    if run.result.status is not RunStatus.FINISHED:
        return Finding(problem=f"its run was {run.result.status}")
    caught_by, problem = _judge(trial.fault, run.result.scenarios[trial.scenario])
    return Finding(caught_by, problem, run.faults_asked_early)


def _judge(fault: Fault | None, result: ScenarioResult) -> tuple[list[str], str]:
    failures = [step for step in result.failures if step.kind is not Kind.CLEANUP]
    if fault is None or fault.tolerated:
        if culprit := next(
            (s for s in result.counted_steps if s.verdict is not Verdict.PASS), None
        ):
            return [], f"it must pass, but {culprit.id} is {culprit.verdict}"
        late = any(step.passed_on_retry for step in result.counted_steps)
        return [], "no step passed after a retry" if fault and not late else ""
    noticed = [step for step in failures if step.outcome.cause in _OBSERVED]
    names = list(dict.fromkeys(step.id for step in noticed))
    if crashed := [step.id for step in failures if step not in noticed]:
        return names, f"{crashed[0]} broke down under it, and observed nothing"
    if not noticed:
        return [], "no check failed"
    if fault.layer not in (None, *(step.layer for step in noticed)):
        return names, f"it was caught in {noticed[0].layer}, not in {fault.layer}"
    if fault.suite and not any(step.suite for step in noticed):
        return names, f"it was caught before {fault.suite} began"
    return names, ""
