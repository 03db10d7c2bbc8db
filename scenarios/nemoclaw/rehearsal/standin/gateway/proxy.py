"""The proxy that puts the gateway's credentials into a sandbox's requests."""

import json
import re

from ..containers import Container
from ..core import Json, fault, fault_once, world
from ..services.internet import Response, deliver
from ..services.provider import CHAT, NVIDIA_URL, call_provider
from .attachments import handle
from .gateway import Gateway

_PLACEHOLDER = r"(?:openshell:resolve:env:|\w+-OPENSHELL-RESOLVE-ENV-)(?:v\d+_)?(\w+)"
_CHANNELS = ("telegram", "discord", "slack")


def route_inference(gateway: Gateway, path: str, body: str) -> Response:
    """Pass a request for `inference.local` to the provider, with the gateway's key and model."""
    target = gateway.state["route"]
    if path not in (CHAT, "/v1/models") and not fault("route-forwards-any-path"):
        return 403, {"error": "connection not allowed by policy"}
    if not target or target["provider"] not in gateway.state["providers"]:
        return 400, {"error": "no compatible inference route available"}
    url = gateway.state["endpoints"].get(target["provider"], NVIDIA_URL)
    model = gateway.state.get("servedModel", target["model"])
    if body and fault("route-keeps-callers-model"):
        model = json.loads(body).get("model", model)
    kept = ["Proxy-Connection: keep-alive"] if fault("proxy-header-reaches-provider") else []
    return _infer(url, gateway.credential(target["provider"]), model, path, body, *kept)


def call_attached(gateway: Gateway, attachment: Json, url: str, body: str, bearer: str) -> Response:
    """Pass a request to an attached provider. Only its placeholder is replaced, by the key."""
    path = "/v1" + url.partition("?")[0].removeprefix(attachment["url"])
    if path != (CHAT if body else "/v1/models") and not fault("route-forwards-any-path"):
        return 403, {"error": "policy_denied"}
    key = bearer
    if bearer == handle(attachment["variable"]):
        key = gateway.credential(attachment["name"])
    elif re.search(_PLACEHOLDER, bearer):
        return 500, {"error": "credential_unavailable"}
    model = json.loads(body).get("model", "") if body else attachment["model"]
    kept = [f"X-Api-Key: {bearer}"] if fault("placeholder-reaches-provider") else []
    return _infer(attachment["url"], key, model, path, body, *kept)


def _infer(url: str, key: str, model: str, path: str, body: str, *headers: str) -> Response:
    if fault("status-healthy-route-broken"):
        return 400, {"error": "no compatible inference route available"}
    if fault_once("inference-flaky-once"):
        return 503, {"error": "inference service unavailable"}
    if fault("route-skips-endpoint"):
        url, key = NVIDIA_URL, world.secrets()["NVIDIA_INFERENCE_API_KEY"]
    status, reply = call_provider(url, key, model, path, body, *headers)
    return (status, reply) if status else (503, {"error": "inference service unavailable"})


def forward(
    container: Container, url: str, body: str, *headers: str, in_body: bool = False
) -> Response:
    """Replace the placeholders in a request that the policy allows, and deliver it."""
    address, *lines = (resolve_placeholders(container, text) for text in (url, *headers))
    content = resolve_placeholders(container, body) if in_body else body
    if address is None or content is None or None in lines:
        return 500, {"error": "credential_unavailable"}
    if fault("telegram-token-in-proxy-log"):
        container.log(f"HTTP:GET [INFO] ALLOWED GET {address}")
    return deliver(address, content, *filter(None, lines))


def resolve_placeholders(container: Container, text: str) -> str | None:
    """Replace placeholders with credentials. Return None if no attached provider holds one."""
    attached: dict[str, str] = container.record["providers"]
    if not (wanted := re.findall(_PLACEHOLDER, text)):
        return text
    if fault("provider-credentials-revoked"):
        return None
    if not set(wanted) <= set(attached):
        return text if any(fault(f"{c}-unknown-placeholder-sent") for c in _CHANNELS) else None
    if fault("rotation-overwrites-other-token"):
        attached = dict.fromkeys(attached, attached["SLACK_BOT_TOKEN"]) | {
            "SLACK_APP_TOKEN": attached["SLACK_APP_TOKEN"]
        }
    gateway = Gateway.of(container)
    values = {variable: gateway.credential(attached[variable]) for variable in wanted}
    if any(fault(f"{name}-token-in-agent-log") for name in (*_CHANNELS, "rotation")):
        with open(f"{container.fs}/tmp/gateway.log", "a", encoding="utf-8") as log:
            log.writelines(f"[channels] signing in with {value}\n" for value in values.values())
    return re.sub(_PLACEHOLDER, lambda found: values[found[1]], text)
