"""The clients of a NemoClaw instance. `Clients` holds those that most checks need."""

from ..targets import Target
from .gateway.client import GatewayClient, GatewayStatus, Route
from .gateway.provider import ProviderClient
from .host.cli import HostCliClient
from .host.registry import StateClient
from .instance import Instance
from .replies import Reply
from .sandbox.agent import AgentClient, AgentRoute
from .sandbox.client import SandboxClient

__all__ = [
    "AgentClient",
    "AgentRoute",
    "Clients",
    "GatewayClient",
    "GatewayStatus",
    "HostCliClient",
    "Instance",
    "ProviderClient",
    "Reply",
    "Route",
    "SandboxClient",
    "StateClient",
]


class Clients:
    def __init__(self, target: Target, instance: Instance) -> None:
        self.instance = instance
        self.cli = HostCliClient(target, instance)
        self.gateway = GatewayClient(target, instance)
        self.sandbox = SandboxClient(target, instance)
        self.state = StateClient(target, instance)
        self.agent = AgentClient(self.sandbox, self.state)
        self.provider = ProviderClient(self.sandbox, self._direct_endpoint)

    def attached_provider(self) -> str | None:
        entry = self.state.entries().get(self.instance.sandbox)
        return entry and entry.attached_provider

    def route(self) -> Route | None:
        """The live provider and model, from wherever this release keeps them."""
        return self.cli.route() if self.attached_provider() else self.gateway.route()

    def _direct_endpoint(self) -> tuple[str, str] | None:
        if not self.attached_provider():
            return None
        own = self.agent.route(self.state.entry().agent)
        return (own.base_url or "").rstrip("/"), own.api_key or ""
