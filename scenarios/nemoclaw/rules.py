"""This pack's compatibility rules."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...engine import ScenarioPlan

if TYPE_CHECKING:
    from ...onboarding import Translation


def manifest_fits_scenario(plan: ScenarioPlan) -> str | None:
    """A verdict carries the scenario's name, so a manifest may not turn it into another one."""
    from ...onboarding import Translation

    choices = plan.profile and plan.profile.value
    if not isinstance(choices, Translation):
        return None
    conflicts = [
        f"{key} is {stated} where the scenario has {actual or 'none'}"
        for key, stated, actual in _statements(plan, choices)
        if stated and stated != actual
    ]
    if not conflicts:
        return None
    return (
        f"In the manifest {plan.manifest}, {'; '.join(conflicts)}. "
        "Change the manifest, or choose a scenario that fits it (see `seatrial list`)."
    )


def _statements(
    plan: ScenarioPlan, choices: "Translation"
) -> Iterator[tuple[str, str | None, str | None]]:
    """Each key of the manifest, with what it says and what the scenario does."""
    axes, setup = plan.axes, choices.setup
    yield "onboarding.agent", choices.agent, axes.get("agent", choices.agent)
    yield "onboarding.provider", choices.provider, axes.get("provider", choices.provider)
    performed = f"{plan.failure.step}-negative" if plan.failure else None
    yield "onboarding.lifecycle", choices.lifecycle, axes.get("lifecycle", performed)
    yield "platform.os", setup.get("os"), axes.get("platform")
    yield "platform.executionTarget", setup.get("execution_target"), "local"
    yield "runtime.gpuRuntime", setup.get("gpu"), axes.get("gpu")
    if axes.get("install") != "existing":
        yield "install.source", setup.get("install"), axes.get("install")
    if setup.get("daemon") != "optional":
        daemon = axes.get("runtime", "").removeprefix("docker-")
        yield "runtime.containerDaemon", setup.get("daemon"), daemon
