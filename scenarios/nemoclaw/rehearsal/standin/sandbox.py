"""A registered sandbox, as the `nemoclaw` command finds it."""

from .gateway import Gateway
from .state import Host
from .world import Exit, Json, World

NO_GPU: Json = {
    "hostGpuDetected": False,
    "sandboxGpuEnabled": False,
    "sandboxGpuMode": None,
    "sandboxGpuDevice": None,
}


def summary(entry: Json) -> Json:
    recorded = ("name", "model", "provider", "openshellDriver", "openshellVersion")
    summary: Json = {field: entry.get(field) for field in recorded} | NO_GPU
    return summary | {
        "agent": entry.get("agent") or "openclaw",
        "policies": entry.get("policies", []),
    }


class Sandbox:
    def __init__(self, world: World, name: str) -> None:
        self.world, self.name, self.host = world, name, Host()
        if name not in self.host.sandboxes:
            raise Exit(
                f"  Sandbox '{name}' does not exist.\n  Run 'nemoclaw onboard' to create one."
            )
        self.entry = self.host.sandboxes[name]
        self.agent: str = self.entry.get("agent") or "openclaw"
        self.gateway = Gateway.named(world, self.host.gateway_name)
        self.reachable = self.gateway.process.alive
        self.live = self.gateway.sandboxes.get(name) if self.reachable else None
