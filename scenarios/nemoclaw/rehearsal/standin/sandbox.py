"""A registered sandbox, as the `nemoclaw` command finds it."""

from .containers import Container
from .daemons import listen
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

    @property
    def container(self) -> Container:
        if not self.live:
            raise Exit(f"  Sandbox '{self.name}' is not running.")
        return self.gateway.container(self.name)

    @property
    def state_folder(self) -> str:
        return f"{self.container.fs}/sandbox/.{self.agent}"

    def revive_gateway(self) -> None:
        """Most commands start an OpenShell gateway that they find down."""
        fault, gateway = self.world.fault, self.gateway
        if self.reachable or fault("gateway-stays-down"):
            return
        gateway.start(self.host.gateway_name, self.host.port)
        self.reachable, self.live = True, gateway.sandboxes.get(self.name)
        if fault("gateway-restart-breaks-connect"):
            self.container.update({"handshake": "stale"})
        if fault("gateway-restart-loses-files"):
            self.lose_workspace()
        if fault("gateway-restart-loses-route"):
            gateway.state["route"] = None
            gateway.save()

    def revive_agent(self, forwarded: bool = True) -> None:
        agent, record = self.container.agent, self.container.record
        if agent.alive:
            return
        agent.stop()
        pages = {record["dashboardPort"]: "/health"}
        if api := record.get("hermesApiPort"):
            pages = {record["dashboardPort"]: "/api/status", api: "/health"}
        listeners = {listen(port if forwarded else 0): path for port, path in pages.items()}
        agent.start(self.world, listeners, f"{self.agent}-gateway")

    def lose_workspace(self) -> None:
        import os
        import shutil

        shutil.rmtree(f"{self.state_folder}/workspace")
        os.mkdir(f"{self.state_folder}/workspace")
