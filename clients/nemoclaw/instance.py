"""Which NemoClaw instance the clients talk to, and where the product keeps its parts."""

from dataclasses import dataclass

DEFAULT_GATEWAY_PORT = 8080
HOST_ALIAS = "host.openshell.internal"
"""The host, as a sandbox names it."""


@dataclass(frozen=True)
class Instance:
    sandbox: str
    gateway_port: int
    home: str

    @property
    def gateway(self) -> str:
        return f"nemoclaw{self._suffix}"

    @property
    def gateway_container(self) -> str:
        """Holds the gateway only on hosts whose C library is too old for it."""
        return f"nemoclaw-openshell-gateway{self._suffix}"

    @property
    def gateway_folder(self) -> str:
        return f"{self.home}/.local/state/nemoclaw/openshell-docker-gateway{self._suffix}"

    @property
    def state_root(self) -> str:
        return f"{self.home}/.nemoclaw"

    @property
    def state_folder(self) -> str:
        return (
            f"{self.state_root}/gateways/{self.gateway_port}" if self._suffix else self.state_root
        )

    @property
    def container_labels(self) -> dict[str, str]:
        return {"openshell.ai/managed-by": "openshell", "openshell.ai/sandbox-name": self.sandbox}

    @property
    def image_prefix(self) -> str:
        """Onboarding names the image that it builds with this and a time stamp."""
        return f"nemoclaw-sandbox-local:{self.sandbox}-"

    @property
    def _suffix(self) -> str:
        return "" if self.gateway_port == DEFAULT_GATEWAY_PORT else f"-{self.gateway_port}"
