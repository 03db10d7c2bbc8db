"""`node` and `python`, which simulate only the scripts that seatrial gives them.

A rehearsal has neither Node.js nor a real proxy. This module reads the calls from the first line of
the probe's script, and answers them as the script and the proxy together would.
"""

import json
import re
import sys
from fnmatch import fnmatchcase

from ..containers import Container
from ..core import Json, NotSimulated, fault, say
from ..gateway import Gateway, policy
from ..gateway.channel_rules import full_rules
from ..gateway.proxy import forward, resolve_placeholders
from ..services.internet import LOOPBACK, deliver, is_accepted

_URL = r"(http|ws)s?://([^/:]+)(?::(\d+))?([^?]*)"
_DROPPED: Json = {"status": 101, "error": "closed with code 1006"}


def run_node(container: Container, args: list[str]) -> None:
    """`node -`, and the `node -e` that reads a transcript."""
    if args[:1] == ["-e"] and "transcript_events" in args[1]:
        from .transcripts import print_transcript

        return print_transcript(*args[2:])
    _run_probe(container, policy.NODE, args)


def run_python(container: Container, args: list[str]) -> None:
    """`python -`, from Hermes's own environment."""
    _run_probe(container, policy.PYTHON, args)


def _run_probe(container: Container, program: str, args: list[str]) -> None:
    if args != ["-"] or not (line := re.match(r"calls = (\[.*\]);\n", sys.stdin.read())):
        raise NotSimulated(f"{program} except a channel probe")
    gateway = Gateway.of(container)
    rules = full_rules(gateway, container.record["sandbox"])
    for call in json.loads(line[1]):
        say(json.dumps(_make_call(container, program, rules, call)))


def _make_call(container: Container, program: str, rules: Json, call: Json) -> Json:
    url, body = call["url"], call["body"]
    scheme, host, port, path = re.findall(_URL, url)[0]
    endpoints = policy.open_endpoints(rules, program, host, int(port or 443))
    place = f"{program}(64) -> {host}:{port or 443}"
    if not endpoints:
        container.log(f"NET:OPEN [MED] DENIED {place} [reason:no matching policy]")
        return {"error": "Proxy response (403) !== 200 when HTTP Tunneling"}
    container.log(f"NET:OPEN [INFO] ALLOWED {place}")
    endpoint, method = endpoints[0], "POST" if body and scheme == "http" else "GET"
    allowed = (rule["allow"] for rule in endpoint.get("rules", ()))
    if "rules" in endpoint and not any(
        rule["method"] == method and fnmatchcase(path, rule["path"]) for rule in allowed
    ):
        return {"status": 403, "body": json.dumps({"error": "policy_denied"})}
    if scheme == "ws":
        if fault("discord-never-ready"):
            return _DROPPED
        rewrites = endpoint.get("websocket_credential_rewrite")
        text = resolve_placeholders(container, body) if rewrites else body
        return _DROPPED if text is None else _exchange_frames(container, f"http{url[2:]}", text)
    headers = [f"{name}: {value}" for name, value in call["headers"].items()]
    untouched = call["way"] == "forward" and fault("plain-http-not-rewritten")
    if endpoint.get("tls") == "skip" or untouched:
        status, reply = deliver(url, body, *headers)
    else:
        in_body = endpoint.get("request_body_credential_rewrite", False)
        status, reply = forward(container, url, body, *headers, in_body=in_body)
    return {"status": status, "body": json.dumps(reply)} if status else {"error": "fetch failed"}


def _exchange_frames(container: Container, url: str, text: str) -> Json:
    """Open a WebSocket, wait for its greeting, send `text`, and report the answer."""
    import socket

    if not (found := re.fullmatch(LOOPBACK, url)):
        if is_accepted("DISCORD_BOT_TOKEN", text):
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
        data = text.encode()  # a mask of zeros leaves the data unchanged
        size = bytes([128 | len(data)]) if len(data) < 126 else b"\xfe" + len(data).to_bytes(2)
        connection.sendall(b"\x81" + size + bytes(4) + data)
        is_text, answer = receive()
    if is_text:
        return {"status": 101, "body": answer.decode()}
    return {"status": 101, "error": f"closed with code {int.from_bytes(answer)}"}
