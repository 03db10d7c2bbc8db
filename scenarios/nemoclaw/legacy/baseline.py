"""An install, one onboarding, and the first things that are tried with it."""

from ..environment import install_checks
from ..environment.requirements import docker_running
from ..onboarding import state_probes
from ..onboarding.assertions import created, policy
from ..suites import smoke
from ..suites.inference import cloud
from ..suites.lifecycle import logs, operations
from .common import BASELINE, claims

# Maps call this one mapped already. Claiming it lets a log be compared, and closes no gap.
_ASK_FOR_DOCKER = (
    *("full-e2e", "cloud-onboard-e2e", "cloud-inference-e2e", "double-onboard", "onboard-resume"),
    *("onboard-repair", "sandbox-survival", "shields-config", "messaging-providers"),
)

CLAIMS = [
    *(c for s in _ASK_FOR_DOCKER for c in claims(s, "*", {docker_running: "docker.is.running"})),
    *claims(
        "messaging-providers",
        "*",
        {
            install_checks.cli_installed: "nemoclaw.installed.at.*",
            install_checks.openshell_installed: "openshell.installed.*",
        },
    ),
    *claims(
        "cloud-onboard-e2e",
        "ubuntu-curl-docker__*",
        {
            install_checks.cli_installed: "nemoclaw.*on.path*",
            install_checks.openshell_installed: "openshell.*on.path*",
            install_checks.cli_help: "nemoclaw.help.*",
        },
    ),
    *claims(
        "cloud-inference-e2e",
        BASELINE,
        {cloud.route_answers: "chat.completion.* live.chat.*"},
    ),
    *claims(
        "full-e2e",
        BASELINE,
        {
            install_checks.cli_installed: "nemoclaw.installed.at.* nemoclaw.*on.path*",
            install_checks.openshell_installed: "openshell.installed.* openshell.*on.path*",
            install_checks.cli_help: "nemoclaw.help.*",
            smoke.listed: "nemoclaw.list.*",
            smoke.reports_healthy: "nemoclaw.sandbox.name.status.*",
            created.provider_configured: "inference.*configured.* openshell.inference.get.*",
            state_probes.policy_engine.step: (
                "policy.applied.* no.network.policy.* openshell.policy.*"
            ),
            policy.presets_applied: "policy.presets.*",
            cloud.route_answers: "routing.inference.local.*",
            cloud.agent_answers: "live.openclaw.agent.*",
        },
    ),
    *claims(
        "full-e2e",
        "*",
        {
            logs.logs_are_recent: "nemoclaw.logs.*",
            operations.destroy_clears: "*.after.destroy sandbox.sandbox.name.removed",
        },
    ),
]
