"""Helpers that define faults."""

from dataclasses import dataclass

from .....engine import Alteration, Fault, Layer

BASELINE = "cloud-nvidia-openclaw"
HERMES = "cloud-nvidia-hermes"
KEY_FREE = "openai-compatible-openclaw"


def on(profile: str = BASELINE, base: str = "ubuntu-repo-docker") -> str:
    """The ID of the scenario that has this profile on this base."""
    return f"{base}__{profile}"


@dataclass(frozen=True)
class FaultGroup:
    """Makes the faults that one scenario shows, and that one layer or suite must catch."""

    scenario: str
    caught_in: Layer | str

    def simulated(self, table: str) -> list[Fault]:
        """Faults that the stand-in simulates, from lines of `name: description`."""
        rows = (line.strip().split(": ", 1) for line in table.strip().splitlines())
        return [self.altered(name, description) for name, description in rows]

    def altered(self, name: str, description: str, *alters: Alteration, begins: str = "") -> Fault:
        """A fault that changes observations. In the state or a suite, it begins with that stage."""
        where = self.caught_in
        layer, suite = (where, None) if isinstance(where, Layer) else (Layer.SUITE, where)
        if alters and not begins:
            begins = {Layer.SUITE: "suites", Layer.STATE: "expected-state"}.get(layer, "")
        return Fault(
            name, description, self.scenario, layer=layer, suite=suite, alters=alters, begins=begins
        )
