"""Turns events into a result. A step stays NOT_EXECUTED until an event gives its outcome."""

from ..authoring.plan_document import StepDocument
from ..enums import Cause, Kind, Layer, RunStatus, Stage, Tier, Verdict
from ..outcome import Outcome
from . import events
from .known_failures import KnownFailure, unexpired
from .results import (
    UNFINISHED,
    GivenAnswer,
    NextAttempt,
    RunResult,
    ScenarioResult,
    StepResult,
    rerun_command,
)

_LEFT_UP = "Its instance was left up. `seatrial clean {}` removes it."


def apply_event(run: RunResult, event: events.Event) -> None:
    """Update a run's result with its next event."""
    match event:
        case events.RunStarted():
            _start(run, event)
        case events.RunResumed() if run.is_checklist:
            _resume(run)
        case events.RunFinished():
            _finish(run, event)
        case events.ScenarioEvent():
            _apply_to_scenario(scenario := run.scenarios[event.scenario], event)
            if run.known_failures and isinstance(event, events.StepFinished):
                step = scenario.steps[event.number]
                step.known = scenario.known_entry(step, unexpired(run.known_failures, run.started))
        case _:
            raise TypeError(type(event).__name__)


def _start(run: RunResult, event: events.RunStarted) -> None:
    run.id, run.seatrial, run.started = event.run_id, event.seatrial, event.time
    run.target, run.faults, run.plan = event.target, event.faults, event.plan
    run.options, run.is_checklist, run.shard = event.options, event.walked, event.shard
    run.scope, run.settings, run.allow_blocked = event.scope, event.settings, event.allow_blocked
    run.require_tier = Tier(event.require_tier) if event.require_tier else None
    run.known_failures = [KnownFailure(**entry) for entry in event.known_failures]
    run.origin = event.origin
    for plan in event.plan["scenarios"]:
        steps = [
            _planned(step, Stage(stage["id"]))
            for phase in plan["phases"]
            for stage in phase["stages"]
            for step in stage["steps"]
        ]
        run.scenarios[plan["id"]] = ScenarioResult(
            id=plan["id"],
            plan=plan,
            tier=Tier(event.tiers[plan["id"]]),
            rerun=event.rerun
            or rerun_command(plan["id"], event.options, is_checklist=event.walked),
            notes=list(plan["notes"]),
            steps={step.number: step for step in steps},
        )


def _planned(step: StepDocument, stage: Stage) -> StepResult:
    return StepResult(
        number=step["number"],
        id=step["id"],
        kind=Kind(step["kind"]),
        description=step["description"],
        stage=stage,
        layer=Layer(step["layer"]),
        group=step["group"],
        suite=step["suite"],
        manual=step.get("manual", False),
        owner=step.get("owner", ""),
    )


def _resume(run: RunResult) -> None:
    run.status, run.finished = RunStatus.UNFINISHED, None
    for scenario in run.scenarios.values():
        scenario.finished = None
        for step in scenario.steps.values():
            if step.finished is None:
                step.outcome = UNFINISHED


def _finish(run: RunResult, event: events.RunFinished) -> None:
    run.status, run.problem = RunStatus(event.status), event.problem
    # A killed run is closed by `clean`, at a time that says nothing about the run.
    run.finished = None if run.status is RunStatus.KILLED else event.time
    for scenario in run.scenarios.values():
        if scenario.kept and run.is_checklist and run.status is RunStatus.FINISHED:
            scenario.notes.remove(_LEFT_UP.format(scenario.kept))  # it was cleaned up first
            scenario.kept = ""
        for step in scenario.steps.values():
            if step.finished is None and run.status is not RunStatus.FINISHED:
                when = "before this began" if step.started is None else "while this was running"
                step.outcome = Outcome.not_executed(event.status, f"{event.status} {when}")


def _apply_to_scenario(scenario: ScenarioResult, event: events.ScenarioEvent) -> None:
    match event:
        case events.ScenarioStarted():
            scenario.started, scenario.target = event.time, event.target
        case events.ScenarioFinished():
            scenario.finished = event.time
        case events.StageStarted():
            scenario.stage = Stage(event.stage)
        case events.BuildRecorded():
            scenario.build.update(event.build)
        case events.Remarked():
            scenario.notes.append(event.text)
        case events.TierLowered() if Tier(event.tier).weaker_than(scenario.tier):
            scenario.tier = Tier(event.tier)
        case events.ContextEmitted():
            scenario.facts = event.facts
        case events.StateCaptured() if event.evidence:
            scenario.captures[event.id] = event.evidence[0]
        case events.InstanceKept():
            _keep(scenario, event.run_id)
        case events.FailedBefore():
            scenario.failed_before.append(event)
            scenario.notes.append(
                f"This is a rerun. In {event.run_id}, at tier {event.tier}, {event.id} failed in "
                f"{event.layer}: {event.message}"
            )
        case events.MarkersRead():
            scenario.steps[event.number].markers = [(Verdict(v), text) for v, text in event.markers]
        case events.PairsTried():
            tried = {(pair[0], pair[-1]): event.applies for pair in event.pairs}
            scenario.steps[event.number].pairs.update(tried)
        case events.StepAdded():
            added = StepResult(
                event.number,
                event.id,
                Kind(event.kind),
                event.description,
                Stage.CLEANUP,
                Layer.CLEANUP,
            )
            scenario.steps.setdefault(event.number, added)
        case events.StepStarted():
            step = scenario.steps[event.number]
            step.writing = event.evidence
            if step.verdict is not Verdict.FAIL:  # a cleanup that is tried again keeps its failure
                step.started = event.time
        case events.RetryScheduled():
            attempt = NextAttempt(event.attempt, event.attempts, event.time + event.delay)
            scenario.steps[event.number].next_attempt = attempt
        case events.Answered():
            _answer(scenario.steps[event.number], event)
            scenario.facts = {k: v for k, v in (scenario.facts | event.facts).items() if v}
        case events.StepFinished():
            _finish_step(step := scenario.steps[event.number], event)
            if step.kind is Kind.COLLECTOR and step.verdict in (Verdict.FAIL, Verdict.BLOCKED):
                place = f" at {event.source}" * bool(event.source)
                scenario.notes.append(f"The collector {step.id} failed{place}: {event.message}")
        case _:
            pass


def _keep(scenario: ScenarioResult, run_id: str) -> None:
    """The cleanup that waits is no part of the verdict, until `clean` runs it."""
    scenario.kept = run_id
    scenario.notes.append(_LEFT_UP.format(run_id))
    for number, step in list(scenario.steps.items()):
        if step.kind is Kind.CLEANUP and step.finished is None:
            del scenario.steps[number]


def _answer(step: StepResult, event: events.Answered) -> None:
    if not step.manual:
        raise ValueError(f"{step.id} is not a manual step")
    step.started, step.outcome = event.time, UNFINISHED  # even a FAIL can be corrected
    _finish_step(step, event)
    step.answers.append(GivenAnswer(step.outcome, event.time, event.tester, event.via))


def _finish_step(step: StepResult, event: events.StepFinished) -> None:
    step.evidence = list(dict.fromkeys(step.evidence + event.evidence))
    step.writing, step.next_attempt = [], None
    if step.verdict is Verdict.FAIL:
        return  # a cleanup that `clean` later completes still failed its run
    step.finished, step.expectations, step.retries = event.time, event.expectations, event.retries
    step.inherited, step.expectations_met = event.inherited, event.expectations_met
    step.last_error = event.last_error
    step.outcome = Outcome(
        verdict=Verdict(event.verdict),
        message=event.message,
        cause=Cause(event.cause) if event.cause else None,
        reason=event.reason,
        remedy=event.remedy,
        expected=event.expected,
        observed=event.observed,
        follows=event.follows,
        location=event.location,
        source=event.source,
        diff=event.diff,
    )
