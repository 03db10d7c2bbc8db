"""How claims are written, and the scenarios that several areas name."""

from collections.abc import Iterator, Mapping

from .....engine import Replaces, Step

BASELINE = "ubuntu-repo-docker__cloud-nvidia-openclaw"
HERMES = "ubuntu-repo-docker__cloud-nvidia-hermes"
OLLAMA = "gpu-repo-docker-cdi__local-ollama-openclaw"
COMPATIBLE = "ubuntu-repo-docker__openai-compatible-openclaw"
LAUNCHABLE = "brev-launchable-remote__cloud-nvidia-openclaw"


def either(variant: str) -> str:
    """An NVIDIA scenario or its key-free twin, for an assertion in which the model has no part."""
    return f"ubuntu-repo-docker__*-openclaw-{variant}"


def claims(
    script: str,
    scenario: str,
    replaced: Mapping[Step, str] | Mapping[Step | tuple[Step, ...], str],
    after: Step | None = None,
) -> Iterator[Replaces]:
    """`replaced` gives each check the IDs or globs of its assertions, separated by spaces.

    Checks in a tuple replace them together: one of them fails whenever such an assertion would.
    """
    for checks, ids in replaced.items():
        for check in checks if isinstance(checks, tuple) else [checks]:
            yield Replaces(check, f"test-{script}.sh", ids.split(), scenario=scenario, after=after)
