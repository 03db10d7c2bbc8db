"""The onboarding step that creates the sandbox."""

import os
import shutil

from ...containers import Container
from ...core import Exit, Json, fault, getenv, read, say, since, version_of, world, write
from ...core.daemon import listen
from .. import backups
from ..calls import docker, openshell
from ..messaging import CHANNELS, binding, messaging_record
from ..sandbox import Sandbox
from ..state import HostState
from . import image, providers
from .request import Request, search_variable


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
        exists = name in self.gateway.sandboxes
        # Saved before the old sandbox is deleted, so that a run which is cut off loses no file.
        pending = self.host.load(record := f"recreate-{name}.json")
        is_half_made = exists and (bool(pending) or name not in self.host.sandboxes)
        if is_half_made and self.request.resume and fault("resume-refuses-half-made-sandbox"):
            raise Exit(f"  Sandbox '{name}' exists, but its identity was never recorded.")
        if exists and not is_half_made:
            if not (reason := self.reason_to_recreate(messaging)):
                Sandbox(name).require_ready()
                Sandbox(name).ensure_agent()
                say(f"  [resume] Skipping sandbox ({name})")
                return False
            if Sandbox(name).mcp_servers and not fault("recreate-drops-mcp-server"):
                raise Exit(f"  '{name}' has MCP servers, which only `rebuild` would keep.")
            say(f"  {reason}")
            self.host.save(record, pending := backups.create(Sandbox(name)))
        docker("build", "-t", f"nemoclaw-sandbox-local:{name}")
        doomed = self.gateway.sandboxes if fault("recreate-deletes-others") else [name]
        for each in list(doomed) if exists else ():
            openshell("sandbox", "delete", each)
        self.create(messaging)
        dropped = (
            fault("recreate-drops-workspace")
            or fault("provider-switch-drops-workspace")
            or fault("rotation-drops-workspace")
        )
        if pending and not dropped:
            backups.restore(sandbox := Sandbox(name), pending)
            backups.restore_tuning(sandbox, pending)
            image.hash_openclaw_config(sandbox.state_folder)
        if pending:
            self.host.save(record, {})
        return True

    def reason_to_recreate(self, messaging: Json | None) -> str:
        entry = self.host.sandboxes.get(self.request.name, {})
        if any(entry.get(field) != self.route[field] for field in ("provider", "model")):
            if not fault("provider-switch-keeps-sandbox"):
                return "Recreating sandbox due to provider/model drift."
        elif messaging != entry.get("messaging") or (messaging and fault("rebuilds-needlessly")):
            if not fault("rotation-ignored"):
                _announce_rotation(entry.get("messaging"), messaging)
                return "Rebuilding sandbox to propagate new credentials"
        elif self.request.recreate and not fault("recreate-ignored"):
            return "Recreating the sandbox, as asked."
        return ""

    def create(self, messaging: Json | None) -> None:
        request, name = self.request, self.request.name
        openshell("sandbox", "create", "--name", name, "--from", request.agent)
        self.gateway = self.host.gateway
        container = self.gateway.container(name)
        sockets = {"dashboardPort": listen(request.dashboard_port, *range(18789, 18800))}
        if request.agent == "hermes":
            sockets["hermesApiPort"] = listen(*request.hermes_ports())
        ports = {field: listener.getsockname()[1] for field, listener in sockets.items()}
        is_exposed = getenv("NEMOCLAW_DASHBOARD_BIND") == "0.0.0.0" or fault("dashboard-exposed")
        container.update({**ports, "providers": self.attached, "exposed": is_exposed})
        attachment = providers.plan_attachment(request)
        if not fault("provider-not-attached"):
            container.update({"inference": attachment})
        if since("0.0.114"):  # the stand-in's `destroy` leaves it, as the real one can
            container.update({"volume": f"nemoclaw-{request.agent}-state-v1-{name}"})
            write(world.path("volumes", container.record["volume"]), "")
        image.fill(container, request, attachment)
        if (bundle := getenv("NEMOCLAW_CORPORATE_CA_BUNDLE")) and not fault("mcp-ca-not-trusted"):
            write(world.path("trusted.pem"), read(bundle))
        if os.path.isdir(left := world.path("undeleted/workspace")):
            shutil.copytree(left, f"{container.fs}/sandbox/.openclaw/workspace", dirs_exist_ok=True)
        # The ports are held from the moment of their choice, since rehearsals run side by side.
        for field, listener in () if fault("forward-missing") else sockets.items():
            container.forward(ports[field]).start(listener, name)
        docker("start", container.name)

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
                bindings.append(binding(provider, channel, variable))
        return messaging_record(bindings, [])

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


def _announce_rotation(old: Json | None, new: Json | None) -> None:
    if not (old and new):
        return
    before: list[Json] = old["plan"]["credentialBindings"]
    if fault("rotation-names-every-token"):
        before = []
    changed = [b["providerName"] for b in new["plan"]["credentialBindings"] if b not in before]
    say(f"  Messaging credential(s) rotated: {', '.join(changed)}")
