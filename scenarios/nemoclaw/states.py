"""Expected states: the shape that an instance must have, fact by fact."""

from ...engine import ExpectedFailure, ExpectedState
from .checks import FAILED_CLEANLY, probes


def _cloud_ready(agent: str) -> ExpectedState:
    return ExpectedState(
        f"cloud-{agent}-ready",
        {
            probes.cli_installed: True,
            probes.gateway_presence: "present",
            probes.gateway_health: "healthy",
            probes.sandbox_presence: "present",
            probes.sandbox_status: "running",
            probes.sandbox_agent: agent,
            probes.inference_availability: "available",
            probes.inference_provider: "nvidia",
            probes.inference_route: "inference-local",
            probes.inference_mode: "gateway-routed",
            probes.credentials_presence: "present",
            probes.credentials_storage: "gateway-managed",
            probes.policy_engine: "supported",
        },
        description="The sandbox runs, and its agent reaches NVIDIA through the gateway.",
    )


CLOUD_OPENCLAW_READY = _cloud_ready("openclaw")
CLOUD_HERMES_READY = _cloud_ready("hermes")

PREFLIGHT_FAILURE_NO_SANDBOX = ExpectedState(
    "preflight-failure-no-sandbox",
    {
        probes.cli_installed: True,
        probes.gateway_presence: "absent",
        probes.sandbox_presence: "absent",
    },
    description="The CLI is installed, and nothing else exists.",
    failure=ExpectedFailure(
        step="preflight",
        reason="docker-missing",
        message=(
            "Docker is not reachable|could not talk to the Docker daemon"
            "|Cannot connect to the Docker daemon"
        ),
        groups=FAILED_CLEANLY,
        reads_secrets=False,
    ),
)
