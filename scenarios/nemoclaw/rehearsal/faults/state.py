"""Faults of the expected state. Most begin only after the assertions have passed."""

from .....engine import Alteration, Fault, Layer
from .builders import KEY_FREE, FaultGroup, on

_BASELINE = FaultGroup(on(), Layer.STATE)
_NO_DOCKER = FaultGroup(on(base="ubuntu-repo-no-docker"), Layer.STATE)

FAULTS = [
    *_BASELINE.simulated("""
    container-stopped: Docker says that the container exited while the gateway says Ready.
    agent-gateway-down: The agent's own gateway dies after onboarding.
    agent-ignores-onboarded-provider: The agent keeps a built-in OpenAI default, with no key.
    agent-keeps-shared-route: A provider is attached, but the agent calls inference.local.
    status-healthy-route-broken: The route is broken while status calls it healthy.
    """),
    _BASELINE.altered(
        "cli-breaks-later",
        "nemoclaw no longer starts.",
        Alteration("^nemoclaw --version", status=1),
    ),
    _NO_DOCKER.altered(
        "gateway-appears-later",
        "A gateway is registered after onboarding failed.",
        Alteration("gateway list", r"\[\]", '[{"name": "nemoclaw"}]'),
    ),
    _NO_DOCKER.altered(
        "sandbox-appears-later",
        "A sandbox is registered after onboarding failed.",
        Alteration("-type f -print0", r"\A", r"/sandboxes.json\0"),
        Alteration("^/sandboxes.json", r"\A", '{"sandboxes": {"ghost": {}}}'),
    ),
    _BASELINE.altered(
        "registry-names-other-agent",
        "The registry calls the agent Hermes.",
        Alteration("sandboxes.json", '"agent": null', '"agent": "hermes"'),
    ),
    _BASELINE.altered(
        "route-changes-provider-later",
        "The route moves to another provider.",
        Alteration("inference get|sandbox provider list", "nvidia-prod", "openai-api"),
    ),
    FaultGroup(on(f"{KEY_FREE}-kimi"), Layer.STATE).altered(
        "route-changes-model-later",
        "The route moves to another model.",
        Alteration("inference get", "kimi-k2.6", "other"),
    ),
    _BASELINE.altered(
        "provider-loses-key",
        "The gateway's provider holds no key any more.",
        Alteration("provider list", r'"NVIDIA_INFERENCE_API_KEY"', ""),
    ),
    _BASELINE.altered(
        "policy-dropped-later",
        "The gateway loses the sandbox's network policy.",
        Alteration("sandbox get", "network_policies", "other"),
    ),
    FaultGroup(on("cloud-nvidia-openclaw-token-rotation"), Layer.STATE).altered(
        "fingerprint-dropped-later",
        "The registry loses its tokens' fingerprints.",
        Alteration("sandboxes.json", "credentialHash", "other"),
    ),
    Fault(
        "inference-flaky-once",
        "The first request through the route gets HTTP 503.",
        on(),
        tolerated=True,
    ),
]
