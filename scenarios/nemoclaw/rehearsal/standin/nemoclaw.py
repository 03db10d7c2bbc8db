"""The `nemoclaw` command."""

import json

from . import inference, policy
from .flags import Flags
from .gateway import Gateway
from .request import REFUSAL
from .state import AGENTS, Host
from .world import NEMOCLAW_VERSION, Exit, Json, NotPlayed, World, say, warn

HELP = f"""
  NemoClaw  v{NEMOCLAW_VERSION}

  Getting Started:
    nemoclaw onboard                      Set up a gateway, a provider and a sandbox

  Sandbox Management:
    nemoclaw list                         Show the registered sandboxes [--json]
    nemoclaw <name> status                Probe one sandbox [--json]
    nemoclaw <name> destroy               Delete a sandbox [--yes]
    nemoclaw <name> policy list           Show which presets are applied

  Credentials:
    nemoclaw credentials list             Name the providers on the gateway
"""
UNPLAYED_COMMANDS = "list credentials status sandbox host inference debug update uninstall"
NO_GPU: Json = {
    "hostGpuDetected": False,
    "sandboxGpuEnabled": False,
    "sandboxGpuMode": None,
    "sandboxGpuDevice": None,
}


def main(world: World, args: list[str]) -> None:
    if world.fault("does-nothing"):
        return
    match args:
        case ["--version" | "-v"]:
            replaced = world.fault("cli-replaced") and not world.fault_once("cli-replaced")
            say(f"nemoclaw v{'0.0.9' if replaced else NEMOCLAW_VERSION}")
        case [] | ["--help" | "-h" | "help"]:
            if world.fault("help-crashes"):
                raise Exit("TypeError: commands is not iterable\n    at help (dist/help.js:41:19)")
            say(HELP)
        case ["onboard", *rest]:
            from . import onboard

            onboard.main(world, rest)
        case ["list", *rest] if "--json" in Flags(rest, "--json", REFUSAL):
            _list(world, Host())
        case ["credentials", "list", *rest]:
            Flags(rest, "", REFUSAL)
            _credentials(Gateway.named(world, Host().gateway_name))
        case [name, *rest] if name not in UNPLAYED_COMMANDS.split():
            Sandbox(world, name).run(rest)
        case _:
            raise NotPlayed(f"`nemoclaw {' '.join(args)}`")


def _summary(entry: Json) -> Json:
    recorded = ("name", "model", "provider", "openshellDriver", "openshellVersion")
    summary: Json = {field: entry.get(field) for field in recorded} | NO_GPU
    return summary | {
        "agent": entry.get("agent") or "openclaw",
        "policies": entry.get("policies", []),
    }


def _list(world: World, host: Host) -> None:
    entries = {} if world.fault("list-omits-sandbox") else host.sandboxes
    default = host.load("sandboxes.json").get("defaultSandbox")
    session = host.load("onboard-session.json")
    last = session["sandboxName"] if session.get("status") == "complete" else None
    rows = [
        _summary(entry)
        | {"dashboardPort": entry.get("dashboardPort"), "isDefault": name == default}
        | {"gpuEnabled": False, "activeSessionCount": 0}
        for name, entry in entries.items()
    ]
    if world.fault("list-prints-key"):
        warn(f"[debug] key={world.secrets['NVIDIA_INFERENCE_API_KEY']}")
    if world.fault("list-shows-stale-model"):
        rows = [row | {"model": inference.OTHER_MODEL} for row in rows]
    listing = {
        "schemaVersion": 1,
        "defaultSandbox": default,
        "recovery": {"recoveredFromSession": False, "recoveredFromGateway": 0},
        "lastOnboardedSandbox": last,
        "sandboxes": rows,
    }
    say(json.dumps(listing, indent=2))


def _credentials(gateway: Gateway) -> None:
    fault = gateway.world.fault
    if not gateway.process.alive:
        raise Exit("  Could not query OpenShell gateway. Is it running?")
    providers: list[str] = sorted(gateway.state["providers"])
    bridges = [name for name in providers if name.endswith(("-bridge", "-slack-app"))]
    names = [name for name in providers if name not in bridges]
    if not names or fault("credentials-list-empty"):
        say("  No provider credentials registered.")
    else:
        say("  Providers registered with the OpenShell gateway:")
        for name in names:
            value = f"  {gateway.credential(name)}" if fault("credentials-list-shows-value") else ""
            say(f"    {name}{value}")
    if bridges:
        say(f"\n  {len(bridges)} per-sandbox messaging bridge(s) are also registered.")


class Sandbox:
    """`nemoclaw <name> ...`"""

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

    def run(self, args: list[str]) -> None:
        match args:
            case ["policy", "list", *rest] | ["policy-list", *rest]:
                Flags(rest, "", REFUSAL)
                self.list_presets()
            case ["status", *rest] if "--json" in Flags(rest, "--json", REFUSAL):
                self.status()
            case ["destroy", *rest]:
                known = "--yes,-y --cleanup-gateway --no-cleanup-gateway"
                self.destroy(Flags(rest, known, REFUSAL))
            case _:
                raise NotPlayed(f"`nemoclaw <name> {' '.join(args)}`")

    def list_presets(self) -> None:
        say(f"\n  Policy presets for sandbox '{self.name}':")
        for preset in policy.PRESETS:
            if preset != policy.PRICING or self.agent == "openclaw":
                say(f"    {self._preset_row(preset)}")
        if not self.live:
            say("\n  ⚠ Could not query gateway — showing local state only.")

    def _preset_row(self, preset: str) -> str:
        recorded = preset in self.entry.get("policies", [])
        about = f"— Access for {preset}"
        # As in the real CLI, a key of the agent's base policy passes for the preset of that name.
        active = policy.key(preset, self.agent) in self.live["policies"] if self.live else recorded
        if not active:
            note = " (recorded locally, not active on gateway)" if recorded else ""
            return f"○ {preset} {about}{note}"
        if not self.live:
            return f"● {preset} [source unverified (gateway unreachable)] {about}"
        if not recorded:
            note = "(active on gateway, missing from local state)"
            return f"● {preset} [source unverified] {about} {note}"
        tier = self.entry["policyTier"]
        source = "from openclaw agent" if preset == policy.PRICING else "user-added"
        source = f"from {tier} tier" if preset in policy.TIERS[tier] else source
        return f"● {preset} [{source}] {about}"

    def status(self) -> None:
        recorded = {field: self.entry.get(field) for field in ("provider", "model")}
        route = self.gateway.state["route"] if self.live else None
        phase = self.live["summary"]["phase"] if self.live else None
        stopped = self.live and self.gateway.container(self.name).status != "running"
        stopped = stopped or self.world.fault("status-misreports")
        health = self._inference_health() if phase == "Ready" and not stopped else None
        absence = "missing" if self.reachable else "gateway_unreachable_after_restart"
        drifted = route and route != recorded
        report = _summary(self.entry) | {
            "schemaVersion": 1,
            "found": True,
            "agentDisplayName": AGENTS[self.agent],
            "agentRuntime": "gateway",
            "recordedRoute": recorded,
            "liveRoute": route,
            "routeDrift": {"live": route, "recorded": recorded} if drifted else None,
            "phase": phase,
            "gatewayState": "present" if self.live else absence,
            "inferenceHealth": health,
            "rpcIssue": None,
            "failureLayer": "sandbox_container_stopped" if stopped else None,
            "dockerPaused": False,
        }
        say(json.dumps(report, indent=2))
        if self.world.fault("status-kills-agent"):
            self.gateway.container(self.name).agent.stop()
        if not (health and health["ok"]):
            raise Exit

    def _inference_health(self) -> Json:
        status, _ = inference.route(self.gateway, inference.CHAT, inference.question("Hello"))
        health: Json = {"ok": True, "probed": True, "providerLabel": "Inference route"}
        if status == 200 or self.world.fault("status-healthy-route-broken"):
            return health
        label = "unauthorized" if status == 401 else "unhealthy"
        return health | {"ok": False, "failureLabel": label, "detail": f"HTTP {status}"}

    def destroy(self, flags: Flags) -> None:
        if "--yes" not in flags:
            raise NotPlayed("the prompt of `destroy`")
        say(f"  Deleting sandbox '{self.name}'...")
        if not self.world.fault("destroy-leaves-sandbox"):
            if not self.reachable or (self.live and not self.gateway.container(self.name).remove()):
                raise Exit(f"  Failed to destroy sandbox '{self.name}'.")
            self.host.unregister(self.name)
            if "--cleanup-gateway" in flags and not self.gateway.sandboxes:
                self.gateway.process.stop()
        say(f"  ✓ Sandbox '{self.name}' destroyed")
