"""Requests that leave the stand-in. They go nowhere but to this machine's loopback."""

import json
import re

from .containers import Container
from .world import Json

Response = tuple[int, Json]

_LOOPBACK = r"http://(?:127\.0\.0\.1|localhost|host\.openshell\.internal):(\d+)(/\S*)"


def is_loopback(url: str) -> bool:
    return re.fullmatch(_LOOPBACK, url) is not None


def send(url: str, body: str, *headers: str) -> Response:
    """Status 0 means that nothing answered. Not `http.client`, which takes long to import."""
    import socket

    found = re.fullmatch(_LOOPBACK, url)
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


def forward(container: Container, url: str, body: str, *headers: str) -> Response:
    """A sandbox's request that its policy allows."""
    return send(url, body, *headers) if is_loopback(url) else (200, {})
