"""A container is a folder with a record, a file system, a log and an agent process."""

from __future__ import annotations

import os
import time

from ..core import Json, fault, list_folder, read, read_json, world, write, write_json
from ..core.daemon import Daemon
from .forward import Forward


class AgentDaemon(Daemon):
    """The agent's gateway. The sandbox's /proc shows it under its real process ID."""

    def __init__(self, folder: str) -> None:
        super().__init__(f"{folder}/agent.pid")
        self.fs = f"{folder}/fs"

    def launch(self, agent: str) -> None:
        """Start the agent. It listens only inside the sandbox, so it holds no port of the host."""
        self.stop()
        self.start_serving({}, f"{agent}-gateway")
        pid = int(read(self.pid_file))
        write(f"{self.fs}/proc/{pid}/cmdline", f"{agent}-gateway\0")
        if agent == "hermes":
            write_json(f"{self.fs}/sandbox/.hermes/runtime/gateway.pid", {"pid": pid})
        else:
            write(f"{self.fs}/tmp/nemoclaw-gateway.pid", f"{pid} {int(time.time())}\n")

    def stop(self) -> None:
        super().stop()
        # Otherwise the sandbox could take a later process with the same ID for the agent.
        if pid := read(self.pid_file).strip():
            import shutil

            shutil.rmtree(f"{self.fs}/proc/{pid}", ignore_errors=True)


class Container:
    """A container exists from its first `update` until `remove`. Otherwise `record` is empty."""

    def __init__(self, container_id: str = "") -> None:
        self.id = container_id or os.urandom(32).hex()
        self.folder = world.path("containers", self.id)
        self.fs = f"{self.folder}/fs"
        self.agent = AgentDaemon(self.folder)
        self.record = read_json(f"{self.folder}/container.json")

    @classmethod
    def all(cls) -> list[Container]:
        """Every container that exists."""
        ids = list_folder(world.path("containers"))
        return [container for each in ids if (container := cls(each)).record]

    @classmethod
    def find(cls, reference: str) -> Container | None:
        """The container with this name or ID prefix."""
        matches = (c for c in cls.all() if c.id.startswith(reference) or c.name == reference)
        return next(matches, None)

    @property
    def name(self) -> str:
        usual = f"openshell-default--{self.record['sandbox']}-{self.record['sandbox_id']}"
        return self.record.get("name", usual)

    @property
    def labels(self) -> dict[str, str]:
        return {
            "openshell.ai/managed-by": "openshell",
            "openshell.ai/sandbox-id": self.record["sandbox_id"],
            "openshell.ai/sandbox-name": self.record["sandbox"],
            "openshell.ai/sandbox-namespace": "default",
            "openshell.ai/sandbox-workspace": "default",
        }

    @property
    def status(self) -> str:
        stopped = self.record.get("stopped") or fault("container-stopped")
        return "exited" if stopped else "running"

    @property
    def ports(self) -> list[int]:
        """The ports of the host that are to be forwarded to its agent."""
        return [
            self.record[key] for key in ("dashboardPort", "hermesApiPort") if key in self.record
        ]

    def forward(self, port: int) -> Forward:
        """The forward of one port. Hermes has its health page on a second one."""
        is_hermes_page = "hermesApiPort" in self.record and port == self.record["dashboardPort"]
        return Forward(self.folder, port, "/api/status" if is_hermes_page else "/health")

    def stop_forwards(self) -> None:
        """End its forwards."""
        for port in self.ports:
            self.forward(port).stop()

    def update(self, fields: Json) -> None:
        """Add fields to the record, and save it."""
        self.record |= fields
        write_json(f"{self.folder}/container.json", self.record)

    def copy_files(self, source: str, source_id: str) -> None:
        """Fill its file system from a copy of another container's, whose ID its launchers hold."""
        import shutil

        shutil.copytree(source, self.fs, symlinks=True)
        for launcher in list(os.scandir(f"{self.fs}/usr/local/bin")):
            write(launcher.path, read(launcher.path).replace(source_id, self.id), 0o755)

    def log(self, message: str) -> None:
        """Add an event to OpenShell's audit log."""
        with open(f"{self.folder}/log", "a", encoding="utf-8") as file:
            file.write(f"[{time.time():.3f}] [sandbox] [OCSF ] [ocsf] {message}\n")

    def log_lines(self) -> list[str]:
        """The events in the audit log."""
        return read(f"{self.folder}/log").splitlines()

    def remove(self) -> bool:
        """Stop the agent and delete the folder. Return whether that worked."""
        import shutil

        if fault("sandbox-undeletable"):
            return False
        self.agent.stop()
        if not fault("destroy-leaves-forward"):
            self.stop_forwards()
        shutil.rmtree(self.folder, ignore_errors=True)
        return True
