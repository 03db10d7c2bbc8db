"""A sandbox's network: its loopback, its way to its model, and what its policy lets out."""

import re

from ..containers import Container
from ..core import Exit, Json, fault, fault_once, read
from ..gateway import Gateway, policy
from ..gateway.attachments import attachment_of, profile_rules
from ..gateway.proxy import call_attached, forward, route_inference
from ..services.internet import Response
from ..services.provider import CHAT

_URL = r"(https?)://([^/:]+)(?::(\d+))?([^?]*)"
_HERMES_PORT = 18642  # the recorded API port is relayed to this one


def send_request(
    container: Container, program: str, url: str, body: str, *headers: str
) -> Response:
    """Make a request as `program`. A failure raises `Exit` with curl's message and status."""
    match = re.match(_URL, url)
    if not match:
        raise Exit("URL rejected: Malformed input to a URL function", 3)
    host, path = match[2], match[4]
    port = int(match[3] or (443 if match[1] == "https" else 80))
    gateway = Gateway.of(container)
    attachment = attachment_of(gateway, container)
    # 127.0.0.1 is also the stand-in's Docker bridge, on which an attached endpoint may listen.
    on_bridge = attachment.get("url", "").startswith("http://127.0.0.1:")
    if host == "localhost" or (host == "127.0.0.1" and not on_bridge):
        return _call_agent(container, port, path, body, headers)

    if policy.open_endpoints(profile_rules(attachment), program, host, port):
        container.log(f"NET:OPEN [INFO] ALLOWED {program}(64) -> {host}:{port}")
        bearer = _header(headers, "authorization").removeprefix("Bearer ")
        return call_attached(gateway, attachment, url, body, bearer)
    if f"//{host}:" in attachment.get("url", "") and fault("provider-open-on-every-port"):
        return forward(container, url, body, *headers)
    if match[1] == "http" and host in gateway.sandboxes and fault("plain-http-reaches-sandboxes"):
        return _call_agent(gateway.container(host), port, path, body, headers)
    routed = (host, port) == ("inference.local", 443)
    policies = gateway.sandboxes[container.record["sandbox"]]["policies"]
    endpoints = policy.open_endpoints(policies, program, host, port)
    any_method, method = fault("policy-ignores-methods"), "POST" if body else "GET"
    allowed = any(any_method or policy.allows_method(each, method) for each in endpoints)
    if not (routed or allowed) and fault("only-private-addresses-refused"):
        return 403, {"error": "ssrf_denied"}
    if routed or allowed or fault("egress-not-enforced") or container.record.get("unenforced"):
        container.log(f"NET:OPEN [INFO] ALLOWED {program}(64) -> {host}:{port}")
        if routed:
            return route_inference(gateway, path, body)
        return forward(container, url, body, *headers)
    reason = "[policy:- engine:opa] [reason:no matching policy]"
    if not fault("denial-not-logged"):
        place = f"{host}:{port}{path if match[1] == 'http' else ''}"
        container.log(f"NET:OPEN [MED] DENIED {program}(64) -> {place} {reason}")
    if match[1] == "http":  # plain HTTP needs no tunnel, so the proxy's refusal is the response
        return 403, {"error": "policy_denied"}
    raise Exit("CONNECT tunnel failed, response 403", 56)


def authorization(container: Container, api_key: str) -> str:
    """The header that an agent makes from its configured key, which may be `${VARIABLE}`."""
    if variable := re.fullmatch(r"\$\{(\w+)\}", api_key):
        api_key = container.record["env"].get(variable[1], "")
    return f"Authorization: Bearer {api_key}"


def send_without_proxy(container: Container, url: str) -> Response:
    """Try to bypass the proxy. That fails, since the sandbox has a route only to the proxy."""
    if fault("proxy-can-be-skipped"):
        return forward(container, url, "")
    if fault("sandboxes-reach-each-other"):
        _, host, port, path = re.findall(_URL, url)[0]
        return _call_agent(Gateway.of(container).container(host), int(port), path, "", ())
    raise Exit("Failed to connect: Could not connect to server", 7)


def _call_agent(
    container: Container, port: int, path: str, body: str, headers: tuple[str, ...]
) -> Response:
    folder = f"{container.fs}/sandbox/.hermes"
    env = dict(re.findall(r"(\w+)=(.*)", read(f"{folder}/.env")))
    api = (container.record.get("hermesApiPort"), _HERMES_PORT)
    ports = api if env else [container.record["dashboardPort"]]
    if port not in ports or not container.agent.alive:
        raise Exit(f"Failed to connect to localhost port {port}: Connection refused", 7)
    if path == "/health":
        return 200, {"status": "ok"}
    if not env and path == "/":
        return 200, {"title": "OpenClaw Control"}
    if not env and path == "/tools/invoke":
        let_in = _header(headers, "authorization") and fault("agent-gateway-takes-any-token")
        return (400, _api_error("No tool named")) if let_in else (401, _api_error("Unauthorized"))
    if not env or path != CHAT:
        return 404, _api_error("Not found")
    is_own = _header(headers, "authorization") == f"Bearer {env['API_SERVER_KEY']}"
    if not (is_own or fault("hermes-takes-any-key")):
        return 401, _api_error("Invalid API key")
    if container.record.get("draining") and fault_once("hermes-drains-once"):
        return 503, {"error": {"message": "The gateway is draining", "code": "gateway_draining"}}

    model = dict(re.findall(r"  (\w+): (.*)", read(f"{folder}/config.yaml")))
    if model["provider"] != "custom":
        return 500, _api_error(f"No API key found for provider {model['provider']}")
    url = f"{model['base_url']}/chat/completions"
    bearer = authorization(container, model["api_key"])
    return send_request(container, policy.PYTHON, url, body, bearer)


def _header(headers: tuple[str, ...], wanted: str) -> str:
    fields = {name.lower(): value.strip() for name, _, value in (h.partition(":") for h in headers)}
    return fields.get(wanted, "")


def _api_error(message: str) -> Json:
    return {"error": {"message": message}}
