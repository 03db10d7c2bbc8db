"""Faults of the expected state. Most strike only once the assertions have passed."""

from .....engine import Alteration, Fault, Layer
from .builders import KEY_FREE, altered, on, played


def _late(name: str, about: str, *alters: Alteration, scenario: str = on()) -> Fault:
    return altered(name, about, scenario, Layer.STATE, *alters, begins="expected-state")


_NO_DOCKER = on(base="ubuntu-repo-no-docker")

FAULTS = [
    *played(
        on(),
        Layer.STATE,
        """
        container-stopped: Docker says that the container exited while the gateway says Ready.
        agent-gateway-down: The agent's own gateway dies after onboarding.
        agent-ignores-onboarded-provider: The agent keeps a built-in OpenAI default, with no key.
        status-healthy-route-broken: inference.local is broken while status calls it healthy.
        """,
    ),
    _late(
        "cli-breaks-later", "nemoclaw stops starting.", Alteration("^nemoclaw --version", status=1)
    ),
    _late(
        "gateway-appears-later",
        "A gateway is registered after onboarding failed.",
        Alteration("gateway list", r"\[\]", '[{"name": "nemoclaw"}]'),
        scenario=_NO_DOCKER,
    ),
    _late(
        "sandbox-appears-later",
        "A sandbox is registered after onboarding failed.",
        Alteration("-type f -print0", r"\A", r"/sandboxes.json\0"),
        Alteration("^/sandboxes.json", r"\A", '{"sandboxes": {"ghost": {}}}'),
        scenario=_NO_DOCKER,
    ),
    _late(
        "registry-names-other-agent",
        "The registry calls the agent Hermes.",
        Alteration("sandboxes.json", '"agent": null', '"agent": "hermes"'),
    ),
    _late(
        "route-changes-provider-later",
        "The route moves to another provider.",
        Alteration("inference get", "nvidia-prod", "openai-api"),
    ),
    _late(
        "route-changes-model-later",
        "The route moves to another model.",
        Alteration("inference get", "kimi-k2.6", "other"),
        scenario=on(f"{KEY_FREE}-kimi"),
    ),
    _late(
        "provider-loses-key",
        "The gateway's provider holds no key any more.",
        Alteration("provider list", r'"NVIDIA_INFERENCE_API_KEY"', ""),
    ),
    _late(
        "policy-dropped-later",
        "The gateway loses the sandbox's network policy.",
        Alteration("sandbox get", "network_policies", "other"),
    ),
    _late(
        "fingerprint-dropped-later",
        "The registry loses its tokens' fingerprints.",
        Alteration("sandboxes.json", "credentialHash", "other"),
        scenario=on("cloud-nvidia-openclaw-token-rotation"),
    ),
    Fault(
        "inference-flaky-once",
        "The first request through inference.local gets HTTP 503.",
        on(),
        tolerated=True,
    ),
]
