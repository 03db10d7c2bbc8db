"""The onboarding step that creates the sandbox."""

import hashlib

from ...containers import Container
from ...core import Exit, Json, fault, getenv, say, since, version_of, world, write
from ...core.daemon import listen
from ...gateway import policy
from .. import backups
from ..sandbox import Sandbox
from ..state import HostState
from . import image, providers
from .request import CHANNELS, Request, search_variable


class SandboxStep:
    """Creates the sandbox, reuses it, or deletes and recreates it."""

    def __init__(self, request: Request, route: Json) -> None:
        self.request, self.route, self.host = request, route, HostState()
        self.gateway = self.host.gateway
        self.attached: dict[str, str] = {}
        """The provider behind each variable's placeholders."""

    def run(self) -> bool:
        """Return whether a sandbox was created."""
        name = self.request.name
        self.request.choose_web_search()
        messaging = self.attach_credentials()
        if fault("onboard-fails"):
            raise Exit("  Sandbox creation failed (exit 1).")
        if fault("wsl-gpu-mode-contradicts-preflight"):
            spare = Container()
            spare.update({"name": f"{name}-gpu-backup", "sandbox": name, "sandbox_id": ""})
            raise Exit("  CDI device injection failed: unresolvable CDI devices nvidia.com/gpu=all")
        backup: Json = {}
        if name in self.gateway.sandboxes:
            if not (reason := self.reason_to_recreate(messaging)):
                say(f"  [resume] Skipping sandbox ({name})")
                return False
            say(f"  {reason}")
            backup = backups.create(Sandbox(name)) if name in self.host.sandboxes else {}
            names = self.gateway.sandboxes if fault("recreate-deletes-others") else [name]
            if not all(self.gateway.container(each).remove() for each in list(names)):
                raise Exit(f"  Failed to delete sandbox '{name}'.")
        self.create(messaging)
        dropped = (
            fault("recreate-drops-workspace")
            or fault("provider-switch-drops-workspace")
            or fault("rotation-drops-workspace")
        )
        if backup and not dropped:
            backups.restore(Sandbox(name), backup)
        return True

    def reason_to_recreate(self, messaging: Json | None) -> str:
        entry = self.host.sandboxes.get(self.request.name, {})
        if any(entry.get(field) != self.route[field] for field in ("provider", "model")):
            if not fault("provider-switch-keeps-sandbox"):
                return "Recreating sandbox due to provider/model drift."
        elif messaging != entry.get("messaging") or (messaging and fault("rebuilds-needlessly")):
            if not fault("rotation-ignored"):
                return "Rebuilding sandbox to propagate new credentials"
        elif self.request.recreate and not fault("recreate-ignored"):
            return "Recreating the sandbox, as asked."
        return ""

    def create(self, messaging: Json | None) -> None:
        request, name = self.request, self.request.name
        sockets = {"dashboardPort": listen(request.dashboard_port, *range(18789, 18800))}
        if request.agent == "hermes":
            sockets["hermesApiPort"] = listen(*request.hermes_ports())
        ports = {field: listener.getsockname()[1] for field, listener in sockets.items()}
        container = Container()
        self.gateway.add_sandbox(name, container, policy.compose(request.agent, []))
        container.update({**ports, "providers": self.attached})
        attachment = providers.plan_attachment(request)
        if not fault("provider-not-attached"):
            container.update({"inference": attachment})
        if since("0.0.114"):  # the stand-in's `destroy` leaves it, as the real one can
            container.update({"volume": f"nemoclaw-{request.agent}-state-v1-{name}"})
            write(world.path("volumes", container.record["volume"]), "")
        image.fill(container, request, attachment)
        listeners = [listen(0)] if fault("forward-missing") else sockets.values()
        container.agent.launch(request.agent, *listeners)

        fields = self.route | providers.receipts(self.gateway, attachment) | ports | self.entry()
        self.host.register(name, fields | {"messaging": messaging})
        say(f"  ✓ Sandbox '{name}' created")

    def attach_credentials(self) -> Json | None:
        """Give the gateway the search key and bot tokens, and return the messaging record."""
        name, search = self.request.name, self.request.search
        if search:
            variable = search_variable(search)
            provider = f"{name}-{search}-search"
            if not fault("search-provider-not-attached"):
                self.attached[variable] = provider
            self.gateway.add_provider(provider, search, variable, getenv(variable))
        bindings: list[Json] = []
        for channel in self.request.channels:
            for variable, (suffix, _) in CHANNELS[channel].items():
                provider, token = f"{name}-{suffix}", getenv(variable)
                if not fault(f"{channel}-provider-not-attached"):
                    self.attached[variable] = provider
                exists = provider in self.gateway.state["providers"]
                if not (exists and fault("rotation-keeps-old-token")):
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
            "agent": self.request.agent_field,
            "agentVersion": version_of(self.request.agent),
            "nemoclawVersion": world.version,
            "openshellDriver": "docker",
            "openshellVersion": version_of("openshell"),
            "gatewayName": self.host.gateway_name,
            "gatewayPort": self.host.port,
            "webSearchEnabled": self.request.search is not None,
            "webSearchProvider": self.request.search,
            "dashboardRemoteBindPrepared": getenv("NEMOCLAW_DASHBOARD_BIND") == "0.0.0.0",
            "policies": [],
        }
