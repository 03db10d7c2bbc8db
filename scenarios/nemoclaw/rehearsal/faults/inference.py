"""Faults that the inference suites must catch."""

from .....engine import Alteration, Fault
from .builders import KEY_FREE, altered, on, played

_ROUTING, _SWITCH = "suite.inference-routing", "suite.inference-switch"
_KIMI = "suite.kimi-compatibility"
_LOCAL, _PROXY = "suite.local-ollama-inference", "suite.ollama-auth-proxy"
_ON_OPEN, _ON_KIMI = on(f"{KEY_FREE}-open"), on(f"{KEY_FREE}-kimi")
_ON_GPU = on("local-ollama-openclaw", "gpu-repo-docker-cdi")

FAULTS = [
    *played(
        on(),
        "suite.cloud-inference",
        """
        models-list-empty: inference.local lists no models.
        model-echoes-prompt: The model repeats the prompt instead of answering it.
        """,
    ),
    altered(
        "scope-upgrade-never-approved",
        "The agent's gateway refuses every turn for want of a scope, and OpenClaw answers alone.",
        on(),
        "suite.cloud-inference",
        Alteration("openclaw agent", r"\A(?=\{)", "scope upgrade pending approval\n"),
    ),
    Fault(
        "scope-upgrade-pending",
        "The agent's turns wait for a scope, until `recover` approves it.",
        on(),
        tolerated=True,
    ),
    *played(
        on(KEY_FREE),
        "suite.openai-compatible-inference",
        """
        route-skips-endpoint: Another provider answers in place of the chosen endpoint.
        """,
    ),
    altered(
        "registry-has-other-endpoint",
        "The registry names another endpoint.",
        on(KEY_FREE),
        "suite.openai-compatible-inference",
        Alteration("sandboxes.json", "/v1", "/v2"),
    ),
    *played(
        on(KEY_FREE),
        _ROUTING,
        """
        route-keeps-callers-model: The route passes on whichever model a caller names.
        route-forwards-any-path: The route adds the key to requests that are not for inference.
        """,
    ),
    altered(
        "provider-host-open",
        "The sandbox reaches the provider directly, and gets the provider's own 401.",
        on(KEY_FREE),
        _ROUTING,
        Alteration(r"/models\?", r"(?s)\A.*", r"{}\n401"),
    ),
    altered(
        "provider-host-only-unreachable",
        "A direct request to the provider times out, which does not show that it is denied.",
        on(KEY_FREE),
        _ROUTING,
        Alteration(r"/models\?", r"(?s)\A.*", r"\n000", status=28),
    ),
    altered(
        "status-names-other-route",
        "status shows a model that the gateway does not route to.",
        on(KEY_FREE),
        _ROUTING,
        Alteration("status --json", "seatrial/scripted", "seatrial/earlier"),
    ),
    altered(
        "status-forgets-recorded-route",
        "status names the live route, and has none on record.",
        on(KEY_FREE),
        _ROUTING,
        Alteration("status --json", r'"recordedRoute": \{[^}]*\}', '"recordedRoute": null'),
    ),
    altered(
        "status-healthy-key-refused",
        "status calls inference healthy, and exits 0, while the provider refuses the key.",
        on(KEY_FREE),
        _ROUTING,
        Alteration("status --json", '"ok": false', '"ok": true', status=0),
    ),
    *played(
        _ON_OPEN,
        _SWITCH,
        """
        switch-leaves-agent-on-old-model: The route has the new model, the agent's config the old.
        switch-not-reloaded: The config has the new model, but the running agent keeps the old.
        switch-not-served: Every record has the new model, but requests still go to the old.
        switch-skips-registry: The registry keeps the old model.
        switch-skips-saved-run: The saved onboarding keeps the old model.
        switch-leaves-stale-hash: .config-hash is that of the config before the switch.
        switch-restarts-agent: The agent is restarted although its API stays the same.
        switch-back-ignored: A second switch reports success and does nothing.
        switch-provider-down: Every attempt to verify the new model gets HTTP 503.
        switch-skips-verification: A model that the endpoint does not serve is accepted.
        refused-switch-half-applied: A refused switch stays in the registry.
        refused-switch-exit-zero: A refused switch exits 0.
        """,
    ),
    Fault(
        "switch-flaky-once",
        "The first attempt to verify the new model gets HTTP 503.",
        _ON_OPEN,
        suite=_SWITCH,
        tolerated=True,
    ),
    *played(
        _ON_KIMI,
        _KIMI,
        """
        kimi-merged-tool-call: Three commands run as the one call into which Kimi joined them.
        kimi-merged-call-kept-too: The joined call runs beside the three that were split from it.
        kimi-turn-unfinished: The turn ends after its tool calls, with no answer.
        kimi-results-unnamed: Tool results go back to Kimi without the tool's name.
        kimi-compat-missing: The config has no request settings for Kimi.
        kimi-compat-ignored: The config has Kimi's request settings, but requests do not.
        kimi-plugin-disabled: The plugin for Kimi is not enabled.
        kimi-reasoning-shown: Kimi's reasoning is part of the agent's answer.
        """,
    ),
    altered(
        "kimi-not-listed",
        "The route's list of models lacks Kimi.",
        _ON_KIMI,
        _KIMI,
        Alteration("/v1/models", "kimi-k2.6", "other"),
    ),
    *played(
        _ON_GPU,
        _LOCAL,
        """
        ollama-runs-on-cpu: Ollama loads none of the model onto the GPU.
        ollama-token-in-agent-log: The proxy's token is logged in the sandbox during a turn.
        """,
    ),
    altered(
        "sandbox-cuda-unusable",
        "The sandbox has a GPU, but its CUDA test failed.",
        _ON_GPU,
        _LOCAL,
        Alteration("sandboxes.json", '"verified"', '"failed"'),
    ),
    altered(
        "ollama-model-not-pulled",
        "The route names a model that Ollama does not have.",
        _ON_GPU,
        _LOCAL,
        Alteration("/api/tags", ":latest", ":other"),
    ),
    altered(
        "ollama-agent-answers-nothing",
        "The route works, but the agent's turn on the local model has no text.",
        _ON_GPU,
        _LOCAL,
        Alteration("openclaw agent", r'"text": "\d+"', '"text": ""'),
    ),
    *played(
        _ON_GPU,
        _PROXY,
        """
        ollama-proxy-open-route: /api/tags answers without a token.
        ollama-proxy-takes-any-token: The proxy wants a token, but does not compare it.
        ollama-token-readable: Every user of the machine can read the proxy's token.
        ollama-open-to-containers: Ollama's own port answers containers, which need no token.
        ollama-restart-new-token: A restarted proxy has a token that the gateway does not know.
        """,
    ),
    altered(
        "ollama-proxy-drops-chat",
        "The proxy lists models, but loses the text of a chat's answer.",
        _ON_GPU,
        _PROXY,
        Alteration(r"^http://127\.0\.0\.1:\d+/v1/chat", r'"content": "\d+"', '"content": ""'),
    ),
]
