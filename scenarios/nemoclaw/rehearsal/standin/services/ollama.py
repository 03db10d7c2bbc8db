"""Ollama, on a machine that has a GPU, and the proxy that NemoClaw puts in front of it."""

import json
import os

from ..core import NotSimulated, fault, getenv_port, home, read, world, write
from ..core.daemon import Daemon, listen, serve
from .internet import Response
from .provider import CHAT, chat_body, complete

OLLAMA = "ollama-local"
PROXY_TOKEN_VARIABLE = "NEMOCLAW_OLLAMA_PROXY_TOKEN"


def main(args: list[str]) -> None:
    """`ollama` only has to be on PATH."""
    raise NotSimulated("`ollama`")


def proxy_port() -> int:
    """The port that the proxy listens on."""
    return getenv_port("NEMOCLAW_OLLAMA_PROXY_PORT", 11435)


def pull_model(model: str) -> None:
    """Make `model` the one that Ollama has."""
    write(world.path("ollama-model"), model if ":" in model else f"{model}:latest")


def ensure_proxy() -> None:
    """Start the proxy unless it is running, with the saved token or else a new one."""
    from socket import socket

    proxy = Daemon(home(".nemoclaw/ollama-auth-proxy.pid"))
    if proxy.alive:
        return
    forgets = fault("ollama-restart-new-token") and os.path.exists(proxy.pid_file)
    secret = ("" if forgets else proxy_token()) or os.urandom(24).hex()
    mode = 0o644 if fault("ollama-token-readable") else 0o600
    write(home(".nemoclaw/ollama-proxy-token"), f"{secret}\n", mode)
    # Containers share this machine's loopback. To keep them from Ollama, its port does not listen.
    front, back = listen(proxy_port()), socket()
    back.bind(("127.0.0.1", 0))
    if fault("ollama-open-to-containers"):
        back.listen()
    write(home(".nemoclaw/ollama-backend"), f"http://127.0.0.1:{back.getsockname()[1]}\n")
    args = (str(front.fileno()), str(back.fileno()), "ollama-auth-proxy")
    command = world.command("local_models serve", *args)
    proxy.spawn(command, [front, back], OLLAMA_PROXY_TOKEN=secret)


def proxy_token() -> str:
    """The proxy's saved token."""
    return read(home(".nemoclaw/ollama-proxy-token")).strip()


def serve_proxy(args: list[str]) -> None:
    """The main function of the process that `ensure_proxy` started."""
    from socket import socket

    def answer(_listener: socket, connection: socket) -> None:
        connection.settimeout(5)
        with connection.makefile("rb") as stream:
            method, path, _ = stream.readline().decode().split()
            lines = iter(lambda: stream.readline().decode().strip(), "")
            headers = {k.lower(): v for k, _, v in (line.partition(": ") for line in lines)}
            body = stream.read(int(headers.get("content-length", 0))).decode()
        status, reply = _answer(path, headers.get("authorization", ""), body)
        head = f"HTTP/1.0 {status} \r\nContent-Type: application/json\r\n\r\n"
        connection.sendall((head + json.dumps(reply) * (method != "HEAD")).encode())

    front, back = (socket(fileno=int(number)) for number in args[:2])
    serve([front, back] if fault("ollama-open-to-containers") else [front], answer)


def _answer(path: str, authorization: str, body: str) -> Response:
    admitted = (
        authorization == f"Bearer {os.environ['OLLAMA_PROXY_TOKEN']}"
        or (path == "/api/tags" and fault("ollama-proxy-open-route"))
        or (authorization and fault("ollama-proxy-takes-any-token"))
    )
    if not admitted:
        return 401, {"error": "Unauthorized"}
    model = read(world.path("ollama-model"))
    if path in ("/api/tags", "/api/ps"):
        on_gpu = 0 if fault("ollama-runs-on-cpu") else 2**32
        return 200, {"models": [{"name": model, "size_vram": on_gpu}]}
    if path == "/v1/models":
        return 200, {"object": "list", "data": [{"id": model, "object": "model"}]}
    if path == CHAT:
        return complete(model, body)
    if path == "/api/generate" and not fault("ollama-proxy-passes-only-openai"):
        _, reply = complete(model, chat_body(json.loads(body)["prompt"]))
        return 200, {"response": reply["choices"][0]["message"]["content"], "done": True}
    return 404, {"error": "not found"}
