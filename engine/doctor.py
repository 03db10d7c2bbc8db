"""What a target can run now. It asks each scenario's requirements, which only read."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from ..clients.targets import Target, TransportError
from .catalog import Catalog
from .deadline import Deadline
from .environment import make_redactor
from .events import RunStarted
from .executor import Executor
from .journal import Journal
from .ledger import Site
from .machines import TargetSpec, open_machine, reach, remove_rehearsal, temporary_folder
from .outcome import Outcome
from .plan import Plan, ScenarioPlan
from .prints import diverting_prints
from .results import StepResult
from .session import Preferences, Session, new_token
from .stop import Stop
from .vocabulary import Cause, Json, Kind, Layer, Phase, Stage


@dataclass(frozen=True)
class Diagnosis:
    scenario: str
    unmet: list[StepResult]
    found: Json
    """What the requirements recorded of the machine."""


def diagnose(
    catalog: Catalog, plan: Plan, spec: TargetSpec, preferences: Preferences, stop: Stop
) -> list[Diagnosis]:
    with diverting_prints():
        return list(_diagnose(catalog, plan, spec, preferences, stop))


def _diagnose(
    catalog: Catalog, plan: Plan, spec: TargetSpec, preferences: Preferences, stop: Stop
) -> Iterator[Diagnosis]:
    with reach(spec) as host:
        try:
            host.environment  # noqa: B018  (connects)
        except TransportError as error:
            yield from (Diagnosis(s.id, [_unreachable(error)], {}) for s in plan.scenarios)
            return
        for scenario in plan.scenarios:
            yield examine(catalog, scenario, spec, host, preferences, stop)


def examine(
    catalog: Catalog,
    scenario: ScenarioPlan,
    spec: TargetSpec,
    host: Target,
    preferences: Preferences,
    stop: Stop,
) -> Diagnosis:
    journal = Journal(None, make_redactor(catalog, []))
    journal.append(
        RunStarted(
            run_id="doctor",
            seatrial="",
            target=spec.name,
            faults=[],
            options=[],
            tiers={scenario.id: scenario.tier.value},
            plan=Plan((scenario,)).document(),
        )
    )
    with ExitStack() as visit:
        # A kept rehearsal is left alone: a new one has the same abilities.
        folder = temporary_folder(new_token()) if spec.rehearsal else None
        if folder:
            visit.callback(remove_rehearsal, folder)
        opened = open_machine(spec, host, folder, catalog.packs.values(), axes=scenario.axes)
        site = Site(scenario.id, new_token(), list(scenario.packs), None, temporary=False)
        machine = visit.enter_context(opened)
        return _ask(Session(catalog, machine, journal, site, None, preferences), scenario, stop)


def _ask(session: Session, scenario: ScenarioPlan, stop: Stop) -> Diagnosis:
    session.adopt(scenario)
    deadline = Deadline.after(scenario.deadlines[Phase.ENVIRONMENT], "the diagnosis")
    asked = [(s.number, s.step) for s in scenario.steps if s.step.kind is Kind.REQUIREMENT]
    Executor(session, deadline, stop.outcome).run(asked)
    result = session.journal.result.scenarios[scenario.id]
    unmet = [result.steps[n] for n, _ in asked if not result.steps[n].outcome.passed]
    return Diagnosis(scenario.id, unmet, result.build)


def _unreachable(error: TransportError) -> StepResult:
    outcome = Outcome.failed(Cause.TRANSPORT, str(error))
    step = (0, "requires.target", Kind.REQUIREMENT, "The target answers.")
    return StepResult(*step, Stage.BASE_SETUP, Layer.BASE, outcome=outcome)
