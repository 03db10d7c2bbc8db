"""Sandbox containers. Each is a folder: a record, a file system, a log and an agent process."""

from __future__ import annotations

import os
import time

from .daemons import Daemon
from .world import Json, World, load, part, read, save, write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from socket import socket


def run_program(world: World, args: list[str]) -> None:
    """A launcher in a sandbox passes its container's ID and its own name first."""
    part("programs", args[1]).main(Container(world, args[0]), args[2:])


class Agent(Daemon):
    """The agent's gateway. Inside the sandbox, it has the ID of the process that plays it."""

    def __init__(self, folder: str) -> None:
        super().__init__(f"{folder}/agent.pid")
        self.fs = f"{folder}/fs"

    def start(self, world: World, pages: dict[socket, str], *title: str) -> None:
        super().start(world, pages, *title)
        pid = int(read(self.pid_file))
        write(f"{self.fs}/proc/{pid}/cmdline", "".join(f"{word}\0" for word in title))
        if title[0].startswith("hermes"):
            save(f"{self.fs}/sandbox/.hermes/runtime/gateway.pid", {"pid": pid})
        else:
            write(f"{self.fs}/tmp/nemoclaw-gateway.pid", f"{pid} {int(time.time())}\n")

    def stop(self) -> None:
        super().stop()
        # So that nothing in the sandbox takes a later process with that ID for the agent.
        if pid := read(self.pid_file).strip():
            import shutil

            shutil.rmtree(f"{self.fs}/proc/{pid}", ignore_errors=True)


class Container:
    def __init__(self, world: World, container_id: str) -> None:
        self.world = world
        self.id = container_id
        self.folder = world.path("containers", container_id)
        self.fs = f"{self.folder}/fs"
        self.agent = Agent(self.folder)
        self.record = load(f"{self.folder}/container.json")

    @classmethod
    def all(cls, world: World) -> list[Container]:
        folder = world.path("containers")
        ids = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
        return [container for each in ids if (container := cls(world, each)).record]

    @classmethod
    def find(cls, world: World, reference: str) -> Container | None:
        matches = (c for c in cls.all(world) if c.id.startswith(reference) or c.name == reference)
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
        stopped = self.record.get("stopped") or self.world.fault("container-stopped")
        return "exited" if stopped else "running"

    def update(self, fields: Json) -> None:
        self.record |= fields
        save(f"{self.folder}/container.json", self.record)

    def log(self, message: str) -> None:
        with open(f"{self.folder}/log", "a", encoding="utf-8") as file:
            file.write(f"[{time.time():.3f}] [sandbox] [OCSF ] [ocsf] {message}\n")

    def log_lines(self) -> list[str]:
        return read(f"{self.folder}/log").splitlines()

    def remove(self) -> bool:
        import shutil

        if self.world.fault("sandbox-undeletable"):
            return False
        self.agent.stop()
        shutil.rmtree(self.folder, ignore_errors=True)
        return True
