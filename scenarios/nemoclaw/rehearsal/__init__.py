"""NemoClaw's rehearsal: the `standin` that replaces the product, and the `faults` that break it."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ....engine import StandIn
from .faults import all_faults
from .releases import SETTING, default_release

__all__ = ["all_faults", "stand_in"]

_ONBOARDING_SECONDS = 20
_TURN_SECONDS = 10


@contextmanager
def stand_in(
    folder: Path,
    faults: Sequence[str],
    axes: Mapping[str, str],
    *,
    settings: Mapping[str, object] | None = None,
    suites: Sequence[str] = (),
) -> Generator[StandIn]:
    """Set up the stand-in in `folder`, and serve its Docker socket until the block ends."""
    from .standin.machine import build, serve_docker

    release = (settings or {}).get(SETTING) or default_release(
        faults, suites, axes.get("agent", "")
    )
    machine = build(folder, faults, axes.get("platform"), str(release))
    with serve_docker(machine):
        yield StandIn(
            path=[machine.bin],
            environment={"DOCKER_HOST": machine.docker_host},
            secrets=machine.secrets,
            settings={
                # Whatever the user has set, a rehearsal never runs a real NemoClaw.
                "nemoclaw.checkout": str(machine.checkout),
                "nemoclaw.command": "nemoclaw",
                "nemoclaw.timeout": _ONBOARDING_SECONDS,
                "nemoclaw.release": None,
                "nemoclaw.upgrade_from": None,
                "nemoclaw.launchable_ref": "main",
                "nemoclaw.public_tunnels": True,  # its cloudflared and its curl stay on loopback
                "nemoclaw.turn_seconds": _TURN_SECONDS,
            },
            overlay=machine.overlay,
            asked_about=machine.faults_asked_about,
        )
