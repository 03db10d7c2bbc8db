"""Onboarding's sandbox step: it makes the sandbox, reuses it, or makes it again."""

import hashlib
import os

from . import image, policy
from .containers import Container
from .daemons import listen
from .gateway import Gateway
from .request import CHANNELS, Request, search_variable
from .state import AGENT_VERSIONS, Host
from .world import OPENSHELL_VERSION, Exit, Json, World, say, setting


class Creation:
    def __init__(self, world: World, request: Request, route: Json) -> None:
        self.world, self.request, self.route, self.host = world, request, route, Host()
        self.fault = world.fault
        self.gateway = Gateway.named(world, self.host.gateway_name)
        self.search = request.web_search(world)

    def run(self) -> bool:
        """False if the sandbox that is there will do."""
        name = self.request.name
        messaging = self.attach_credentials()
        if self.fault("onboard-fails"):
            raise Exit("  Sandbox creation failed (exit 1).")
        if self.fault("wsl-gpu-mode-contradicts-preflight"):
            backup = Container(self.world, os.urandom(32).hex())
            backup.update({"name": f"{name}-gpu-backup", "sandbox": name, "sandbox_id": ""})
            raise Exit("  CDI device injection failed: unresolvable CDI devices nvidia.com/gpu=all")
        if name in self.gateway.sandboxes:
            if not (reason := self.reason_to_recreate(messaging)):
                say(f"  [resume] Skipping sandbox ({name})")
                return False
            say(f"  {reason}")
            doomed = self.gateway.sandboxes if self.fault("recreate-deletes-others") else [name]
            if not all(self.gateway.container(each).remove() for each in list(doomed)):
                raise Exit(f"  Failed to delete sandbox '{name}'.")
        self.create(messaging)
        return True

    def reason_to_recreate(self, messaging: Json | None) -> str:
        entry = self.host.sandboxes.get(self.request.name, {})
        if any(entry.get(field) != self.route[field] for field in ("provider", "model")):
            if not self.fault("provider-switch-keeps-sandbox"):
                return "Recreating sandbox due to provider/model drift."
        elif messaging != entry.get("messaging") or (
            messaging and self.fault("rebuilds-needlessly")
        ):
            if not self.fault("rotation-ignored"):
                return "Rebuilding sandbox to propagate new credentials"
        elif self.request.recreate and not self.fault("recreate-ignored"):
            return "Recreating the sandbox, as asked."
        return ""

    def create(self, messaging: Json | None) -> None:
        request, name = self.request, self.request.name
        dashboard = listen(request.dashboard_port, *range(18789, 18800))
        ports = {"dashboardPort": dashboard.getsockname()[1]}
        pages = {dashboard: "/health"}
        if request.agent == "hermes":
            api = listen(*request.hermes_ports())
            ports["hermesApiPort"] = api.getsockname()[1]
            pages = {dashboard: "/api/status", api: "/health"}
        container = Container(self.world, os.urandom(32).hex())
        self.gateway.add_sandbox(name, container, policy.compose(request.agent, []))
        container.update(ports)
        image.fill(container, request, self.search)
        if self.fault("forward-missing"):
            pages = {listen(0): "/health"}
        container.agent.start(self.world, pages, f"{request.agent}-gateway")

        self.host.register(name, self.route | ports | self.entry() | {"messaging": messaging})
        say(f"  ✓ Sandbox '{name}' created")

    def attach_credentials(self) -> Json | None:
        """Give the gateway the search key and bot tokens, and return the messaging record."""
        name, search = self.request.name, self.search
        if search:
            variable = search_variable(search)
            self.gateway.add_provider(
                f"{name}-{search}-search", search, variable, setting(variable)
            )
        bindings: list[Json] = []
        for channel in self.request.channels:
            for variable, (suffix, _) in CHANNELS[channel].items():
                provider, token = f"{name}-{suffix}", setting(variable)
                if provider not in self.gateway.state["providers"] or not self.fault(
                    "rotation-keeps-old-token"
                ):
                    self.gateway.add_provider(provider, "generic", variable, token)
                binding = {
                    "channelId": channel,
                    "providerName": provider,
                    "providerEnvKey": variable,
                    "placeholder": image.placeholder(variable),
                    "credentialHash": hashlib.sha256(token.encode()).hexdigest(),
                }
                bindings.append(binding)
        if not bindings:
            return None
        channels = [{"channelId": channel} for channel in self.request.channels]
        plan: Json = {"channels": channels, "disabledChannels": [], "credentialBindings": bindings}
        return {"schemaVersion": 1, "plan": plan}

    def entry(self) -> Json:
        return {
            "agent": None if self.request.agent == "openclaw" else self.request.agent,
            "agentVersion": AGENT_VERSIONS[self.request.agent],
            "nemoclawVersion": self.world.version,
            "openshellDriver": "docker",
            "openshellVersion": OPENSHELL_VERSION,
            "gatewayName": self.host.gateway_name,
            "gatewayPort": self.host.port,
            "webSearchEnabled": self.search is not None,
            "webSearchProvider": self.search,
            "dashboardRemoteBindPrepared": setting("NEMOCLAW_DASHBOARD_BIND") == "0.0.0.0",
            "policies": [],
        }
