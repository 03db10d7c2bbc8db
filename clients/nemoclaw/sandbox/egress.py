"""Sends requests out of the sandbox through its proxy, in the agent's own language.

Policy is per program, so curl proves nothing about a channel. Each script follows a line that sets
`calls`, tunnels through the proxy as a channel's client does, and prints one JSON line per call. On
a WebSocket it answers the greeting with the call's body, and reports the next message.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..fields import Fields
from ..replies import Reply
from .client import SandboxClient

_NODE = r"""
const why = (error) => (error ? `${error.message} ${why(error.cause)}`.trim() : "");

async function tunnel({ url, headers, body }) {
  const sending = body ? { method: "POST", body } : {};
  const response = await fetch(url, { headers, signal: AbortSignal.timeout(30000), ...sending });
  return { status: response.status, body: await response.text() };
}

// Unlike `fetch`, this asks for no tunnel: the proxy is given the request itself to forward.
const forward = ({ url, headers, body }) => new Promise((done, failed) => {
  const options = { method: body ? "POST" : "GET", headers, signal: AbortSignal.timeout(30000) };
  require("http").request(url, options, (response) => {
    const read = require("stream/consumers").text(response);
    read.then((text) => done({ status: response.statusCode, body: text }), failed);
  }).on("error", failed).end(body);
});

const converse = ({ url, body }) => new Promise((done) => {
  const socket = new WebSocket(url);
  let status = null, greeted = false;
  setTimeout(() => done({ status, error: "no answer in time" }), 30000);
  socket.onopen = () => { status = 101; };
  socket.onerror = (event) => status || done({ error: why(event.error) || "no upgrade" });
  socket.onclose = (event) => done({ status, error: `closed with code ${event.code}` });
  socket.onmessage = (event) => {
    if (greeted) {
      done({ status, body: String(event.data) });
      socket.close(1000);
    } else {
      greeted = true;
      socket.send(body);
    }
  };
});

(async () => {
  let lines = "";
  for (const call of calls) {
    const made = call.url.startsWith("ws") ? converse(call) : { tunnel, forward }[call.way](call);
    lines += JSON.stringify(await made.catch((error) => ({ error: why(error) }))) + "\n";
  }
  process.stdout.write(lines, () => process.exit(0));
})();
"""

_PYTHON = r"""
import base64, http.client, json, os
from urllib.parse import urlsplit


def connect(url):
    proxy, secure = urlsplit(os.environ["HTTPS_PROXY"]), url.scheme in ("https", "wss")
    kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
    connection = kind(proxy.hostname, proxy.port, timeout=30)
    connection.set_tunnel(url.hostname, url.port or (443 if secure else 80))
    return connection


def receive(stream):
    head = stream.read(2)
    if len(head) < 2:
        raise OSError("closed with code 1006")
    size = head[1] & 127
    size = int.from_bytes(stream.read(2 if size == 126 else 8), "big") if size > 125 else size
    payload = stream.read(size)
    if head[0] & 15 == 8:
        raise OSError("closed with code %d" % int.from_bytes(payload[:2], "big"))
    return payload.decode(errors="replace") if head[0] & 15 == 1 else receive(stream)


def frame(data):
    size, mask = len(data), os.urandom(4)
    length = bytes([128 | size]) if size < 126 else b"\xfe" + size.to_bytes(2, "big")
    return b"\x81" + length + mask + bytes(byte ^ mask[i % 4] for i, byte in enumerate(data))


def make(call, result):
    url, headers, body = urlsplit(call["url"]), call["headers"], call["body"].encode()
    connection, path = connect(url), url.path + "?" * bool(url.query) + url.query
    if url.scheme.startswith("ws"):
        key = base64.b64encode(os.urandom(16)).decode()
        upgrade = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Key": key}
        connection.request("GET", path, None, {**upgrade, "Sec-WebSocket-Version": "13"})
    else:
        connection.request("POST" if body else "GET", path, body or None, headers)
    socket, response = connection.sock, connection.getresponse()
    result["status"] = response.status
    if response.status != 101:
        return response.read().decode(errors="replace")
    receive(response.fp)
    socket.sendall(frame(body))
    return receive(response.fp)


for call in calls:
    result = {}
    try:
        result["body"] = make(call, result)
    except (OSError, http.client.HTTPException) as error:
        result["error"] = str(error) or repr(error)
    print(json.dumps(result))
"""


INTERPRETERS = {"openclaw": "/usr/local/bin/node", "hermes": "/opt/hermes/.venv/bin/python"}

_PROGRAMS = {
    "openclaw": ("exec node -", _NODE),
    "hermes": ('PATH="/opt/hermes/.venv/bin:$PATH" exec python -', _PYTHON),
}
_CALL_SECONDS = 35


@dataclass(frozen=True)
class Call:
    """An HTTP or WebSocket request."""

    url: str
    headers: Mapping[str, str] = field(default_factory=dict[str, str])
    body: str = ""
    """Makes the request a POST. On a WebSocket, it answers the greeting."""
    way: Literal["tunnel", "forward"] = "tunnel"
    """With `forward`, Node sends a plain HTTP request to the proxy, and opens no tunnel."""


def make_calls(sandbox: SandboxClient, agent: str, calls: Sequence[Call]) -> list[Reply]:
    """Send read-only calls. They are passed on stdin, so no argument shows them."""
    command, script = _PROGRAMS[agent]
    # JSON that holds only strings is valid JavaScript and Python.
    program = f"calls = {json.dumps([vars(call) for call in calls])};\n{script}"
    timeout = _CALL_SECONDS * len(calls) + 20
    result = sandbox.observe(["sh", "-c", command], stdin=program, timeout=timeout).succeeded()
    lines = [line for line in result.stdout.split("\n") if line.startswith("{")]
    if len(lines) != len(calls):
        raise result.unreadable(f"a line of JSON for each of {len(calls)} calls")
    return [_reply(Fields.parse(line, "the probe's report")) for line in lines]


def _reply(report: Fields) -> Reply:
    status, error = report.maybe("status", int), report.maybe("error", str) or ""
    return Reply(status in (101, 200) and not error, status, report.maybe("body", str) or "", error)
