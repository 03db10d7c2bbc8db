"""The gateway's process, its registration and its database."""

from __future__ import annotations

from ..containers import Container
from ..core import Json, fault, home, new_id, now, read, read_json, world, write, write_json
from ..core.daemon import Daemon, listen

OPENSHELL_CONFIG = ".config/openshell"


class Gateway:
    """A gateway's state, read once. Commands change `state` directly, and then call `save`."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.process = Daemon(f"{folder}/openshell-gateway.pid")
        empty: Json = {"providers": {}, "endpoints": {}, "route": None, "sandboxes": {}}
        self.state = read_json(f"{folder}/openshell.db") or empty

    @classmethod
    def named(cls, name: str) -> Gateway:
        """The gateway with this name, whether or not it has been started."""
        folder = name.replace("nemoclaw", "openshell-docker-gateway", 1)
        return cls(home(".local/state/nemoclaw", folder))

    @classmethod
    def of(cls, container: Container) -> Gateway:
        """The gateway that created the container."""
        return cls(container.record["gateway"])

    def save(self) -> None:
        """Write `state` to the database."""
        write_json(f"{self.folder}/openshell.db", self.state)

    def start(self, name: str, port: int, *extra_args: str) -> None:
        """Start the process, and register it as the active gateway."""
        listener = listen(0 if fault("gateway-wrong-port") else port)
        endpoint = f"http://127.0.0.1:{listener.getsockname()[1]}"
        title = f"openshell-gateway[nemoclaw={name};port={port}]"
        self.process.start_serving({listener: ""}, title, *extra_args)
        metadata = {"name": name, "gateway_endpoint": endpoint, "is_remote": False}
        metadata |= {"gateway_port": 0, "auth_mode": "plaintext"}
        write_json(home(OPENSHELL_CONFIG, "gateways", name, "metadata.json"), metadata)
        write(home(OPENSHELL_CONFIG, "active_gateway"), name, 0o644)

    def set_phase(self, sandbox: str, phase: str) -> None:
        """Save a sandbox's phase."""
        self.state["sandboxes"][sandbox]["summary"]["phase"] = phase
        self.save()

    def set_policies(self, sandbox: str, policies: Json) -> None:
        """Save a sandbox's network rules."""
        self.state["sandboxes"][sandbox]["policies"] = policies
        self.save()

    def add_provider(self, name: str, kind: str, variable: str, value: str) -> None:
        """Save a provider and its credential."""
        provider: Json = _resource(name) | {"type": kind, "credential_keys": [variable]}
        # Values stay out of the user's home, where a scan for leaks would rightly find them.
        write(world.path("vault", provider["id"]), value)
        self.state["providers"][name] = provider
        self.save()

    def credential(self, provider: str) -> str:
        """A provider's credential."""
        return read(world.path("vault", self.state["providers"][provider]["id"]))

    def add_sandbox(self, name: str, container: Container, policies: Json) -> None:
        """Save a ready sandbox that runs in `container`."""
        summary = _resource(name) | {"phase": "Ready", "current_policy_version": 1}
        summary |= {"labels": {}, "annotations": {}}
        container.update({"sandbox": name, "sandbox_id": summary["id"], "gateway": self.folder})
        sandbox = {"summary": summary, "container": container.id, "policies": policies}
        self.state["sandboxes"][name] = sandbox
        self.save()

    @property
    def sandboxes(self) -> dict[str, Json]:
        """The sandboxes that still have a container. The real gateway watches Docker too."""
        found: dict[str, Json] = {}
        for name, sandbox in self.state["sandboxes"].items():
            if record := self.container(name).record:
                found[name] = sandbox
                if record.get("stopped") or record.get("errored"):
                    found[name] = sandbox | {"summary": sandbox["summary"] | {"phase": "Error"}}
        return found

    def container(self, sandbox: str) -> Container:
        """A sandbox's container."""
        return Container(self.state["sandboxes"][sandbox]["container"])


def _resource(name: str) -> Json:
    identity: Json = {"id": new_id(), "name": name, "workspace": "default"}
    return identity | {"resource_version": 1, "created_at": now("%Y-%m-%d %H:%M:%S")}
