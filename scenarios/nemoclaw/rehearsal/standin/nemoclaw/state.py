"""The registry and the other files that NemoClaw keeps on the host."""

from ..core import Json, getenv_port, home, now, read_json, write_json
from ..gateway import Gateway


class HostState:
    """The state folder for this process's gateway port. Each port has a folder of its own."""

    def __init__(self) -> None:
        self.port = getenv_port("NEMOCLAW_GATEWAY_PORT", 8080)
        is_default = self.port == 8080
        self.gateway_name = "nemoclaw" if is_default else f"nemoclaw-{self.port}"
        self.folder = home(".nemoclaw" if is_default else f".nemoclaw/gateways/{self.port}")

    @property
    def gateway(self) -> Gateway:
        """The gateway for this port, read anew."""
        return Gateway.named(self.gateway_name)

    def load(self, name: str) -> Json:
        """Read a JSON file in the folder."""
        return read_json(f"{self.folder}/{name}")

    def save(self, name: str, data: Json) -> None:
        """Write a JSON file in the folder."""
        write_json(f"{self.folder}/{name}", data)

    @property
    def sandboxes(self) -> dict[str, Json]:
        """The registry's entries, by name."""
        return self.load("sandboxes.json").get("sandboxes", {})

    @property
    def default_sandbox(self) -> str | None:
        """The name of the sandbox that a command uses when none is given."""
        return self.load("sandboxes.json").get("defaultSandbox")

    def register(self, name: str, fields: Json) -> None:
        """Add or update a sandbox's entry, and make it the default."""
        entry = self.sandboxes.get(name, {"name": name, "createdAt": now()}) | fields
        self._save_registry(self.sandboxes | {name: entry}, name)

    def unregister(self, name: str) -> None:
        """Remove a sandbox's entry."""
        rest = {other: entry for other, entry in self.sandboxes.items() if other != name}
        self._save_registry(rest, next(iter(rest), None))

    def _save_registry(self, sandboxes: dict[str, Json], default: str | None) -> None:
        self.save("sandboxes.json", {"sandboxes": sandboxes, "defaultSandbox": default})
