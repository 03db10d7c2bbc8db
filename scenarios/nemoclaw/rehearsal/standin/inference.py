"""The route behind `inference.local`, and the scripted provider at its far end."""

import json
import re

from . import outside
from .gateway import Gateway
from .outside import Response
from .world import World, new_id

DEFAULT_MODEL = "nvidia/nemotron-3-super-120b-a12b"
OTHER_MODEL = "meta/llama-3.3-70b-instruct"
CHAT = "/v1/chat/completions"
NVIDIA_URL = "https://integrate.api.nvidia.com/v1"


def route(gateway: Gateway, path: str, body: str) -> Response:
    """Pass a sandbox's request on, with the gateway's own key and model."""
    world, target = gateway.world, gateway.state["route"]
    if path not in (CHAT, "/v1/models") and not world.fault("route-forwards-any-path"):
        return 403, {"error": "connection not allowed by policy"}
    usable = target and target["provider"] in gateway.state["providers"]
    if not usable or world.fault("status-healthy-route-broken"):
        return 400, {"error": "no compatible inference route available"}
    if world.fault_once("inference-flaky-once"):
        return 503, {"error": "inference service unavailable"}
    url = gateway.state["endpoints"].get(target["provider"], NVIDIA_URL)
    if world.fault("route-skips-endpoint"):
        url = NVIDIA_URL
    key = world.secrets["NVIDIA_INFERENCE_API_KEY"] if world.fault("route-skips-endpoint") else ""
    model = gateway.state.get("servedModel", target["model"])
    if body and world.fault("route-keeps-callers-model"):
        model = json.loads(body).get("model", model)
    status, reply = provider(
        world, url, key or gateway.credential(target["provider"]), model, path, body
    )
    return (status, reply) if status else (503, {"error": "inference service unavailable"})


def provider(world: World, url: str, key: str, model: str, path: str, body: str) -> Response:
    """An endpoint on loopback is really asked. Any other is played here."""
    if world.fault("provider-down") or world.fault_once("validation-flaky-once"):
        return 503, {"error": "inference service unavailable"}
    if outside.is_loopback(url):
        body = body and json.dumps(json.loads(body) | {"model": model})
        return outside.send(url.removesuffix("/v1") + path, body, f"Authorization: Bearer {key}")
    if key not in world.secrets.values() or world.fault("key-rejected"):
        return 401, {"error": "unauthorized"}
    if path != CHAT:
        listed = sorted({model, DEFAULT_MODEL, OTHER_MODEL})
        models = [] if world.fault("models-list-empty") else listed
        return 200, {"object": "list", "data": [{"id": m, "object": "model"} for m in models]}
    if "absent" in model:  # it serves a model of any other name
        return 404, {"error": "no such model"}
    return complete(world, model, body)


def complete(world: World, model: str, body: str) -> Response:
    try:
        prompt = str(json.loads(body)["messages"][-1]["content"])
    except (ValueError, LookupError, TypeError):
        return 400, {"error": "the body must be JSON with a list of messages"}
    text = prompt if world.fault("model-echoes-prompt") else _reply(prompt)
    message = {"role": "assistant", "content": text}
    choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
    return 200, {"id": new_id(), "object": "chat.completion", "model": model, "choices": choices}


def question(prompt: str) -> str:
    return json.dumps({"messages": [{"role": "user", "content": prompt}]})


def _reply(prompt: str) -> str:
    match = re.search(r"(\d+) (plus|times) (\d+)", prompt)
    if not match:
        return "This scripted model only does arithmetic."
    left, right = int(match[1]), int(match[3])
    return str(left + right if match[2] == "plus" else left * right)
