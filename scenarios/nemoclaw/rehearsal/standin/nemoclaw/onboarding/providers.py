"""The provider that onboarding was asked for: its key, its validation and its route."""

import base64
import hashlib
import re

from ...core import Exit, Json, NotSimulated, fault, getenv, say, since, warn, world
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
    if name == OLLAMA or "CDISpecDirs" in world.platform()["docker"]:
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
            f"  Validation probe summary: Chat Completions API: {found}.\n"
            "  Validation details were omitted to avoid exposing credentials."
        )


def plan_attachment(request: Request) -> Json:
    """The provider to attach to the sandbox. Empty if the sandbox uses the shared route."""
    route = describe(request)
    url, variable = route["endpointUrl"], route["credentialEnv"]
    profile_hash = hashlib.sha256(url.encode()).hexdigest()
    own_hash = hashlib.sha256(f"{url} {request.name}".encode()).hexdigest()
    # 127.0.0.1 is the stand-in's Docker bridge, so it counts as another machine's address.
    hosted = not re.match(r"\w+://(localhost|host\.openshell\.internal)\b", url)
    if route["provider"] == NVIDIA and since("0.0.132"):
        kind, name, profile = "Nvidia", "nemoclaw-nvidia-prod-v1", "nemoclaw-nvidia-inference-v1"
    elif not since("0.0.136"):
        return {}
    elif route["provider"] == COMPATIBLE and hosted and request.tier != "personal":
        kind, name = "Custom", f"nemoclaw-custom-{own_hash[:32]}"
        profile = f"nemoclaw-custom-{profile_hash[:32]}-v1"
    elif route["provider"] == OLLAMA and request.agent == "openclaw":
        kind, name = "Local", f"nemoclaw-local-v1-{own_hash[:24]}"
        profile = f"nemoclaw-local-authenticated-v1-{profile_hash[:24]}"
        variable = "NEMOCLAW_LOCAL_INFERENCE_TOKEN"
    else:
        return {}
    attachment = {"kind": kind, "name": name, "profile": profile, "variable": variable}
    return attachment | {"url": url.rstrip("/"), "model": routed_model(request)}


def routed_model(request: Request) -> str:
    """The model that requests will name when they reach the provider."""
    return OTHER_MODEL if fault("route-differs-from-registry") else request.model


def receipts(gateway: Gateway, attachment: Json) -> Json:
    """The registry's fields for an attachment, with None for each kind that it is not."""
    fields: Json = {
        f"native{kind}ProviderAttachment": None for kind in ("Nvidia", "Custom", "Local")
    }
    if attachment:
        fields[f"native{attachment['kind']}ProviderAttachment"] = {
            "schemaVersion": 1,
            "profileId": attachment["profile"],
            "providerName": attachment["name"],
            "providerId": gateway.state["providers"].get(attachment["name"], {}).get("id"),
        }
    return fields


def register(gateway: Gateway, request: Request) -> None:
    """Store the key in the gateway. Without an attachment, also set the shared route."""
    route, attachment, key = describe(request), plan_attachment(request), request.key
    if route["provider"] == OLLAMA:
        ollama.ensure_proxy()
        key = ollama.proxy_token()
    if attachment:
        name, kind, variable = attachment["name"], attachment["profile"], attachment["variable"]
    else:
        name, variable = route["provider"], route["credentialEnv"]
        kind = "nvidia" if name == NVIDIA else "openai"
        gateway.state["route"] = {"provider": name, "model": routed_model(request)}
    gateway.state["endpoints"][name] = route["endpointUrl"]
    gateway.save()
    if not fault("provider-not-in-gateway"):
        gateway.add_provider(name, kind, variable, key)
