"""The three phases of a scenario, each with an orchestrator that runs its steps.

A step that fails or is blocked can halt the scenario. Later steps then do not run, and their
outcomes name that step. The halt passes from each orchestrator to the next.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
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


@dataclass
class Orchestrator(ABC):
    """Runs the stages of one phase, until something halts the scenario."""

    plan: ScenarioPlan
    session: Session
    executor: Executor
    halt: Outcome | None
    """Once set, the outcome of every later step. It passes to the next phase."""

    @abstractmethod
    def run(self) -> None:
        """Run the phase's stages in order."""

    def begin(self, stage: Stage) -> list[PlannedStep]:
        """Start a stage, and return its steps."""
        self.session.journal.append(StageStarted(scenario=self.plan.id, stage=stage))
        self.session.machine.start_faults(stage)
        return self.plan.steps_of(stage)

    def run_steps(self, steps: Sequence[PlannedStep]) -> list[tuple[PlannedStep, Outcome]]:
        """Run the steps unless the scenario is halted, and return each with its outcome."""
        if self.halt:
            return self.skip(steps, self.halt)
        outcomes = {p.number: self._inherit(p) for p in steps if self._is_inherited(p)}
        outcomes |= self.executor.run(
            [(p.number, p.step) for p in steps if p.number not in outcomes]
        )
        return [(planned, outcomes[planned.number]) for planned in steps]

    def skip(
        self, steps: Sequence[PlannedStep], outcome: Outcome
    ) -> list[tuple[PlannedStep, Outcome]]:
        """Give the steps this outcome without running them."""
        return [(planned, self.executor.skip(planned.number, outcome)) for planned in steps]

    def run_required(self, steps: Sequence[PlannedStep]) -> None:
        """Run steps on which everything later depends. Anything but a pass halts the scenario."""
        self._halt_after(
            self.run_steps(steps), (Verdict.FAIL, Verdict.BLOCKED, Verdict.NOT_EXECUTED)
        )

    def run_actions(self, steps: Sequence[PlannedStep]) -> None:
        """Run the actions one by one. Checks that stand together between two actions all run."""
        flow = [p for p in steps if p.step.kind is not Kind.REQUIREMENT and p.group is None]
        for _, batch in groupby(flow, lambda p: p.step.kind is Kind.ACTION and p.number):
            self.run_required(list(batch))

    def run_checks(self, steps: Sequence[PlannedStep]) -> None:
        """Run every check, whatever the others find. A failure halts the later layers."""
        checks = [planned for planned in steps if planned.step.kind is Kind.CHECK]
        self._halt_after(self.run_steps(checks), (Verdict.FAIL, Verdict.NOT_EXECUTED))

    def _is_inherited(self, planned: PlannedStep) -> bool:
        """A read-only check that the kept instance's run did not have is run now."""
        step, kept = planned.step, self.session.record.kept
        is_new = kept is not None and step.id not in kept.outcomes
        return planned.inherited and not (is_new and step.kind is Kind.CHECK and step.read_only)

    def _inherit(self, planned: PlannedStep) -> Outcome:
        kept = self.session.record.kept
        assert kept is not None, "only a kept instance is reused"
        outcome = inherited_outcome(kept, planned.step.id)
        return self.executor.skip(planned.number, outcome, inherited=kept.runs[0])

    def _halt_after(
        self, results: list[tuple[PlannedStep, Outcome]], halting: Sequence[Verdict]
    ) -> None:
        for verdict in halting:
            for planned, outcome in results:
                if outcome.verdict is verdict:
                    self.halt = self.halt or dependent_outcome(planned, outcome)


def dependent_outcome(planned: PlannedStep, outcome: Outcome) -> Outcome:
    """The outcome of the steps that depended on one that did not pass."""
    name = planned.step.id
    if outcome.verdict is Verdict.FAIL:
        return Outcome.not_executed("earlier-failure", f"{name} failed in {planned.layer}", name)
    if outcome.verdict is Verdict.BLOCKED:
        return replace(outcome, follows=outcome.follows or name)
    return outcome


class EnvironmentOrchestrator(Orchestrator):
    """Checks the requirements, sets up the base, and runs the base's checks."""

    def run(self) -> None:
        steps = self.begin(Stage.BASE_SETUP)
        # All are asked before any halts the rest, so that one run names everything that is missing.
        self.run_required([s for s in steps if s.step.kind is Kind.REQUIREMENT])
        self.run_actions(steps)
        self.run_checks([planned for planned in steps if planned.group])


class OnboardingOrchestrator(Orchestrator):
    """Onboards, writes `context.env`, and then checks the onboarding and the expected state."""

    def run(self) -> None:
        self.run_actions(self.begin(Stage.ONBOARDING))
        self.begin(Stage.CONTEXT)
        journal = self.session.journal
        journal.append(ContextEmitted(scenario=self.plan.id, facts=self.session.facts))
        write_context(journal, self.plan.id)
        self.run_checks(self.begin(Stage.ASSERTIONS))
        self.run_checks(self.begin(Stage.STATE))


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
            self.run_steps([planned for planned in own if not planned.guards_state])
            self.run_checks([planned for planned in own if planned.guards_state])

    def _unobserved_state(self, suite: Suite) -> Outcome | None:
        """Why the suite cannot run, if the probe of a fact that it requires was blocked."""
        results = self.session.journal.result.scenarios[self.plan.id].steps
        required = {f"state.{key}" for key in suite.requires_state}
        for planned in self.plan.steps_of(Stage.STATE):
            outcome = results[planned.number].outcome
            if planned.step.id in required and not outcome.passed:
                return dependent_outcome(planned, outcome)
        return None


ORCHESTRATORS: dict[Phase, type[Orchestrator]] = {
    Phase.ENVIRONMENT: EnvironmentOrchestrator,
    Phase.ONBOARDING: OnboardingOrchestrator,
    Phase.RUNTIME: RuntimeOrchestrator,
}
