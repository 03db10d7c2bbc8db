"""The environment phase: can this target run the scenario, and does the base come up?"""

from ..vocabulary import Kind, Stage
from .orchestrator import Orchestrator


class EnvironmentOrchestrator(Orchestrator):
    def run(self) -> None:
        steps = self.begin(Stage.BASE_SETUP)
        # All are asked before any halts the rest, so that one run names everything that is missing.
        self.perform_needed([s for s in steps if s.step.kind is Kind.REQUIREMENT])
        self.perform_actions(steps)
        self.perform_checks([planned for planned in steps if planned.group])
