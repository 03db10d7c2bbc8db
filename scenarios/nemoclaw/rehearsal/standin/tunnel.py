"""seatrial's probe of a channel, and the proxy that it tunnels through.

A rehearsal has neither Node.js nor a proxy to run that script with. It reads the calls from the
script's first line, and makes them as the two together would.
"""

import json
import re
import sys
from fnmatch import fnmatchcase

from . import outside
from .channel_rules import in_full
from .containers import Container
from .gateway import Gateway
from .world import Json, NotPlayed, say

_URL = r"(http|ws)s?://([^/:]+)(?::(\d+))?([^?]*)"
_DROPPED: Json = {"status": 101, "error": "closed with code 1006"}


def run_probe(container: Container, program: str, args: list[str]) -> None:
    if args != ["-"] or not (line := re.match(r"calls = (\[.*\]);\n", sys.stdin.read())):
        raise NotPlayed(f"{program}, but for the probe of a channel")
    gateway = Gateway(container.world, container.record["gateway"])
    rules = in_full(gateway, container.record["sandbox"])
    for call in json.loads(line[1]):
        say(json.dumps(_make(container, program, rules, call)))


def _make(container: Container, program: str, rules: Json, call: Json) -> Json:
    url, body = call["url"], call["body"]
    scheme, host, port, path = re.findall(_URL, url)[0]
    open_to_it = [
        endpoint
        for rule in rules.values()
        if any(fnmatchcase(program, binary["path"]) for binary in rule["binaries"])
        for endpoint in rule["endpoints"]
        if fnmatchcase(host, endpoint.get("host", "*"))
        and int(port or 443) in endpoint.get("ports", [endpoint.get("port")])
    ]
    place = f"{program}(64) -> {host}:{port or 443}"
    if not open_to_it:
        container.log(f"NET:OPEN [MED] DENIED {place} [reason:no matching policy]")
        return {"error": "Proxy response (403) !== 200 when HTTP Tunneling"}
    container.log(f"NET:OPEN [INFO] ALLOWED {place}")
    endpoint, method = open_to_it[0], "POST" if body and scheme == "http" else "GET"
    allowed = (rule["allow"] for rule in endpoint.get("rules", ()))
    if "rules" in endpoint and not any(
        rule["method"] == method and fnmatchcase(path, rule["path"]) for rule in allowed
    ):
        return {"status": 403, "body": json.dumps({"error": "policy_denied"})}
    if scheme == "ws":
        if container.world.fault("discord-never-ready"):
            return _DROPPED
        rewrites = endpoint.get("websocket_credential_rewrite")
        text = outside.rewritten(container, body) if rewrites else body
        return _DROPPED if text is None else _converse(container, f"http{url[2:]}", text)
    headers = [f"{name}: {value}" for name, value in call["headers"].items()]
    if endpoint.get("tls") == "skip":
        status, reply = outside.deliver(container, url, body, *headers)
    else:
        in_body = endpoint.get("request_body_credential_rewrite", False)
        status, reply = outside.forward(container, url, body, *headers, in_body=in_body)
    return {"status": status, "body": json.dumps(reply)} if status else {"error": "fetch failed"}


def _converse(container: Container, url: str, text: str) -> Json:
    """Await the greeting, send the text, and report what follows."""
    import socket

    if not (found := re.fullmatch(outside.LOOPBACK, url)):
        if outside.is_accepted(container, "DISCORD_BOT_TOKEN", text):
            return {"status": 101, "body": json.dumps({"t": "READY", "op": 0})}
        return {"status": 101, "error": "closed with code 4004"}
    upgrade = "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Key: c3RhbmQtaW4="
    with socket.create_connection(("127.0.0.1", int(found[1])), timeout=30) as connection:
        stream = connection.makefile("rb")

        def receive() -> tuple[bool, bytes]:
            kind, size = stream.read(2)
            payload = stream.read(int.from_bytes(stream.read(2)) if size == 126 else size)
            return kind == 0x81, payload

        connection.sendall(f"GET {found[2]} HTTP/1.1\r\n{upgrade}\r\n\r\n".encode())
        while stream.readline().strip():
            pass
        receive()
        data = text.encode()  # a mask of zeros leaves it as it is
        size = bytes([128 | len(data)]) if len(data) < 126 else b"\xfe" + len(data).to_bytes(2)
        connection.sendall(b"\x81" + size + bytes(4) + data)
        is_text, answer = receive()
    if is_text:
        return {"status": 101, "body": answer.decode()}
    return {"status": 101, "error": f"closed with code {int.from_bytes(answer)}"}
