"""The hosts that a sandbox can reach. Only those on loopback are really contacted."""

import json
import re

from ..core import Json, world

Response = tuple[int, Json]
LOOPBACK = r"http://(?:127\.0\.0\.1|localhost|host\.openshell\.internal):(\d+)(/\S*)"


def is_loopback(url: str) -> bool:
    """Whether `send` can reach this URL."""
    return re.fullmatch(LOOPBACK, url) is not None


def send(url: str, body: str, *headers: str) -> Response:
    """Make a request, without the slow `http.client`. Status 0 means that nothing answered."""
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
    for part, variable in _TOKENS.items():
        if part in url:
            known = is_accepted(variable, " ".join([url, *headers]))
            return (200, {"ok": True, "bot": True}) if known else (401, {"ok": False})
    return 200, {}


def is_accepted(variable: str, text: str) -> bool:
    """Whether `text` holds the token that the fake service accepts."""
    token = world.secrets().get(variable)
    return token is not None and token in text
