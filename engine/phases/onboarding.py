"""The onboarding phase: onboard, emit the context, then judge the flow and the state."""

from ..events import ContextEmitted
from ..reports import write_context
from ..vocabulary import Stage
from .orchestrator import Orchestrator


class OnboardingOrchestrator(Orchestrator):
    def run(self) -> None:
        self.perform_actions(self.begin(Stage.ONBOARDING))
        self.begin(Stage.CONTEXT)
        journal = self.session.journal
        journal.append(ContextEmitted(scenario=self.plan.id, facts=self.session.facts))
        write_context(journal, self.plan.id)
        self.perform_checks(self.begin(Stage.ASSERTIONS))
        self.perform_checks(self.begin(Stage.STATE))
