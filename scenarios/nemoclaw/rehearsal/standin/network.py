"""A sandbox's whole network: its loopback, `inference.local`, and what its policy lets out."""

import re

from . import inference, outside, policy
from .containers import Container
from .gateway import Gateway
from .inference import CHAT
from .outside import Response
from .world import Exit, Json, read

URL = r"(https?)://([^/:]+)(?::(\d+))?([^?]*)"
HERMES_OWN_PORT = 18642  # the recorded API port is relayed to this one


def request(container: Container, program: str, url: str, body: str, *headers: str) -> Response:
    """Its failures are curl's."""
    match = re.match(URL, url)
    if not match:
        raise Exit("URL rejected: Malformed input to a URL function", 3)
    host, path = match[2], match[4]
    port = int(match[3] or (443 if match[1] == "https" else 80))
    if host in ("localhost", "127.0.0.1"):
        return _loopback(container, port, path, body, headers)

    gateway = Gateway(container.world, container.record["gateway"])
    routed = (host, port) == ("inference.local", 443)
    policies = gateway.sandboxes[container.record["sandbox"]]["policies"]
    fault = container.world.fault
    method = "" if fault("policy-ignores-methods") else "POST" if body else "GET"
    allowed = policy.allows(policies, program, host, port, method)
    if routed or allowed or fault("egress-not-enforced"):
        container.log(f"NET:OPEN [INFO] ALLOWED {program}(64) -> {host}:{port}")
        if routed:
            return inference.route(gateway, path, body)
        return outside.forward(container, url, body, *headers)
    reason = "[policy:- engine:opa] [reason:no matching policy]"
    if not fault("denial-not-logged"):
        container.log(f"NET:OPEN [MED] DENIED {program}(64) -> {host}:{port} {reason}")
    if match[1] == "http":  # plain HTTP needs no tunnel, so the proxy's refusal is the response
        return 403, {"error": "policy_denied"}
    raise Exit("CONNECT tunnel failed, response 403", 56)


def request_directly(container: Container, url: str) -> Response:
    """Without the proxy, for which alone the sandbox has a route."""
    if container.world.fault("proxy-can-be-skipped"):
        return outside.forward(container, url, "")
    raise Exit("Failed to connect: Could not connect to server", 7)


def _loopback(
    container: Container, port: int, path: str, body: str, headers: tuple[str, ...]
) -> Response:
    folder = f"{container.fs}/sandbox/.hermes"
    env = dict(re.findall(r"(\w+)=(.*)", read(f"{folder}/.env")))
    api = (container.record.get("hermesApiPort"), HERMES_OWN_PORT)
    if (
        port not in (api if env else [container.record["dashboardPort"]])
        or not container.agent.alive
    ):
        raise Exit(f"Failed to connect to localhost port {port}: Connection refused", 7)
    if path == "/health":
        return 200, {"status": "ok"}
    if not env and path == "/tools/invoke":
        return 401, _api_error("Unauthorized")
    if not env or path != CHAT:
        return 404, _api_error("Not found")
    fields = {name.lower(): value.strip() for name, _, value in (h.partition(":") for h in headers)}
    is_own = fields.get("authorization") == f"Bearer {env['API_SERVER_KEY']}"
    if not (is_own or container.world.fault("hermes-takes-any-key")):
        return 401, _api_error("Invalid API key")

    model = dict(re.findall(r"  (\w+): (.*)", read(f"{folder}/config.yaml")))
    if model["provider"] != "custom":
        return 500, _api_error(f"No API key found for provider {model['provider']}")
    url = f"{model['base_url']}/chat/completions"
    return request(container, "/usr/local/bin/hermes", url, body)


def _api_error(message: str) -> Json:
    return {"error": {"message": message}}
