"""Faults that the inference suites must catch."""

from .....engine import Alteration, Fault
from .builders import HERMES, KEY_FREE, FaultGroup, on

_OPEN, _GPU = on(f"{KEY_FREE}-open"), on("local-ollama-openclaw", "gpu-repo-docker-cdi")
_CLOUD = FaultGroup(on(), "suite.cloud-inference")
_COMPATIBLE = FaultGroup(on(KEY_FREE), "suite.openai-compatible-inference")
_ROUTING = FaultGroup(on(KEY_FREE), "suite.inference-routing")
_KIMI = FaultGroup(on(f"{KEY_FREE}-kimi"), "suite.kimi-compatibility")
_OLLAMA = FaultGroup(_GPU, "suite.local-ollama-inference")
_PROXY = FaultGroup(_GPU, "suite.ollama-auth-proxy")

FAULTS = [
    *_CLOUD.simulated("""
    models-list-empty: inference.local lists no models.
    ssh-refused: sandbox exec works, but the sandbox closes every SSH connection.
    model-echoes-prompt: The model repeats the prompt instead of answering it.
    agent-falls-back-to-embedded: The gateway never pairs, so OpenClaw answers without it.
    """),
    _CLOUD.altered(
        "scope-upgrade-never-approved",
        "The agent's gateway lacks a scope and refuses every turn, so OpenClaw answers without it.",
        Alteration("openclaw agent", r"\A(?=\{)", "scope upgrade pending approval\n"),
    ),
    Fault(
        "scope-upgrade-pending",
        "The agent's turns wait for a scope, until `recover` approves it.",
        on(),
        tolerated=True,
    ),
    *_COMPATIBLE.simulated("""
    route-skips-endpoint: Another provider answers in place of the chosen endpoint.
    agent-has-direct-provider: OpenClaw's config has a second provider that skips the gateway.
    proxy-header-reaches-provider: A header for the proxy is passed on to the endpoint.
    agent-command-misses-gateway: OpenClaw cannot reach its gateway, and answers without it.
    """),
    *FaultGroup(on(f"{KEY_FREE}-telegram"), _COMPATIBLE.caught_in).simulated(
        "bot-route-not-tried: Onboarding with a channel never tries the route from the sandbox."
    ),
    _COMPATIBLE.altered(
        "registry-has-other-endpoint",
        "The registry names another endpoint.",
        Alteration("sandboxes.json", "/v1", "/v2"),
    ),
    *_ROUTING.simulated("""
    route-keeps-callers-model: The route passes on whichever model a caller names.
    placeholder-reaches-provider: The gateway adds the key, but passes the placeholder on too.
    provider-open-on-every-port: The attached provider's rule opens its whole host.
    provider-open-to-every-program: The attached provider's rule names no program.
    provider-host-open-to-agent: A rule opens the provider's host to Node.js, but not to curl.
    provider-host-open-to-openclaw: A rule opens the provider's host to the openclaw command.
    route-forwards-any-path: The route adds the key to requests that are not for inference.
    """),
    _ROUTING.altered(
        "provider-host-open",
        "The sandbox reaches the provider directly, and gets the provider's own 401.",
        Alteration(r"/models\?", r"(?s)\A.*", r"{}\n401"),
    ),
    _ROUTING.altered(
        "provider-host-only-unreachable",
        "A direct request to the provider times out, which does not show that it is denied.",
        Alteration(r"/models\?", r"(?s)\A.*", r"\n000", status=28),
    ),
    _ROUTING.altered(
        "status-names-other-route",
        "status shows a model that the gateway does not route to.",
        Alteration("status --json", "seatrial/scripted", "seatrial/earlier"),
    ),
    _ROUTING.altered(
        "status-forgets-recorded-route",
        "status shows the live route, but no recorded one.",
        Alteration("status --json", r'"recordedRoute": \{[^}]*\}', '"recordedRoute": null'),
    ),
    _ROUTING.altered(
        "status-healthy-key-refused",
        "status calls inference healthy, and exits 0, while the provider refuses the key.",
        Alteration("status --json", '"ok": false', '"ok": true', status=0),
    ),
    *FaultGroup(_OPEN, "suite.inference-switch").simulated("""
    switch-leaves-agent-on-old-model: The route has the new model, the agent's config the old.
    switch-not-reloaded: The config has the new model, but the running agent keeps the old.
    switch-not-served: Every record has the new model, but requests still go to the old.
    switch-skips-registry: The registry keeps the old model.
    switch-skips-saved-run: The saved onboarding keeps the old model.
    switch-leaves-stale-hash: .config-hash still has the old config's hash.
    switch-restarts-agent: The agent is restarted although its API stays the same.
    switch-back-ignored: A second switch reports success and does nothing.
    switch-provider-down: Every attempt to verify the new model gets HTTP 503.
    switch-skips-verification: A model that the endpoint does not serve is accepted.
    refused-switch-half-applied: A refused switch stays in the registry.
    refused-switch-exit-zero: A refused switch exits 0.
    """),
    *FaultGroup(on(HERMES), "suite.inference-switch").simulated(
        "switch-leaves-trusted-hash: The hash that Hermes checks when it starts is the old one."
    ),
    Fault(
        "switch-flaky-once",
        "The first attempt to verify the new model gets HTTP 503.",
        _OPEN,
        suite="suite.inference-switch",
        tolerated=True,
    ),
    *_KIMI.simulated("""
    kimi-merged-tool-call: Three commands that Kimi joined run as one tool call.
    kimi-merged-call-kept-too: The joined call runs as well as its three separate commands.
    kimi-turn-unfinished: The turn ends after its tool calls, with no answer.
    kimi-results-unnamed: Tool results go back to Kimi without the tool's name.
    kimi-compat-missing: The config has no request settings for Kimi.
    kimi-compat-ignored: The config has Kimi's request settings, but requests do not.
    kimi-plugin-disabled: The plugin for Kimi is not enabled.
    kimi-plugin-not-loaded: The plugin for Kimi is enabled, but its folder is not named.
    kimi-reasoning-shown: Kimi's reasoning is part of the agent's answer.
    """),
    _KIMI.altered(
        "kimi-not-listed",
        "The route's list of models lacks Kimi.",
        Alteration("/v1/models", "kimi-k2.6", "other"),
    ),
    *_OLLAMA.simulated("""
    ollama-runs-on-cpu: Ollama loads none of the model onto the GPU.
    onboard-skips-cuda-test: Onboarding records the GPU as verified, but never tests CUDA.
    gpu-thread-names-denied: The policy keeps CUDA from naming its threads.
    ollama-token-in-agent-log: The proxy's token is logged in the sandbox during a turn.
    """),
    _OLLAMA.altered(
        "sandbox-cuda-unusable",
        "The sandbox has a GPU, but its CUDA test failed.",
        Alteration("sandboxes.json", '"verified"', '"failed"'),
    ),
    _OLLAMA.altered(
        "ollama-model-not-pulled",
        "The route names a model that Ollama does not have.",
        Alteration("/api/tags", ":latest", ":other"),
    ),
    _OLLAMA.altered(
        "ollama-agent-answers-nothing",
        "The route works, but the agent's turn on the local model has no text.",
        Alteration("openclaw agent", r'"text": "\d+"', '"text": ""'),
    ),
    *_PROXY.simulated("""
    ollama-proxy-open-route: /api/tags answers without a token.
    ollama-proxy-takes-any-token: The proxy requires a token, but accepts any.
    ollama-proxy-passes-only-openai: The proxy does not pass on Ollama's own /api/generate.
    ollama-token-readable: Every user of the machine can read the proxy's token.
    ollama-open-to-containers: Ollama's own port answers containers, which need no token.
    ollama-restart-new-token: A restarted proxy has a token that the gateway does not know.
    """),
    _PROXY.altered(
        "ollama-proxy-drops-chat",
        "The proxy lists models, but loses the text of a chat's answer.",
        Alteration(r"^http://127\.0\.0\.1:\d+/v1/chat", r'"content": "\d+"', '"content": ""'),
    ),
]
