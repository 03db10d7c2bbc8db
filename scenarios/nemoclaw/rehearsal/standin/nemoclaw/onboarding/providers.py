"""The provider that onboarding was asked for: its key, its validation and its route."""

import base64

from ...core import Exit, Json, NotSimulated, fault, getenv, say, warn
from ...gateway import Gateway
from ...services import ollama
from ...services.ollama import OLLAMA
from ...services.provider import CHAT, NVIDIA_URL, OTHER_MODEL, call_provider, chat_body
from .request import KEY_VARIABLE, Request

NVIDIA, COMPATIBLE = "nvidia-prod", "compatible-endpoint"


def describe(request: Request) -> Json:
    """The route, as the registry and the session record it."""
    if request.provider == "custom":
        name, url, variable = COMPATIBLE, getenv("NEMOCLAW_ENDPOINT_URL"), "COMPATIBLE_API_KEY"
    elif request.provider == "build":
        name, url, variable = NVIDIA, NVIDIA_URL, KEY_VARIABLE
    elif request.provider == "ollama":
        url = f"http://host.openshell.internal:{ollama.proxy_port()}/v1"
        name, variable = OLLAMA, ollama.PROXY_TOKEN_VARIABLE
    else:
        raise NotSimulated(f"the provider {request.provider}")
    route: Json = {"provider": name, "model": request.model, "endpointUrl": url}
    if name == OLLAMA:
        route |= {"sandboxGpuEnabled": True, "sandboxGpuProof": {"status": "verified"}}
    return route | {"credentialEnv": variable, "preferredInferenceApi": "openai-completions"}


def validate(route: Json, key: str) -> None:
    """Exit unless the provider answers with this key."""
    if route["provider"] == OLLAMA:
        return ollama.pull_model(route["model"])
    label = (
        "NVIDIA Endpoints" if route["provider"] == NVIDIA else "Other OpenAI-compatible endpoint"
    )
    if fault("onboard-prints-key"):
        for show in (say, warn):
            show(f"  Using key {key} ({base64.b64encode(key.encode()).decode()})")
    if not key:
        missing = f"{route['credentialEnv']} (or NEMOCLAW_PROVIDER_KEY)"
        raise Exit(f"  {missing} is required for {label} in non-interactive mode.")
    if route["provider"] == NVIDIA and not key.startswith("nvapi-"):
        raise Exit("  Invalid NVIDIA API key. Must start with nvapi-")
    probe = chat_body("Reply with exactly: OK")
    status, _ = call_provider(route["endpointUrl"], key, route["model"], CHAT, probe)
    if status != 200:
        found = f"HTTP {status}" if status else "curl failed (exit 7)"
        raise Exit(
            f"  {label} endpoint validation failed.\n"
            f"  Validation probe summary: Chat Completions API: {found}."
        )


def attach(gateway: Gateway, route: Json, key: str) -> None:
    """Store the key in the gateway, and route inference to the provider."""
    if route["provider"] == OLLAMA:
        ollama.ensure_proxy()
        key = ollama.proxy_token()
    model = OTHER_MODEL if fault("route-differs-from-registry") else route["model"]
    gateway.state["route"] = {"provider": route["provider"], "model": model}
    gateway.state["endpoints"][route["provider"]] = route["endpointUrl"]
    gateway.save()
    if not fault("provider-not-in-gateway"):
        kind = "nvidia" if route["provider"] == NVIDIA else "openai"
        gateway.add_provider(route["provider"], kind, route["credentialEnv"], key)
