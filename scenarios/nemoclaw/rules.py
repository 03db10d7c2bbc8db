"""This pack's compatibility rules."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...engine import ScenarioPlan
from .suites.lifecycle.operations import OPERATIONS

if TYPE_CHECKING:
    from ...onboarding import Translation

_SYSTEMS = {"macos": "macos", "wsl": "wsl"}
_IN_THE_MANIFEST = (
    "double-provider-switch",
    "token-rotation",
    "policy-custom-missing-presets-negative",
)


def manifest_fits_scenario(plan: ScenarioPlan) -> str | None:
    """Refuse a manifest that would turn the scenario into a different one."""
    from ...onboarding import Translation

    choices = plan.profile and plan.profile.value
    if not isinstance(choices, Translation):
        return None
    if needed := _missing_choice(plan, choices):
        return f"The manifest {plan.manifest} lacks {needed}, which this scenario is about. Add it."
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


def pair_is_supported(plan: ScenarioPlan) -> str | None:
    """Refuse a flow on a base that has no Docker, or that already has a sandbox."""
    if plan.base is None or plan.onboarding is None or "lifecycle" not in plan.axes:
        return None
    flow = f"The onboarding {plan.onboarding.id} is a multi-step flow"
    if plan.base.negative:
        return (
            f"{flow}, and on {plan.base.id} it would stop at preflight. Choose a base with Docker."
        )
    if plan.base.id == "ubuntu-upgrade-from-version-docker":
        return (
            f"{flow} for an empty machine, and {plan.base.id} has a sandbox. Choose another base."
        )
    return None


def destroy_comes_last(plan: ScenarioPlan) -> str | None:
    """Refuse a suite after the one that destroys the sandbox, since it could only fail."""
    if OPERATIONS in plan.suites[:-1]:
        return f"{OPERATIONS.id} destroys the sandbox, so name it after {plan.suites[-1].id}."
    return None


def _missing_choice(plan: ScenarioPlan, choices: "Translation") -> str | None:
    lifecycle, channel = plan.axes.get("lifecycle"), plan.axes.get("messaging")
    if lifecycle in _IN_THE_MANIFEST and choices.lifecycle is None:
        return f"the lifecycle {lifecycle}"
    if channel and channel not in choices.channels:
        return f"the channel {channel}"
    return "web search" if "search" in plan.axes and not choices.web_search else None


def _statements(
    plan: ScenarioPlan, choices: "Translation"
) -> Iterator[tuple[str, str | None, str | None]]:
    """Each manifest key, with its value and the scenario's."""
    axes, setup = plan.axes, choices.setup
    platform = axes.get("platform", "")
    yield "onboarding.agent", choices.agent, axes.get("agent", choices.agent)
    yield "onboarding.provider", choices.provider, axes.get("provider", choices.provider)
    performed = f"{plan.failure.step}-negative" if plan.failure else None
    yield "onboarding.lifecycle", choices.lifecycle, axes.get("lifecycle", performed)
    yield "platform.os", setup.get("os"), _SYSTEMS.get(platform, "ubuntu")
    where = "remote" if platform == "brev" else "local"
    yield "platform.executionTarget", setup.get("execution_target"), where
    yield "runtime.gpuRuntime", setup.get("gpu"), "cdi" if "docker-cdi" in plan.runner else None
    if axes.get("install") != "existing":
        yield "install.source", setup.get("install"), axes.get("install")
    if setup.get("daemon") != "optional":
        daemon = "missing" if axes.get("runtime") == "docker-missing" else "running"
        yield "runtime.containerDaemon", setup.get("daemon"), daemon
