"""What the modules of claims share."""

from collections.abc import Iterator, Mapping

from ....engine import Replaces, Step

BASELINE = "ubuntu-repo-docker__cloud-nvidia-openclaw"


def claims(script: str, scenario: str, replaced: Mapping[Step, str]) -> Iterator[Replaces]:
    """Each check comes with its assertions' IDs, with spaces between them."""
    for check, ids in replaced.items():
        yield Replaces(check, f"test-{script}.sh", ids.split(), scenario=scenario)
