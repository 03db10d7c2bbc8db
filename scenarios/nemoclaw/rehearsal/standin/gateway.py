"""The OpenShell gateway: its process, its registration, and what it alone knows."""

from __future__ import annotations

from .containers import Container
from .daemons import Daemon, listen
from .world import Json, World, home, load, new_id, now, read, save, write

CONFIG = ".config/openshell"


class Gateway:
    def __init__(self, world: World, folder: str) -> None:
        self.world = world
        self.folder = folder
        self.process = Daemon(f"{folder}/openshell-gateway.pid")
        empty: Json = {"providers": {}, "endpoints": {}, "route": None, "sandboxes": {}}
        self.state = load(f"{folder}/openshell.db") or empty

    @classmethod
    def named(cls, world: World, name: str) -> Gateway:
        folder = name.replace("nemoclaw", "openshell-docker-gateway", 1)
        return cls(world, home(".local/state/nemoclaw", folder))

    def save(self) -> None:
        save(f"{self.folder}/openshell.db", self.state)

    def start(self, name: str, port: int, *extra_args: str) -> None:
        """Start it, register it and select it."""
        listener = listen(0 if self.world.fault("gateway-wrong-port") else port)
        endpoint = f"http://127.0.0.1:{listener.getsockname()[1]}"
        title = f"openshell-gateway[nemoclaw={name};port={port}]"
        self.process.start(self.world, {listener: ""}, title, *extra_args)
        metadata = {"name": name, "gateway_endpoint": endpoint, "is_remote": False}
        metadata |= {"gateway_port": 0, "auth_mode": "plaintext"}
        save(home(CONFIG, "gateways", name, "metadata.json"), metadata)
        write(home(CONFIG, "active_gateway"), name, 0o644)

    def set_phase(self, sandbox: str, phase: str) -> None:
        self.state["sandboxes"][sandbox]["summary"]["phase"] = phase
        self.save()

    def add_provider(self, name: str, kind: str, variable: str, value: str) -> None:
        provider: Json = _resource(name) | {"type": kind, "credential_keys": [variable]}
        # Values stay out of the user's home, where a scan for leaks would rightly find them.
        write(self.world.path("vault", provider["id"]), value)
        self.state["providers"][name] = provider
        self.save()

    def credential(self, provider: str) -> str:
        return read(self.world.path("vault", self.state["providers"][provider]["id"]))

    def add_sandbox(self, name: str, container: Container, policies: Json) -> None:
        summary = _resource(name) | {"phase": "Ready", "current_policy_version": 1}
        summary |= {"labels": {}, "annotations": {}}
        container.update({"sandbox": name, "sandbox_id": summary["id"], "gateway": self.folder})
        sandbox = {"summary": summary, "container": container.id, "policies": policies}
        self.state["sandboxes"][name] = sandbox
        self.save()

    @property
    def sandboxes(self) -> dict[str, Json]:
        """Those that still have a container: the real gateway watches Docker for removals."""
        known: dict[str, Json] = self.state["sandboxes"]
        return {name: sandbox for name, sandbox in known.items() if self.container(name).record}

    def container(self, sandbox: str) -> Container:
        return Container(self.world, self.state["sandboxes"][sandbox]["container"])


def _resource(name: str) -> Json:
    identity: Json = {"id": new_id(), "name": name, "workspace": "default"}
    return identity | {"resource_version": 1, "created_at": now("%Y-%m-%d %H:%M:%S")}
