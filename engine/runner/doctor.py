"""`doctor`: finds what a target can run now, by running each scenario's read-only requirements."""

from dataclasses import dataclass, replace
from functools import partial

from ...clients.targets import CommandResult, TransportError
from ..authoring.plan import NO_STAND_IN, Plan, ScenarioPlan
from ..authoring.steps import Step
from ..enums import Cause, Json, Kind, Phase
from ..execution.deadline import Deadline
from ..execution.executor import Executor
from ..execution.session import Session, SessionOptions, open_session
from ..journal.writer import Journal
from ..machine.machine import TargetSpec, connect
from ..machine.run_settings import RunSettings
from ..outcome import Outcome
from ..planning.catalog import Catalog
from ..workers.cancellation import Cancellation
from ..workers.descendants import Descendants
from ..workers.worker import Worker, WorkerChannel, follow


@dataclass(frozen=True)
class Diagnosis:
    """Whether one scenario can start."""

    scenario: str
    unmet: dict[str, Outcome]
    """By the requirement's ID."""
    found: Json
    """What the requirements recorded of the machine."""


def diagnose(
    catalog: Catalog, plan: Plan, spec: TargetSpec, run_settings: RunSettings, stop: Cancellation
) -> list[Diagnosis]:
    """Examine each scenario in a worker. One whose requirement ends the worker cannot start."""
    found: list[Diagnosis] = []
    descendants = Descendants()
    while (left := plan.scenarios[len(found) :]) and not stop.status:
        worker = Worker(partial(_diagnose, catalog, Plan(left), spec, run_settings))
        found += (item for item in follow(worker, stop) if isinstance(item, Diagnosis))
        if len(found) < len(plan.scenarios):
            died = Outcome.failed(Cause.HARNESS, f"the worker process {worker.failure}")
            found.append(Diagnosis(plan.scenarios[len(found)].id, {"requirements": died}, {}))
    descendants.stop()
    return found


def _diagnose(
    catalog: Catalog,
    plan: Plan,
    spec: TargetSpec,
    run_settings: RunSettings,
    channel: WorkerChannel,
) -> None:
    with connect(spec) as host:
        try:
            host.environment  # noqa: B018  (connects)
        except TransportError as error:
            unmet = {"requires.target": Outcome.failed(Cause.TRANSPORT, str(error))}
            for scenario in plan.scenarios:
                channel.send(Diagnosis(scenario.id, unmet, {}))
            return
        doctor = Doctor(
            SessionOptions.outside_a_run(catalog, spec, host, run_settings), channel.stop
        )
        for scenario in plan.scenarios:
            channel.send(doctor.examine(scenario))


class Doctor:
    """Runs requirements on one machine, which is assumed not to change meanwhile.

    Each distinct command is run once. So is each requirement, unless it reads its scenario's own
    axes, secrets or shared values.
    """

    def __init__(self, options: SessionOptions, stop: Cancellation) -> None:
        self._stop, self._journal = stop, Journal.discarding(options.journal.redactor)
        spec = replace(options.spec, folder=None)  # a kept rehearsal is left alone
        self._options = replace(
            options, spec=spec, journal=self._journal, ledger=None, run_cache=None
        )
        self._commands: dict[object, CommandResult] = {}
        self._answers: dict[object, tuple[Outcome, Json]] = {}

    def examine(self, scenario: ScenarioPlan) -> Diagnosis:
        """Run this scenario's requirements."""
        if self._options.spec.rehearsal:
            if not scenario.can_be_rehearsed:
                return Diagnosis(scenario.id, {"requires.real-target": NO_STAND_IN}, {})
            self._commands, self._answers = {}, {}  # each scenario gets another machine
        with open_session(self._options, scenario, command_cache=self._commands) as session:
            return self._ask(session, scenario)

    def _ask(self, session: Session, scenario: ScenarioPlan) -> Diagnosis:
        steps = {s.number: s.step for s in scenario.steps if s.step.kind is Kind.REQUIREMENT}

        def question(step: Step) -> object:
            return step.function, scenario.packs

        answers = {
            n: self._answers[q] for n, s in steps.items() if (q := question(s)) in self._answers
        }
        deadline = Deadline.after(scenario.deadlines[Phase.ENVIRONMENT], "the diagnosis")
        executor = Executor(session, deadline, self._stop.outcome)
        outcomes = executor.run((n, step) for n, step in steps.items() if n not in answers)
        for number, outcome in outcomes.items():
            state = executor.finished.get(number)
            answers[number] = outcome, state.build if state else {}
            if state and not state.is_scenario_specific:
                self._answers[question(steps[number])] = answers[number]
        redact = self._journal.redactor.redact
        unmet = {
            step.id: replace(
                outcome, message=redact(outcome.message), remedy=redact(outcome.remedy)
            )
            for number, step in steps.items()
            if not (outcome := answers[number][0]).passed
        }
        found = {name: value for _, build in answers.values() for name, value in build.items()}
        return Diagnosis(scenario.id, unmet, self._journal.redacted(found))
