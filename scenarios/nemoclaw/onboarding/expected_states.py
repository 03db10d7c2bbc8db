"""Expected states: the shape that an instance must have, fact by fact."""

from collections.abc import Mapping

from ....engine import OPTIONAL, ExpectedFailure, ExpectedState, Group, Probe
from ..support.channels import channel_facts
from . import assertions, state_probes

# What suites commonly require of a state.
RUNNING = {"gateway.health": "healthy", "sandbox.status": "running"}
ANSWERING = RUNNING | {"inference.expected": "available"}

_NAMES = {"nvidia": "cloud", "ollama": "local-ollama", "openai-compatible": "openai-compatible"}


def ready(
    provider: str, agent: str, variant: str = "", more: Mapping[Probe, object] | None = None
) -> ExpectedState:
    return ExpectedState(
        "-".join(filter(None, [_NAMES[provider], agent, variant, "ready"])),
        {
            state_probes.cli_installed: True,
            state_probes.gateway_presence: "present",
            state_probes.gateway_health: "healthy",
            state_probes.sandbox_presence: "present",
            state_probes.sandbox_status: "running",
            state_probes.sandbox_agent: agent,
            state_probes.inference_availability: "available",
            state_probes.inference_provider: provider,
            state_probes.inference_route: "inference-local",
            state_probes.inference_mode: "gateway-routed",
            state_probes.credentials_presence: "present",
            state_probes.credentials_storage: "gateway-managed",
            state_probes.policy_engine: "supported",
            **(more or {}),
        },
        description="The sandbox runs, and its agent reaches its model through the gateway.",
    )


def with_channel(provider: str, agent: str, channel: str) -> ExpectedState:
    return ready(provider, agent, channel, channel_facts(channel))


def rotated(provider: str) -> ExpectedState:
    facts = {**channel_facts("telegram"), state_probes.token_history: "rotated"}
    return ready(provider, "openclaw", "rotated", facts)


def upgraded(state: ExpectedState) -> ExpectedState:
    facts = {**state.facts, state_probes.earlier_sandbox: "registered"}
    description = f"{state.description} An older release's sandbox is there too."
    return ExpectedState(f"{state.id}-after-upgrade", facts, description=description)


OPENCLAW = ready("nvidia", "openclaw")
HERMES = ready("nvidia", "hermes")
OLLAMA = ready("ollama", "openclaw")
COMPATIBLE = ready("openai-compatible", "openclaw")
KIMI = ready(
    "openai-compatible", "openclaw", "kimi", {state_probes.inference_model: "moonshotai/kimi-k2.6"}
)


def _refused(
    id: str, step: str, reason: str, message: str, *groups: Group, gateway: str, sandbox: str
) -> ExpectedState:
    fails = assertions.REFUSES_TO_BEGIN if step == "notice" else assertions.FAILS_AT_STEP
    absent = [assertions.NO_GATEWAY] * (gateway == "absent") + [assertions.NO_SANDBOX] * (
        sandbox == "absent"
    )
    return ExpectedState(
        id,
        {
            state_probes.cli_installed: True,
            state_probes.gateway_presence: gateway,
            state_probes.sandbox_presence: sandbox,
        },
        description="The CLI is installed, and onboarding left only what came before its refusal.",
        failure=ExpectedFailure(
            step=step,
            reason=reason,
            message=message,
            groups=[fails, *absent, *groups, assertions.NO_CREDENTIALS],
            reads_secrets=sandbox == "present",
        ),
    )


def _before_the_gateway(id: str, step: str, reason: str, message: str) -> ExpectedState:
    return _refused(id, step, reason, message, gateway="absent", sandbox="absent")


def _at_the_provider(reason: str, message: str) -> ExpectedState:
    """The gateway's step comes first, so it may run."""
    id, step = f"onboarding-failure-{reason}", "provider_selection"
    return _refused(
        id, step, reason, message, assertions.NO_PROVIDER, gateway=OPTIONAL, sandbox="absent"
    )


NO_DOCKER = _before_the_gateway(
    "preflight-failure-no-sandbox",
    "preflight",
    "docker-missing",
    "Docker is not reachable|could not talk to the Docker daemon"
    "|Cannot connect to the Docker daemon",
)
PORT_CONFLICT = _before_the_gateway(
    "onboarding-failure-gateway-port-conflict",
    "preflight",
    "gateway-port-conflict",
    r"Port \d+ is not available|Gateway port \d+ is occupied by|gateway\.port\.uncontested",
)
NO_NOTICE = _before_the_gateway(
    "onboarding-failure-notice-not-accepted",
    "notice",
    "notice-not-accepted",
    "requires --yes-i-accept-third-party-software",
)
INVALID_KEY = _at_the_provider("invalid-nvidia-key", "Invalid NVIDIA API key")
REJECTED_KEY = _at_the_provider("rejected-key", r"(?s)endpoint validation failed.*HTTP 401")
DEAD_ENDPOINT = _at_the_provider(
    "dead-endpoint", r"(?si)endpoint validation failed.*(connect|curl)"
)
NO_PRESETS = _refused(
    "onboarding-failure-policy-presets-required",
    "policies",
    "policy-presets-required",
    "NEMOCLAW_POLICY_PRESETS is required",
    assertions.NO_PRESETS,
    gateway="present",
    sandbox="present",
)
