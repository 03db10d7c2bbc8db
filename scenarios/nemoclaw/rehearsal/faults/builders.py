"""Short ways to say where a fault shows, and where it must be caught."""

from .....engine import Alteration, Fault, Layer

BASELINE = "cloud-nvidia-openclaw"
KEY_FREE = "openai-compatible-openclaw"


def on(profile: str = BASELINE, base: str = "ubuntu-repo-docker") -> str:
    return f"{base}__{profile}"


def played(scenario: str, where: Layer | str, table: str) -> list[Fault]:
    """Faults that the stand-in plays, as lines of `name: about`. `where` is a layer or a suite."""
    rows = (line.strip().split(": ", 1) for line in table.strip().splitlines())
    return [altered(name, about, scenario, where) for name, about in rows]


def altered(
    name: str, about: str, scenario: str, where: Layer | str, *alters: Alteration, begins: str = ""
) -> Fault:
    """A fault that changes observations. For a suite, it begins when the suites do."""
    if isinstance(where, Layer):
        return Fault(name, about, scenario, layer=where, alters=alters, begins=begins)
    begins = begins or ("suites" if alters else "")
    return Fault(
        name, about, scenario, layer=Layer.SUITE, suite=where, alters=alters, begins=begins
    )
