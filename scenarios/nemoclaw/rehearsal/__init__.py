"""Puts the stand-in product on a rehearsal machine."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ....engine import Fault, StandIn
from .standin.faults import FAULTS as DESCRIPTIONS

_BASELINE = "ubuntu-repo-docker__cloud-nvidia-openclaw"
_NO_DOCKER = "ubuntu-repo-no-docker__cloud-nvidia-openclaw"
_SHOWN_WITHOUT_DOCKER = {
    "credentials-written-on-failure",
    "docker-down-exit-zero",
    "failure-at-wrong-step",
    "ghost-gateway-after-interrupt",
    "ghost-sandbox-after-failure",
    "preflight-stack-trace",
    "preflight-wrong-reason",
}

FAULTS = [
    Fault(name, description, _NO_DOCKER if name in _SHOWN_WITHOUT_DOCKER else _BASELINE)
    for name, description in DESCRIPTIONS.items()
]


@contextmanager
def stand_in(folder: Path, faults: Sequence[str]) -> Generator[StandIn]:
    from .standin.machine import build, serve_docker

    machine = build(folder, [name for name in faults if name in DESCRIPTIONS])
    with serve_docker(machine):
        yield StandIn(
            path=[machine.bin],
            environment={"DOCKER_HOST": machine.docker_host},
            secrets=machine.secrets,
            # Whatever the operator has set, a rehearsal never runs a real NemoClaw.
            settings={"nemoclaw.checkout": str(machine.checkout), "nemoclaw.command": "nemoclaw"},
            overlay=machine.overlay,
        )
