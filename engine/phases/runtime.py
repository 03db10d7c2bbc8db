"""The runtime phase: feature suites on the onboarded instance."""

from ..outcome import Outcome
from ..parts import Suite
from ..vocabulary import Stage
from .orchestrator import Orchestrator, consequence


class RuntimeOrchestrator(Orchestrator):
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
