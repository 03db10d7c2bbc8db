"""The registry and the other files that NemoClaw keeps on the host."""

import os

from ..core import Exit, Json, fault, getenv_port, home, now, read_json, since, world, write_json
from ..gateway import Gateway

_POLICY_FIELDS = ("policies", "customPolicies", "policyTier")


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
        entries: dict[str, Json] = self.load("sandboxes.json").get("sandboxes", {})
        if not since("0.0.117"):
            return entries
        presets = read_json(self._presets_file)
        return {name: entry | presets.get(name, {}) for name, entry in entries.items()}

    @property
    def default_sandbox(self) -> str | None:
        """The name of the sandbox that a command uses when none is given."""
        return self.load("sandboxes.json").get("defaultSandbox")

    def register(self, name: str, fields: Json, *, as_default: bool = False) -> None:
        """Add or update a sandbox's entry. A new one becomes the default."""
        entry = self.sandboxes.get(name, {"name": name, "createdAt": now()}) | fields
        entry = {k: v for k, v in entry.items() if v or not k.endswith("ProviderAttachment")}
        default = name if as_default or name not in self.sandboxes else self.default_sandbox
        self._save_registry(self.sandboxes | {name: entry}, default)

    def unregister(self, name: str) -> None:
        """Remove a sandbox's entry."""
        rest = {other: entry for other, entry in self.sandboxes.items() if other != name}
        default = self.default_sandbox
        self._save_registry(rest, default if default in rest else next(iter(rest), None))

    def _save_registry(self, sandboxes: dict[str, Json], default: str | None) -> None:
        if os.path.isdir(lock := f"{self.folder}/sandboxes.json.lock"):
            if fault("stale-lock-blocks-registry"):
                raise Exit(f"  Another state operation owns {lock}")
            os.unlink(f"{lock}/owner")  # no simulated command holds it, so it is a stale one
            os.rmdir(lock)
        if since("0.0.117"):
            presets = {
                name: {field: entry.pop(field) for field in _POLICY_FIELDS if field in entry}
                for name, entry in sandboxes.items()
            }
            write_json(self._presets_file, presets)
        self.save("sandboxes.json", {"sandboxes": sandboxes, "defaultSandbox": default})

    @property
    def _presets_file(self) -> str:
        """Later releases work the presets out from the live policy. This file simulates that."""
        return world.path("presets", f"{self.port}.json")
