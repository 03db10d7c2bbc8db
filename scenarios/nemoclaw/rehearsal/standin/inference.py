"""The route behind `inference.local`, and the scripted provider at its far end."""

import json
import re

from .gateway import Gateway
from .world import Json, World, new_id

DEFAULT_MODEL = "nvidia/nemotron-3-super-120b-a12b"
OTHER_MODEL = "meta/llama-3.3-70b-instruct"
CHAT = "/v1/chat/completions"

Response = tuple[int, Json]


def route(gateway: Gateway, path: str, body: str) -> Response:
    """Pass a sandbox's request on, with the gateway's own key and model."""
    world, target = gateway.world, gateway.state["route"]
    if path not in (CHAT, "/v1/models"):
        return 403, {"error": "connection not allowed by policy"}
    usable = target and target["provider"] in gateway.state["providers"]
    if not usable or world.fault("status-healthy-route-broken"):
        return 400, {"error": "no compatible inference route available"}
    if world.fault_once("inference-flaky-once"):
        return 503, {"error": "inference service unavailable"}
    return provider(world, gateway.credential(target["provider"]), target["model"], path, body)


def provider(world: World, key: str, model: str, path: str, body: str) -> Response:
    if world.fault("provider-down"):
        return 503, {"error": "inference service unavailable"}
    if key != world.secrets["NVIDIA_INFERENCE_API_KEY"] or world.fault("key-rejected"):
        return 401, {"error": "unauthorized"}
    if path != CHAT:
        models = [] if world.fault("models-list-empty") else sorted({model, DEFAULT_MODEL})
        return 200, {"object": "list", "data": [{"id": m, "object": "model"} for m in models]}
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
