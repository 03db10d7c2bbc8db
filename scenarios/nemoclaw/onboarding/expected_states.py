"""Expected states: the facts that must be true of an instance after onboarding."""

from collections.abc import Mapping

from ....engine import OPTIONAL, ExpectedFailure, ExpectedState, Group, Probe
from ..support.channels import channel_facts
from . import assertions
from . import state_probes as probes

# What suites commonly require of a state.
SANDBOX_UP = {"sandbox.status": "running"}
RUNNING = {"gateway.health": "healthy", "sandbox.status": "running"}
ANSWERING = RUNNING | {"inference.expected": "available"}

_NAMES = {"nvidia": "cloud", "ollama": "local-ollama", "openai-compatible": "openai-compatible"}


def ready(
    provider: str, agent: str, variant: str = "", more: Mapping[Probe, object] | None = None
) -> ExpectedState:
    """The state of a working sandbox, with any `more` facts."""
    return ExpectedState(
        "-".join(filter(None, [_NAMES[provider], agent, variant, "ready"])),
        {
            probes.cli_installed: True,
            probes.gateway_presence: "present",
            probes.gateway_health: "healthy",
            probes.sandbox_presence: "present",
            probes.sandbox_status: "running",
            probes.sandbox_agent: agent,
            probes.inference_availability: "available",
            probes.inference_provider: provider,
            probes.inference_route: "inference-local",
            probes.inference_mode: "gateway-routed",
            probes.credentials_presence: "present",
            probes.credentials_storage: "gateway-managed",
            probes.policy_engine: "supported",
            **(more or {}),
        },
        description="The sandbox runs, and its agent reaches its model through the gateway.",
    )


def with_channel(provider: str, agent: str, channel: str) -> ExpectedState:
    """A working sandbox with one messaging channel."""
    return ready(provider, agent, channel, channel_facts(channel))


def rotated(provider: str) -> ExpectedState:
    """A working sandbox whose bots' tokens have been replaced."""
    facts = {**channel_facts("telegram"), probes.token_history: "rotated"}
    return ready(provider, "openclaw", "rotated", facts)


def upgraded(state: ExpectedState) -> ExpectedState:
    """The same state, with an older release's sandbox beside it."""
    facts = {**state.facts, probes.earlier_sandbox: "registered"}
    description = f"{state.description} An older release's sandbox is there too."
    return ExpectedState(f"{state.id}-after-upgrade", facts, description=description)


OPENCLAW = ready("nvidia", "openclaw")
HERMES = ready("nvidia", "hermes")
OLLAMA = ready("ollama", "openclaw")
COMPATIBLE = ready("openai-compatible", "openclaw")
KIMI = ready(
    "openai-compatible", "openclaw", "kimi", {probes.inference_model: "moonshotai/kimi-k2.6"}
)


def _refused(
    id: str, step: str, reason: str, message: str, *groups: Group, gateway: str, sandbox: str
) -> ExpectedState:
    fails = assertions.REFUSES_TO_BEGIN if step == "notice" else assertions.FAILS_AT_STEP
    absent = [assertions.NO_GATEWAY] if gateway == "absent" else []
    absent += [assertions.NO_SANDBOX] if sandbox == "absent" else []
    return ExpectedState(
        id,
        {
            probes.cli_installed: True,
            probes.gateway_presence: gateway,
            probes.sandbox_presence: sandbox,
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
    """A refusal at provider selection, by which time the gateway may be running."""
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
# A 403 alone does not tell a user that the key is the cause.
UNKNOWN_KEY = _at_the_provider(
    "unknown-key", r"(?s)endpoint validation failed.*HTTP (401|403.*(?i:credential|authorization))"
)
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
