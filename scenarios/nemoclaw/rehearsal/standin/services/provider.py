"""The inference provider, whose model only does arithmetic."""

import json
import re

from ..core import fault, fault_once, new_id, world
from .internet import Response, is_loopback, send

DEFAULT_MODEL = "nvidia/nemotron-3-super-120b-a12b"
OTHER_MODEL = "meta/llama-3.3-70b-instruct"
CHAT = "/v1/chat/completions"
NVIDIA_URL = "https://integrate.api.nvidia.com/v1"


def call_provider(url: str, key: str, model: str, path: str, body: str, *headers: str) -> Response:
    """Answer a request. An endpoint on loopback really receives it, and any other is simulated."""
    if (
        fault("provider-down")
        or fault_once("validation-flaky-once")
        or fault_once("timed-install-flaky-once")
    ):
        return 503, {"error": "inference service unavailable"}
    if is_loopback(url):
        body = body and json.dumps(json.loads(body) | {"model": model})
        return send(url.removesuffix("/v1") + path, body, f"Authorization: Bearer {key}", *headers)
    if key not in world.secrets().values() or fault("key-rejected"):
        return 401, {"error": "unauthorized"}
    if path != CHAT:
        listed = sorted({model, DEFAULT_MODEL, OTHER_MODEL})
        models = [] if fault("models-list-empty") else listed
        return 200, {"object": "list", "data": [{"id": m, "object": "model"} for m in models]}
    if "absent" in model:  # any other model name is served
        return 404, {"error": "no such model"}
    return complete(model, body)


def complete(model: str, body: str) -> Response:
    """Answer a chat completion request."""
    try:
        prompt = str(json.loads(body)["messages"][-1]["content"])
    except (ValueError, LookupError, TypeError):
        return 400, {"error": "the body must be JSON with a list of messages"}
    text = prompt if fault("model-echoes-prompt") else _reply(prompt)
    message = {"role": "assistant", "content": text}
    choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
    return 200, {"id": new_id(), "object": "chat.completion", "model": model, "choices": choices}


def chat_body(prompt: str) -> str:
    """The body of a chat completion request."""
    return json.dumps({"messages": [{"role": "user", "content": prompt}]})


def _reply(prompt: str) -> str:
    match = re.search(r"(\d+) (plus|times) (\d+)", prompt)
    if not match:
        return "This scripted model only does arithmetic."
    left, right = int(match[1]), int(match[3])
    return str(left + right if match[2] == "plus" else left * right)
