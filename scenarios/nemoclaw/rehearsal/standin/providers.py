"""The provider that onboarding was asked for: its key, its validation and its route."""

import base64

from . import inference, local_models
from .gateway import Gateway
from .local_models import OLLAMA
from .request import KEY_VARIABLE, Request
from .world import Exit, Json, NotPlayed, World, say, setting, warn

NVIDIA, COMPATIBLE = "nvidia-prod", "compatible-endpoint"


def describe(request: Request) -> Json:
    """What the registry and the saved run keep of it."""
    if request.provider == "custom":
        name, url, variable = COMPATIBLE, setting("NEMOCLAW_ENDPOINT_URL"), "COMPATIBLE_API_KEY"
    elif request.provider == "build":
        name, url, variable = NVIDIA, inference.NVIDIA_URL, KEY_VARIABLE
    elif request.provider == "ollama":
        url = f"http://host.openshell.internal:{local_models.proxy_port()}/v1"
        name, variable = OLLAMA, local_models.TOKEN_VARIABLE
    else:
        raise NotPlayed(f"the provider {request.provider}")
    route: Json = {"provider": name, "model": request.model, "endpointUrl": url}
    if name == OLLAMA:
        route |= {"sandboxGpuEnabled": True, "sandboxGpuProof": {"status": "verified"}}
    return route | {"credentialEnv": variable, "preferredInferenceApi": "openai-completions"}


def validate(world: World, route: Json, key: str) -> None:
    if route["provider"] == OLLAMA:
        return local_models.pull(world, route["model"])
    label = (
        "NVIDIA Endpoints" if route["provider"] == NVIDIA else "Other OpenAI-compatible endpoint"
    )
    if world.fault("onboard-prints-key"):
        for show in (say, warn):
            show(f"  Using key {key} ({base64.b64encode(key.encode()).decode()})")
    if not key:
        missing = f"{route['credentialEnv']} (or NEMOCLAW_PROVIDER_KEY)"
        raise Exit(f"  {missing} is required for {label} in non-interactive mode.")
    if route["provider"] == NVIDIA and not key.startswith("nvapi-"):
        raise Exit("  Invalid NVIDIA API key. Must start with nvapi-")
    probe = inference.question("Reply with exactly: OK")
    status, _ = inference.provider(
        world, route["endpointUrl"], key, route["model"], inference.CHAT, probe
    )
    if status != 200:
        found = f"HTTP {status}" if status else "curl failed (exit 7)"
        raise Exit(
            f"  {label} endpoint validation failed.\n"
            f"  Validation probe summary: Chat Completions API: {found}."
        )


def attach(gateway: Gateway, route: Json, key: str) -> None:
    fault = gateway.world.fault
    if route["provider"] == OLLAMA:
        local_models.ensure_proxy(gateway.world)
        key = local_models.token()
    model = inference.OTHER_MODEL if fault("route-differs-from-registry") else route["model"]
    gateway.state["route"] = {"provider": route["provider"], "model": model}
    gateway.state["endpoints"][route["provider"]] = route["endpointUrl"]
    gateway.save()
    if not fault("provider-not-in-gateway"):
        kind = "nvidia" if route["provider"] == NVIDIA else "openai"
        gateway.add_provider(route["provider"], kind, route["credentialEnv"], key)
