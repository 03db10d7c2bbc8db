"""The hosts that a sandbox can reach. Only those on loopback are really contacted."""

import json
import re

from ..core import Json, read, world
from .cloudflare import local_url

Response = tuple[int, Json]
LOOPBACK = r"https?://(?:127\.0\.0\.1|localhost|host\.openshell\.internal):(\d+)(/\S*)"


def is_loopback(url: str) -> bool:
    """Whether `send` can reach this URL."""
    return re.fullmatch(LOOPBACK, url) is not None


def send(url: str, body: str, *headers: str) -> Response:
    """Make a request, and parse its JSON. Status 0 means that nothing answered."""
    status, head, rest = exchange(url, body, *headers)
    document = rest[rest.find("{") : rest.rfind("}") + 1]  # with or without one chunk around it
    return status, json.loads(document or "{}") if "json" in head else {}


def exchange(url: str, body: str, *headers: str) -> tuple[int, str, str]:
    """The status, the head and the body of an answer, without the slow `http.client`."""
    import socket

    found = re.fullmatch(LOOPBACK, url)
    assert found, "a rehearsal reaches no other machine"
    lines = [f"{'POST' if body else 'GET'} {found[2]} HTTP/1.0", *headers]
    lines += ["Content-Type: application/json", f"Content-Length: {len(body.encode())}", "", body]
    try:
        connection = socket.create_connection(("127.0.0.1", int(found[1])), timeout=30)
        if url.startswith("https:"):
            import ssl

            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            if authorities := read(world.path("trusted.pem")):
                context.load_verify_locations(cadata=authorities)
            connection = context.wrap_socket(connection, server_hostname="127.0.0.1")
        with connection:
            connection.sendall("\r\n".join(lines).encode())
            head, _, rest = connection.makefile("rb").read().decode().partition("\r\n\r\n")
    except OSError:
        return 0, "", ""
    return int(head.split()[1]) if head else 0, head, rest


# The token that each messaging service requires, by a part of its URL.
_TOKENS = {
    "api.telegram.org/": "TELEGRAM_BOT_TOKEN",
    "discord.com/": "DISCORD_BOT_TOKEN",
    "slack.com/api/auth.test": "SLACK_BOT_TOKEN",
    "slack.com/api/apps.": "SLACK_APP_TOKEN",
}


def deliver(url: str, body: str, *headers: str) -> Response:
    """Answer a request. A server on loopback really receives it."""
    if is_loopback(url):
        return send(url, body, *headers)
    if (local := local_url(url)) is not None:
        return send(local, body, *headers) if local else (530, {})
    for part, variable in _TOKENS.items():
        if part in url:
            known = is_accepted(variable, " ".join([url, *headers]))
            return (200, {"ok": True, "bot": True}) if known else (401, {"ok": False})
    return 200, {}


def is_accepted(variable: str, text: str) -> bool:
    """Whether `text` holds the token that the fake service accepts."""
    token = world.secrets().get(variable)
    return token is not None and token in text
