"""Shows scenarios that run side by side as if they ran one after another."""

from ..engine import events
from ..engine.journal import Listener
from ..engine.results import RunResult


class InTurn:
    """A listener of the journal. It passes one scenario's events on, and holds the others'."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._held: dict[str, list[events.Event]] = {}

    def __call__(self, event: events.Event, run: RunResult) -> None:
        if not isinstance(event, events.ScenarioEvent):
            self._listener(event, run)
            return
        self._held.setdefault(event.scenario, []).append(event)
        for name, held in list(self._held.items()):
            while held:
                self._listener(held.pop(0), run)
            if run.scenarios[name].finished is None:
                break
            del self._held[name]
