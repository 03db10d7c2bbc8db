"""Requests that leave the stand-in. They go nowhere but to this machine's loopback."""

import json
import re

from .containers import Container
from .gateway import Gateway
from .world import Json

Response = tuple[int, Json]

LOOPBACK = r"http://(?:127\.0\.0\.1|localhost|host\.openshell\.internal):(\d+)(/\S*)"

_PLACEHOLDER = r"(?:openshell:resolve:env:|\w+-OPENSHELL-RESOLVE-ENV-)(?:v\d+_)?(\w+)"
_UNRESOLVED = {"error": "credential_unavailable"}
_CHANNELS = ("telegram", "discord", "slack")
# The token that each messaging service wants, by a part of the address.
_SIGN_INS = {
    "api.telegram.org/": "TELEGRAM_BOT_TOKEN",
    "discord.com/": "DISCORD_BOT_TOKEN",
    "slack.com/api/auth.test": "SLACK_BOT_TOKEN",
    "slack.com/api/apps.": "SLACK_APP_TOKEN",
}


def is_loopback(url: str) -> bool:
    return re.fullmatch(LOOPBACK, url) is not None


def send(url: str, body: str, *headers: str) -> Response:
    """Status 0 means that nothing answered. Not `http.client`, which takes long to import."""
    import socket

    found = re.fullmatch(LOOPBACK, url)
    assert found, "a rehearsal reaches no other machine"
    lines = [f"{'POST' if body else 'GET'} {found[2]} HTTP/1.0", *headers]
    lines += ["Content-Type: application/json", f"Content-Length: {len(body.encode())}", "", body]
    try:
        with socket.create_connection(("127.0.0.1", int(found[1])), timeout=30) as connection:
            connection.sendall("\r\n".join(lines).encode())
            head, _, rest = connection.makefile("rb").read().decode().partition("\r\n\r\n")
    except OSError:
        return 0, {}
    document = rest[rest.find("{") : rest.rfind("}") + 1]  # with or without one chunk around it
    return int(head.split()[1]) if head else 0, json.loads(document) if "json" in head else {}


def forward(
    container: Container, url: str, body: str, *headers: str, in_body: bool = False
) -> Response:
    """A sandbox's request that its policy allows. The proxy first replaces its placeholders."""
    address, *lines = (rewritten(container, text) for text in (url, *headers))
    content = rewritten(container, body) if in_body else body
    if address is None or content is None or None in lines:
        return 500, _UNRESOLVED
    if container.world.fault("telegram-token-in-proxy-log"):
        container.log(f"HTTP:GET [INFO] ALLOWED GET {address}")
    return deliver(container, address, content, *filter(None, lines))


def deliver(container: Container, url: str, body: str, *headers: str) -> Response:
    if is_loopback(url):
        return send(url, body, *headers)
    for part, variable in _SIGN_INS.items():
        if part in url:
            known = is_accepted(container, variable, " ".join([url, *headers]))
            return (200, {"ok": True, "bot": True}) if known else (401, {"ok": False})
    return 200, {}


def is_accepted(container: Container, variable: str, text: str) -> bool:
    """Whether the scripted outside service finds its own token in this."""
    token = container.world.secrets.get(variable)
    return token is not None and token in text


def rewritten(container: Container, text: str) -> str | None:
    """None if it has a placeholder for which no attached provider holds a credential."""
    fault = container.world.fault
    attached: dict[str, str] = container.record["providers"]
    if not (wanted := re.findall(_PLACEHOLDER, text)):
        return text
    if fault("provider-credentials-revoked"):
        return None
    if not set(wanted) <= set(attached):
        return text if any(fault(f"{c}-unknown-placeholder-sent") for c in _CHANNELS) else None
    if fault("rotation-overwrites-other-token"):
        attached = dict.fromkeys(attached, attached["TELEGRAM_BOT_TOKEN"])
    gateway = Gateway(container.world, container.record["gateway"])
    values = {variable: gateway.credential(attached[variable]) for variable in wanted}
    if any(fault(f"{name}-token-in-agent-log") for name in (*_CHANNELS, "rotation")):
        with open(f"{container.fs}/tmp/gateway.log", "a", encoding="utf-8") as log:
            log.writelines(f"[channels] signing in with {value}\n" for value in values.values())
    return re.sub(_PLACEHOLDER, lambda found: values[found[1]], text)
