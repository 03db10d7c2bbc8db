"""A registered sandbox, as the `nemoclaw` command finds it."""

import os

from ..containers import Container
from ..core import Exit, Json, fault
from ..core.daemon import Daemon
from .calls import openshell, openshell_json
from .state import HostState


def summarize(entry: Json) -> Json:
    """The fields of a registry entry that both `list` and `status` show."""
    recorded = ("name", "model", "provider", "openshellDriver", "openshellVersion")
    has_gpu = entry.get("sandboxGpuEnabled", False)
    return {field: entry.get(field) for field in recorded} | {
        "hostGpuDetected": has_gpu and not fault("status-overlooks-host-gpu"),
        "sandboxGpuEnabled": has_gpu,
        "sandboxGpuMode": None,
        "sandboxGpuDevice": None,
        "agent": entry.get("agent") or "openclaw",
        "policies": entry.get("policies", []),
    }


def key_holder(entry: Json) -> str:
    """The provider on the gateway that holds the key of a registry entry's sandbox."""
    receipts = (value for field, value in entry.items() if field.endswith("ProviderAttachment"))
    return next((receipt["providerName"] for receipt in receipts), entry.get("provider", ""))


def has_attachment(entry: Json) -> bool:
    """Whether a registry entry's sandbox has its own provider, and no use for the shared route."""
    return key_holder(entry) != entry.get("provider", "")


def recover_entry(name: str) -> None:
    """Register a sandbox that only the gateway has, as after an onboarding that was cut off."""
    host = HostState()
    if name not in host.sandboxes and name in host.gateway.sandboxes:
        if fault("destroy-leaves-half-made-sandbox"):
            raise Exit(f"  The identity of '{name}' was never recorded, so it was kept.", 0)
        host.register(name, {})


class Sandbox:
    """A sandbox's registry entry and gateway. Creating one exits if the name is not registered."""

    def __init__(self, name: str) -> None:
        self.name, self.host = name, HostState()
        if name not in self.host.sandboxes:
            raise Exit(
                f"  Sandbox '{name}' does not exist.\n  Run 'nemoclaw onboard' to create one."
            )
        self.entry = self.host.sandboxes[name]
        self.agent: str = self.entry.get("agent") or "openclaw"
        self.gateway = self.host.gateway
        self.reachable = self.gateway.process.alive
        self.live = self.gateway.sandboxes.get(name, {}) if self.reachable else {}
        """The gateway's record of the sandbox. It is empty if the gateway is down or has none."""

    @property
    def container(self) -> Container:
        """The container. Exits if the gateway does not have the sandbox."""
        self.require_live()
        return self.gateway.container(self.name)

    @property
    def state_folder(self) -> str:
        """The real path of the agent's own folder."""
        return f"{self.container.fs}/sandbox/.{self.agent}"

    @property
    def shields_timer(self) -> Daemon:
        """The process that raises the shields again when their time is up."""
        return Daemon(f"{self.host.folder}/state/shields-timer-{self.name}.pid")

    @property
    def recorded_route(self) -> Json:
        """The provider and the model in the registry."""
        return {field: self.entry.get(field) for field in ("provider", "model")}

    @property
    def route(self) -> Json | None:
        """The route that commands show. With an attachment, they only repeat the registry."""
        return self.recorded_route if has_attachment(self.entry) else self.gateway.state["route"]

    @property
    def mcp_servers(self) -> Json:
        """The registry's record of each MCP server."""
        return self.entry.get("mcp", {}).get("bridges", {})

    def require_writable_mcp_config(self) -> None:
        """Exit if the shields have locked the file that lists the agent's MCP servers."""
        if self.container.record.get("locked"):
            if fault("locked-mcp-config-crashes"):
                raise Exit("Error: EACCES: mcporter.json\n    at open (node:internal/fs:639:25)")
            raise Exit(f"  The shields of '{self.name}' are up. Lower them first.")

    def update(self, fields: Json) -> None:
        """Change the registry entry."""
        self.host.register(self.name, fields)

    def ensure_gateway(self) -> None:
        """Start the OpenShell gateway if it is down, as most real commands do."""
        gateway = self.gateway
        if self.reachable or fault("gateway-stays-down"):
            return
        gateway.start(self.host.gateway_name, self.host.port)
        self.reachable, self.live = True, gateway.sandboxes.get(self.name, {})
        if fault("gateway-restart-breaks-connect"):
            self.container.update({"handshake": "stale"})
        if fault("gateway-restart-breaks-ssh"):
            self.container.update({"ssh": "stale"})
        if fault("gateway-restart-loses-state"):
            for name in os.listdir(self.state_folder):
                if name.startswith("."):
                    os.unlink(f"{self.state_folder}/{name}")
        if fault("gateway-restart-loses-files"):
            self.empty_workspace()
        if fault("gateway-restart-hides-sandbox"):
            self.update({"hidden": True})
        if fault("gateway-restart-loses-route"):
            self.container.update({"inference": None})
            gateway.state["route"] = None
            gateway.save()

    def require_live(self) -> None:
        """Exit unless the gateway answers, and has the sandbox."""
        if not self.live:
            raise Exit(f"  Sandbox '{self.name}' is not running.")

    def require_ready(self) -> None:
        """Ask the gateway, and exit unless it has the sandbox Ready."""
        if not self.live or openshell_json("sandbox", "get", self.name).get("phase") != "Ready":
            raise Exit(f"  Sandbox '{self.name}' is not ready.")

    def require_unlocked(self) -> None:
        """Exit if the shields are up."""
        if self.container.record.get("locked"):
            raise Exit(f"  Shields are up. Run 'nemoclaw {self.name} shields down' first.")

    def ensure_agent(self, forwarded: bool = True) -> None:
        """Start the agent if it is down, and each forward whose port is closed."""
        import socket

        container = self.container
        if not container.agent.alive:
            container.agent.launch(self.agent)
        for port in container.ports if forwarded else ():
            with socket.socket() as probe:
                is_open = probe.connect_ex(("127.0.0.1", port)) == 0
            if not is_open:
                openshell("forward", "start", "--background", str(port), self.name)

    def empty_workspace(self) -> None:
        """Delete the agent's files, for the faults that lose them."""
        import shutil

        shutil.rmtree(f"{self.state_folder}/workspace")
        os.mkdir(f"{self.state_folder}/workspace")
