"""What the orchestrators have in common: running steps until something halts the scenario."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from ..events import StageStarted
from ..executor import Executor
from ..keeping import inherited_outcome
from ..outcome import Outcome
from ..plan import PlannedStep, ScenarioPlan
from ..session import Session
from ..vocabulary import Kind, Stage, Verdict


class Orchestrator(ABC):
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
        kept = self.session.site.kept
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
