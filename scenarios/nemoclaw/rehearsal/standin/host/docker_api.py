"""The few routes of the Docker Engine API that find, inspect and remove what a run makes."""

import json
import os
import re
import socketserver
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlsplit

from ..containers import Container
from ..core import Json, list_folder, since, world
from .docker import DOCKER_VERSION, docker_info

_FIXED_ANSWERS: dict[str, str | Json] = {
    "/_ping": "OK",
    "/version": DOCKER_VERSION,
    # The stand-in's containers are processes of this machine, so loopback is their bridge.
    "/networks/bridge": {"IPAM": {"Config": [{"Subnet": "127.0.0.0/8", "Gateway": "127.0.0.1"}]}},
}
_TRUE = ("1", "true", "True")


class DockerServer(socketserver.ThreadingUnixStreamServer):
    """The engine's socket, served by the seatrial process itself."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, path: str, root: str) -> None:
        super().__init__(path, _Handler)
        self.root = root

    def answer(self, method: str, path: str, query: dict[str, str]) -> tuple[int, object]:
        if method == "GET" and path in _FIXED_ANSWERS:
            return 200, _FIXED_ANSWERS[path]
        match method, *path.split("/")[1:]:
            case "GET", "info":
                return 200, docker_info()
            case "GET", "images", "json":
                return 200, []
            case "GET", "images", image, "json":
                pulled = since("0.0.114")
                digest = f"ghcr.io/nvidia/nemoclaw/openclaw-sandbox@sha256:{'d' * 64}"
                return 200, {"Id": image, "RepoDigests": [digest] if pulled else []}
            case "GET", "images", image, "history":
                built = Container(image.removeprefix("sha256:")[::-1]).record
                steps = [*built.get("history", ()), "COPY scripts/nemoclaw-start.sh /usr/local/bin"]
                return 200, [{"CreatedBy": step, "Comment": ""} for step in steps]
            case "GET", "volumes":
                return 200, {"Volumes": [{"Name": n} for n in list_folder(world.path("volumes"))]}
            case "DELETE", "volumes", name:
                return _remove_volume(name)
            case "GET", "containers", "json":
                return self._list(query)
            case ("GET", "containers", name, "json") | ("DELETE", "containers", name) if name:
                if not (container := Container.find(name)):
                    return 404, {"message": f"No such container: {name}"}
                if method == "GET":
                    return 200, _details(container)
                return _remove(container, query.get("force") in _TRUE)
            case _:
                return 404, {"message": "page not found"}

    def _list(self, query: dict[str, str]) -> tuple[int, object]:
        filters: Json = json.loads(query.get("filters", "{}"))
        wanted = set(filters.pop("label", ()))
        if filters:
            return 400, {"message": f"the stand-in filters by label only, not by {list(filters)}"}
        rows: list[Json] = []
        for container in Container.all():
            labels = container.labels
            offered = {*labels, *(f"{name}={value}" for name, value in labels.items())}
            if wanted <= offered and (container.status == "running" or query.get("all") in _TRUE):
                row = {"Id": container.id, "Names": [f"/{container.name}"], "Labels": labels}
                image = f"sha256:{container.id[::-1]}"  # each sandbox has its own image
                rows.append(row | {"State": container.status, "ImageID": image})
        return 200, rows


def _details(container: Container) -> Json:
    running = container.status == "running"
    return {
        "Id": container.id,
        "Name": f"/{container.name}",
        "State": {"Status": container.status, "Running": running, "Paused": False},
        "Config": {"Image": "nemoclaw-sandbox-local", "Labels": container.labels},
    }


def _remove(container: Container, force: bool) -> tuple[int, object]:
    if container.status == "running" and not force:
        return 409, {"message": f"cannot remove container {container.name}: container is running"}
    if not container.remove():
        return 500, {"message": "failed to remove root filesystem: device or resource busy"}
    return 204, ""


def _remove_volume(name: str) -> tuple[int, object]:
    if name not in list_folder(world.path("volumes")):
        return 404, {"message": f"get {name}: no such volume"}
    if any(container.record.get("volume") == name for container in Container.all()):
        return 409, {"message": f"remove {name}: volume is in use"}
    os.unlink(world.path("volumes", name))
    return 204, ""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        assert isinstance(self.server, DockerServer)
        world.enter(self.server.root)
        url = urlsplit(self.path)
        path = re.sub(r"^/v[\d.]+/", "/", unquote(url.path))
        status, body = self.server.answer(self.command, path, dict(parse_qsl(url.query)))
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/plain" if body == "OK" else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        if data:
            self.wfile.write(data)

    do_DELETE = do_GET

    def log_message(self, format: str, *args: object) -> None:
        """Keep quiet: stderr belongs to the run."""
