"""The scenarios: which base meets which onboarding, and what must then hold."""

from ...engine import Base, ExpectedState, Onboarding, Scenario
from . import bases, profiles, states
from .checks import BASE_INSTALLED, ONBOARDED
from .suites import CLOUD_INFERENCE, CREDENTIALS, SMOKE


def _scenario(
    base: Base, onboarding: Onboarding, state: ExpectedState, description: str
) -> Scenario:
    return (
        Scenario(f"{base.id}__{onboarding.id}", description)
        .base(base)
        .onboarding(onboarding)
        .expects(state)
        .asserts(BASE_INSTALLED)
    )


def _working(base: Base, onboarding: Onboarding, state: ExpectedState, agent: str) -> Scenario:
    description = f"NemoClaw installs, onboards {agent}, and the agent answers."
    scenario = _scenario(base, onboarding, state, description)
    return scenario.asserts(*ONBOARDED).suites(SMOKE, CLOUD_INFERENCE, CREDENTIALS)


SCENARIOS = [
    _working(
        bases.UBUNTU_REPO_DOCKER,
        profiles.CLOUD_NVIDIA_OPENCLAW,
        states.CLOUD_OPENCLAW_READY,
        "OpenClaw",
    ).alias("ubuntu-repo-cloud-openclaw"),
    _working(
        bases.UBUNTU_REPO_DOCKER,
        profiles.CLOUD_NVIDIA_HERMES,
        states.CLOUD_HERMES_READY,
        "Hermes",
    ).alias("ubuntu-repo-cloud-hermes"),
    _scenario(
        bases.UBUNTU_REPO_NO_DOCKER,
        profiles.CLOUD_NVIDIA_OPENCLAW,
        states.PREFLIGHT_FAILURE_NO_SANDBOX,
        "Without Docker, onboarding stops at preflight, says why, and leaves nothing.",
    ).alias("ubuntu-no-docker-preflight-negative"),
]
