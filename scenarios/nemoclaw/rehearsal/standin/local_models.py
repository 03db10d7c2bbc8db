"""Ollama, on a machine that has a GPU, and the proxy that NemoClaw puts in front of it."""

import json
import os

from . import inference
from .daemons import Daemon, listen
from .outside import Response
from .state import port_setting
from .world import NotPlayed, World, home, locale_variables, read, write

OLLAMA = "ollama-local"
TOKEN_VARIABLE = "NEMOCLAW_OLLAMA_PROXY_TOKEN"


def set_up(world: World) -> None:
    """Called whenever the machine is opened."""
    if world.platform["gpu"]:
        world.install(world.path("bin/ollama"), "local_models")


def main(world: World, args: list[str]) -> None:
    raise NotPlayed("`ollama`")


def proxy_port() -> int:
    return port_setting("NEMOCLAW_OLLAMA_PROXY_PORT", 11435)


def pull(world: World, model: str) -> None:
    write(world.path("ollama-model"), model if ":" in model else f"{model}:latest")


def ensure_proxy(world: World) -> None:
    """Start it unless it runs, with the token that is on file or else a new one."""
    import fcntl
    import socket
    import subprocess

    proxy = Daemon(home(".nemoclaw/ollama-auth-proxy.pid"))
    if proxy.alive:
        return
    forgets = world.fault("ollama-restart-new-token") and os.path.exists(proxy.pid_file)
    secret = ("" if forgets else token()) or os.urandom(24).hex()
    mode = 0o644 if world.fault("ollama-token-readable") else 0o600
    write(home(".nemoclaw/ollama-proxy-token"), f"{secret}\n", mode)
    # Containers share this machine's loopback here, so a port that they cannot reach is one that
    # is held without listening.
    with listen(proxy_port()) as front, socket.socket() as back, open(proxy.pid_file, "w") as file:
        back.bind(("127.0.0.1", 0))
        if world.fault("ollama-open-to-containers"):
            back.listen()
        write(home(".nemoclaw/ollama-backend"), f"http://127.0.0.1:{back.getsockname()[1]}\n")
        fcntl.flock(file, fcntl.LOCK_EX)
        sockets = [str(each.fileno()) for each in (front, back)]
        process = subprocess.Popen(
            world.command("local_models", "serve", *sockets, "ollama-auth-proxy"),
            env=locale_variables() | {"OLLAMA_PROXY_TOKEN": secret},
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[file.fileno(), front.fileno(), back.fileno()],
            start_new_session=True,
        )
        file.write(f"{process.pid}\n")


def token() -> str:
    return read(home(".nemoclaw/ollama-proxy-token")).strip()


def serve(world: World, args: list[str]) -> None:
    import contextlib
    import select
    from socket import socket

    front, back = (socket(fileno=int(number)) for number in args[:2])
    listeners = [front, back] if world.fault("ollama-open-to-containers") else [front]
    with open(world.path("secrets.json")) as anchor:  # as in daemons.serve
        while os.fstat(anchor.fileno()).st_nlink:
            for listener in select.select(listeners, [], [], 0.25)[0]:
                with contextlib.suppress(OSError, ValueError), listener.accept()[0] as connection:
                    connection.settimeout(5)
                    with connection.makefile("rb") as stream:
                        method, path, _ = stream.readline().decode().split()
                        lines = iter(lambda: stream.readline().decode().strip(), "")
                        headers = {k.lower(): v for k, _, v in (x.partition(": ") for x in lines)}
                        body = stream.read(int(headers.get("content-length", 0))).decode()
                    status, reply = _answer(world, path, headers.get("authorization", ""), body)
                    head = f"HTTP/1.0 {status} \r\nContent-Type: application/json\r\n\r\n"
                    connection.sendall((head + json.dumps(reply) * (method != "HEAD")).encode())


def _answer(world: World, path: str, authorization: str, body: str) -> Response:
    admitted = (
        authorization == f"Bearer {os.environ['OLLAMA_PROXY_TOKEN']}"
        or (path == "/api/tags" and world.fault("ollama-proxy-open-route"))
        or (authorization and world.fault("ollama-proxy-takes-any-token"))
    )
    if not admitted:
        return 401, {"error": "Unauthorized"}
    model = read(world.path("ollama-model"))
    if path in ("/api/tags", "/api/ps"):
        on_gpu = 0 if world.fault("ollama-runs-on-cpu") else 2**32
        return 200, {"models": [{"name": model, "size_vram": on_gpu}]}
    if path == "/v1/models":
        return 200, {"object": "list", "data": [{"id": model, "object": "model"}]}
    if path == inference.CHAT:
        return inference.complete(world, model, body)
    return 404, {"error": "not found"}
