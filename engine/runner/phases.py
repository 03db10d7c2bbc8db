"""The three phases of a scenario, each with an orchestrator that runs its steps.

A step that fails or is blocked can halt the scenario. Every later step then gets an outcome that
names it, in place of running, and the halt passes from each orchestrator to the next.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from ..authoring.parts import Suite
from ..authoring.plan import PlannedStep, ScenarioPlan
from ..enums import Kind, Phase, Stage, Verdict
from ..execution.executor import Executor
from ..execution.session import Session
from ..journal.events import ContextEmitted, StageStarted
from ..outcome import Outcome
from ..reports.writer import write_context
from .reuse import inherited_outcome


class Orchestrator(ABC):
    """Runs the stages of one phase, until something halts the scenario."""

    def __init__(
        self, plan: ScenarioPlan, session: Session, executor: Executor, halt: Outcome | None
    ) -> None:
        self.plan = plan
        self.session = session
        self.halt = halt
        """Once set, what every later step gets in place of running. It passes to the next phase."""
        self._executor = executor

    @abstractmethod
    def run(self) -> None: ...

    def begin(self, stage: Stage) -> list[PlannedStep]:
        self.session.journal.append(StageStarted(scenario=self.plan.id, stage=stage))
        self.session.machine.begin(stage)
        return self.plan.steps_of(stage)

    def perform(self, steps: Sequence[PlannedStep]) -> list[tuple[PlannedStep, Outcome]]:
        if self.halt:
            return self.skip(steps, self.halt)
        outcomes = {
            planned.number: self._inherit(planned) for planned in steps if planned.inherited
        }
        outcomes |= self._executor.run((p.number, p.step) for p in steps if not p.inherited)
        return [(planned, outcomes[planned.number]) for planned in steps]

    def skip(
        self, steps: Sequence[PlannedStep], outcome: Outcome
    ) -> list[tuple[PlannedStep, Outcome]]:
        return [(planned, self._executor.skip(planned.number, outcome)) for planned in steps]

    def perform_needed(self, steps: Sequence[PlannedStep]) -> None:
        """Run steps on which everything later depends."""
        self._halt_after(self.perform(steps), (Verdict.FAIL, Verdict.BLOCKED, Verdict.NOT_EXECUTED))

    def perform_actions(self, steps: Sequence[PlannedStep]) -> None:
        """The actions, one by one. Checks that stand together between them all run."""
        flow = [p for p in steps if p.step.kind is not Kind.REQUIREMENT and p.group is None]
        for _, batch in groupby(flow, lambda p: p.step.kind is Kind.ACTION and p.number):
            self.perform_needed(list(batch))

    def perform_checks(self, steps: Sequence[PlannedStep]) -> None:
        """Every check runs, whatever its siblings find. A failure halts the later layers."""
        checks = [planned for planned in steps if planned.step.kind is Kind.CHECK]
        self._halt_after(self.perform(checks), (Verdict.FAIL, Verdict.NOT_EXECUTED))

    def _inherit(self, planned: PlannedStep) -> Outcome:
        kept = self.session.record.kept
        assert kept is not None, "only a kept instance is reused"
        outcome = inherited_outcome(kept, planned.step.id)
        return self._executor.skip(planned.number, outcome, inherited=kept.runs[0])

    def _halt_after(
        self, results: list[tuple[PlannedStep, Outcome]], halting: Sequence[Verdict]
    ) -> None:
        for verdict in halting:
            for planned, outcome in results:
                if outcome.verdict is verdict:
                    self.halt = self.halt or consequence(planned, outcome)


def consequence(planned: PlannedStep, outcome: Outcome) -> Outcome:
    """What becomes of the steps that depended on one that did not pass."""
    name = planned.step.id
    if outcome.verdict is Verdict.FAIL:
        return Outcome.not_executed("earlier-failure", f"{name} failed in {planned.layer}", name)
    if outcome.verdict is Verdict.BLOCKED:
        return replace(outcome, follows=outcome.follows or name)
    return outcome


class EnvironmentOrchestrator(Orchestrator):
    """Can this target run the scenario, and does the base come up?"""

    def run(self) -> None:
        steps = self.begin(Stage.BASE_SETUP)
        # All are asked before any halts the rest, so that one run names everything that is missing.
        self.perform_needed([s for s in steps if s.step.kind is Kind.REQUIREMENT])
        self.perform_actions(steps)
        self.perform_checks([planned for planned in steps if planned.group])


class OnboardingOrchestrator(Orchestrator):
    """Onboards, writes `context.env`, and then checks the onboarding and the expected state."""

    def run(self) -> None:
        self.perform_actions(self.begin(Stage.ONBOARDING))
        self.begin(Stage.CONTEXT)
        journal = self.session.journal
        journal.append(ContextEmitted(scenario=self.plan.id, facts=self.session.facts))
        write_context(journal, self.plan.id)
        self.perform_checks(self.begin(Stage.ASSERTIONS))
        self.perform_checks(self.begin(Stage.STATE))


class RuntimeOrchestrator(Orchestrator):
    """Runs the feature suites on the onboarded instance."""

    def run(self) -> None:
        steps = self.begin(Stage.SUITES)
        for suite in self.plan.suites:
            own = [planned for planned in steps if planned.suite == suite.id]
            if not self.halt and (unobserved := self._unobserved_state(suite)):
                self.skip(own, unobserved)
                continue
            # A failed check stops nothing. Only a broken state does.
            self.perform([planned for planned in own if not planned.guards_state])
            self.perform_checks([planned for planned in own if planned.guards_state])

    def _unobserved_state(self, suite: Suite) -> Outcome | None:
        """Why the suite cannot run, if the probe of a fact that it requires was blocked."""
        results = self.session.journal.result.scenarios[self.plan.id].steps
        required = {f"state.{key}" for key in suite.requires_state}
        for planned in self.plan.steps_of(Stage.STATE):
            outcome = results[planned.number].outcome
            if planned.step.id in required and not outcome.passed:
                return consequence(planned, outcome)
        return None


ORCHESTRATORS: dict[Phase, type[Orchestrator]] = {
    Phase.ENVIRONMENT: EnvironmentOrchestrator,
    Phase.ONBOARDING: OnboardingOrchestrator,
    Phase.RUNTIME: RuntimeOrchestrator,
}
