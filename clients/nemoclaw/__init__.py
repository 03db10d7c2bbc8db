"""Clients that drive one NemoClaw instance and parse its output. They assert nothing."""

from ..targets import Target
from .fields import Fields
from .gateway.client import GatewayClient
from .gateway.inference import AttachedProvider, InferencePath, SharedRoute
from .gateway.ollama import OllamaClient
from .gateway.policy import LivePolicyClient
from .gateway.provider import ProviderClient
from .host.backups import BackupClient
from .host.cli import HostCliClient
from .host.diagnostics import DiagnosticsClient
from .host.operations import OperationsClient
from .host.presets import PresetClient
from .host.registry import StateClient
from .host.shields import ShieldsClient
from .instance import HOST_ALIAS, Instance, Route
from .replies import Reply
from .sandbox.agent import CONFIG_FILES, AgentClient
from .sandbox.client import SandboxClient
from .sandbox.mcp import McpClient
from .sandbox.messaging import MessagingClient
from .sandbox.ssh import SshSandboxClient
from .sandbox.tunnel import TunnelClient

__all__ = [
    "CONFIG_FILES",
    "HOST_ALIAS",
    "Clients",
    "Fields",
    "Instance",
    "Reply",
    "Route",
]


class Clients:
    """Every client of one instance. Creating them touches nothing on the target."""

    def __init__(self, target: Target, instance: Instance) -> None:
        self.instance = instance
        self.cli = HostCliClient(target, instance)
        self.gateway = GatewayClient(target, instance)
        self.sandbox = SandboxClient(target, instance)
        self.sandbox_over_ssh = SshSandboxClient(target, instance)
        self.state = StateClient(target, instance)
        self.agent = AgentClient(target, instance)
        self.provider = ProviderClient(self.sandbox, self.inference)
        self.provider_over_ssh = ProviderClient(self.sandbox_over_ssh, self.inference)
        self.backups = BackupClient(target, instance)
        self.diagnostics = DiagnosticsClient(target, instance)
        self.mcp = McpClient(target, instance)
        self.messaging = MessagingClient(target, instance)
        self.ollama = OllamaClient(target, instance)
        self.operations = OperationsClient(target, instance)
        self.policy = LivePolicyClient(target, instance)
        self.presets = PresetClient(target, instance)
        self.shields = ShieldsClient(target, instance)
        self.tunnel = TunnelClient(target, instance)

    def inference(self) -> InferencePath:
        """How the sandbox reaches its model. The registry names the way; the gateway is asked."""
        entry = self.state.entries().get(self.instance.sandbox)
        if entry and entry.attached_provider:
            return AttachedProvider(self.gateway, self.agent, entry)
        return SharedRoute(self.gateway, registered=entry is not None)

    def route(self) -> Route | None:
        """The live provider and model, from wherever this release keeps them."""
        return self.inference().route()
