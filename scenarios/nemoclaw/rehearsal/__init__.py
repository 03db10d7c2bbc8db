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
# The first two need a manifest with a channel or with Brave. Cleanup makes up for the third.
_SHOWN_BY_NONE = {"bot-token-in-sandbox-env", "brave-key-in-agent-config", "destroy-leaves-sandbox"}
_SCENARIOS = dict.fromkeys(_SHOWN_WITHOUT_DOCKER, _NO_DOCKER) | dict.fromkeys(_SHOWN_BY_NONE)
_ONBOARDING_SECONDS = 20

FAULTS = [Fault(name, text, _SCENARIOS.get(name, _BASELINE)) for name, text in DESCRIPTIONS.items()]


@contextmanager
def stand_in(folder: Path, faults: Sequence[str]) -> Generator[StandIn]:
    from .standin.machine import build, serve_docker

    machine = build(folder, [name for name in faults if name in DESCRIPTIONS])
    with serve_docker(machine):
        yield StandIn(
            path=[machine.bin],
            environment={"DOCKER_HOST": machine.docker_host},
            secrets=machine.secrets,
            settings={
                # Whatever the operator has set, a rehearsal never runs a real NemoClaw.
                "nemoclaw.checkout": str(machine.checkout),
                "nemoclaw.command": "nemoclaw",
                "nemoclaw.timeout": _ONBOARDING_SECONDS,
            },
            overlay=machine.overlay,
        )
