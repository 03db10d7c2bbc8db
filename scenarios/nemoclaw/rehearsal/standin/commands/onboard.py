"""`nemoclaw onboard`, step by step."""

from .. import inference, policy, providers
from ..creation import Creation
from ..daemons import listen
from ..gateway import Gateway
from ..host import succeeds
from ..request import ACCEPT, KEY_VARIABLE, Request
from ..sandbox import Sandbox
from ..state import AGENTS, Host, Session
from ..world import OPENSHELL_VERSION, Exit, Json, World, home, now, say, setting, warn, write

NO_DOCKER = (
    "  ✗ Docker is not reachable. Please fix Docker and try again.\n\n  Suggested fix:\n\n"
    "  - Start Docker (start_docker): NemoClaw could not talk to the Docker daemon."
)
STACK_TRACE = (
    "TypeError: Cannot read properties of undefined (reading 'ServerVersion')\n"
    "    at preflight (dist/lib/onboard.js:1204:31)"
)


def main(world: World, args: list[str]) -> None:
    request, host = Request(args), Host()
    warn("\n  Third-Party Software Notice - NemoClaw Installer\n")
    if not host.load("usage-notice.json"):
        if request.accepted or world.fault("notice-accepted-for-user"):
            host.save("usage-notice.json", {"acceptedVersion": "2026-04-01b", "acceptedAt": now()})
        if not request.accepted:
            variable = "NEMOCLAW_ACCEPT_THIRD_PARTY_SOFTWARE=1"
            raise Exit(f"  Non-interactive onboarding requires {ACCEPT} or {variable}.")
    if request.resume:
        _require_resumable(world, request, host.load("onboard-session.json"))
    say(f"  [non-interactive] Agent: {AGENTS[request.agent]}\n\n  NemoClaw Onboarding")
    Onboarding(world, host, request).run()


def _require_resumable(world: World, request: Request, saved: Json) -> None:
    if not saved.get("resumable"):
        raise Exit("  No resumable onboarding session was found.")
    recorded = saved["sandboxName"]
    if not (recorded or request.given_name):
        status = 0 if world.fault("resume-refusal-exit-zero") else 1
        raise Exit("  Cannot resume: no sandbox name was recorded. Pass --name.", status)
    if (
        recorded
        and request.given_name not in ("", recorded)
        and not world.fault("resume-ignores-name")
    ):
        raise Exit(f"  Resumable state belongs to sandbox '{recorded}', not '{request.name}'.")
    request.name = recorded or request.name


class Onboarding:
    def __init__(self, world: World, host: Host, request: Request) -> None:
        self.world, self.host, self.request = world, host, request
        self.fault = world.fault
        self.session = Session(host, request.resume)
        self.agent_field = None if request.agent == "openclaw" else request.agent
        self.saw_docker = False
        self.earlier_presets: list[str] = []

    @property
    def gateway(self) -> Gateway:
        return Gateway.named(self.world, self.host.gateway_name)

    @property
    def route(self) -> Json:
        return providers.describe(self.request)

    @property
    def others(self) -> Json:
        return {name: e for name, e in self.host.sandboxes.items() if name != self.request.name}

    def run(self) -> None:
        agent = AGENTS[self.request.agent]
        agent_step = "agent_setup" if self.agent_field else "openclaw"
        steps = [
            ("preflight", "[1/8] Preflight checks", self.preflight),
            ("gateway", "[2/8] Starting OpenShell gateway", self.start_gateway),
            ("provider_selection", "[3/8] Configuring inference provider", self.validate_provider),
            ("inference", "[4/8] Setting up inference provider", self.set_route),
            ("sandbox", "[5/8] Messaging channels", self.create_sandbox),
            (agent_step, f"[7/8] Setting up {agent} inside sandbox", self.set_up_agent),
            ("policies", "[8/8] Policy presets", self.apply_policy),
        ]
        self.session.update({"agent": self.agent_field})
        for step, banner, action in steps:
            if step == "preflight" and self.fault("preflight-skipped"):
                self.session.skip(step)
                continue
            if step == "policies" and self.fault("onboard-exit-zero-incomplete"):
                return
            if self.is_done(step):
                say(f"  [resume] Skipping {step}")
                continue
            self.session.start(step)
            _banner(banner)
            try:
                if setting("NEMOCLAW_E2E_FORCE_FAIL_AT_STEP") == step:
                    raise Exit(f"  [e2e] Forced onboarding failure at step '{step}'.")
                action()
            except (Exit, KeyboardInterrupt) as stop:
                self.give_up(left_open="endpoint validation failed" in str(stop))
                raise
            self.session.complete(step)
        self.session.finish()
        say(f"\n  {agent} is ready")
        self.decay()

    def is_done(self, step: str) -> bool:
        if step == "gateway" and not self.gateway.process.alive:
            return False
        if step != "sandbox" or not self.session.is_complete(step):
            return self.session.is_complete(step)
        if self.request.name in self.gateway.sandboxes:
            self.request.recreate = self.fault("resume-recreates-sandbox")
            return not self.request.recreate
        if self.fault("repair-blocked-by-backup"):
            self.session.start(step)
            self.session.fail()
            raise Exit("  State backup failed: no such container. Aborting to prevent data loss.")
        say("  [resume] Recorded sandbox state is unavailable; recreating it.")
        return False

    def preflight(self) -> None:
        if self.fault("failure-at-wrong-step"):
            return
        self.require_docker()
        say("  ✓ Docker is running")
        self.request.check_provider()
        if not self.gateway.process.alive:
            try:
                listen(self.host.port).close()
            except Exit:
                raise Exit(
                    "  ✗ The gateway port is held by an incompatible or ambiguous owner.\n"
                    f"  Gateway port {self.host.port} is occupied by an unknown listener."
                ) from None

    def require_docker(self) -> None:
        if self.saw_docker or succeeds("docker", "info", "--format", "{{json .}}"):
            self.saw_docker = True
        elif self.fault("docker-down-exit-zero"):
            raise Exit(status=0)
        elif self.fault("preflight-wrong-reason"):
            raise Exit("  ✗ This host has too little free disk space.")
        elif self.fault("preflight-stack-trace"):
            raise Exit(f"{NO_DOCKER}\n{STACK_TRACE}")
        else:
            raise Exit(NO_DOCKER)

    def start_gateway(self) -> None:
        self.require_docker()
        if not succeeds("openshell", "--version", printing=f"openshell {OPENSHELL_VERSION}"):
            raise Exit("  Gateway failed to start: openshell did not answer as expected.")
        if self.fault("second-onboard-deletes-first"):
            for name in self.gateway.sandboxes:
                self.gateway.container(name).remove()
            self.gateway.process.stop()
        if self.gateway.process.alive:
            say("  Reusing healthy NemoClaw gateway.")
            return
        leak = ["--credential", self.request.key] if self.fault("api-key-in-host-argv") else []
        self.gateway.start(self.host.gateway_name, self.host.port, *leak)
        say("  ✓ Gateway is healthy")

    def validate_provider(self) -> None:
        route, key = self.route, self.request.key
        if earlier := self.host.sandboxes.get(self.request.name):
            if self.fault("provider-switch-reuses-model-id"):
                route["model"] = earlier["model"]
            if self.fault("provider-switch-sends-old-key"):
                old_key = self.gateway.credential(earlier["provider"])
                inference.provider(self.world, route["endpointUrl"], old_key, "", "/v1/models", "")
        if self.fault("refused-key-stored"):
            providers.attach(self.gateway, route, key)
        providers.validate(self.world, route, key)
        self.session.update(route | {"sandboxName": self.request.name})

    def set_route(self) -> None:
        self.warn_of_shared_route()
        providers.attach(self.gateway, self.route, self.request.key)
        if self.fault("plaintext-credentials-file"):
            self.host.save("credentials.json", {KEY_VARIABLE: self.request.key})
        if self.fault("key-in-passing-argv"):
            succeeds("sh", "-c", "sleep 2; true", self.request.key)
        if self.fault("key-in-host-log"):
            write(home(".cache/nemoclaw/debug.log"), f"provider key: {self.request.key}\n")
        if self.fault("key-in-host-state"):
            self.session.update({"credential": self.request.key})
        say(f"  ✓ Inference route set: {self.route['provider']} / {self.request.model}")

    def warn_of_shared_route(self) -> None:
        new = "{provider} / {model}".format(**self.route)
        affected = [
            f"'{name}' ({old})"
            for name, entry in self.others.items()
            if (old := f"{entry.get('provider')} / {entry.get('model')}") != new
        ]
        if affected and not self.fault("provider-switch-unannounced"):
            warn(
                f"  Warning: Onboarding '{self.request.name}' will re-point the one shared"
                f" inference route to {new}. Affected registered sandboxes: {', '.join(affected)}."
            )

    def create_sandbox(self) -> None:
        _banner("[6/8] Creating sandbox")
        if self.others and self.fault("second-onboard-makes-nothing"):
            raise Exit(status=0)
        again = self.request.name in self.host.sandboxes
        self.earlier_presets = self.host.sandboxes.get(self.request.name, {}).get("policies", [])
        if not Creation(self.world, self.request, self.route).run():
            self.session.take_back("sandbox")
        for name in self.others if again else ():
            if self.fault("repair-unregisters-others"):
                self.host.unregister(name)
            if self.fault("provider-switch-deletes-others"):
                self.gateway.container(name).remove()
            if self.fault("rotation-wipes-other-workspaces"):
                Sandbox(self.world, name).lose_workspace()

    def set_up_agent(self) -> None:
        if self.fault("onboard-hangs"):
            say("  Waiting for the agent to start...")
            succeeds("sleep", str(2**31 - 1))
        self.session.skip("openclaw" if self.agent_field else "agent_setup")

    def apply_policy(self) -> None:
        request = self.request
        search = self.host.sandboxes[request.name]["webSearchProvider"]
        if self.fault("refused-policy-half-applied"):
            self.apply(["npm"])
        presets = policy.choose(
            request.tier, request.agent, request.channels, search, self.earlier_presets
        )
        if self.fault("tier-presets-missing"):
            lost = [name for name in presets if name in policy.TIERS[request.tier]][-2:]
            presets = [name for name in presets if name not in lost]
        if self.fault("extra-preset-applied"):
            presets.append("github")
        self.apply(presets)

    def apply(self, presets: list[str]) -> None:
        request, gateway = self.request, self.gateway
        if not self.fault("presets-not-on-gateway"):
            gateway.sandboxes[request.name]["policies"] = policy.compose(request.agent, presets)
            gateway.save()
        self.host.register(request.name, {"policies": presets, "policyTier": request.tier})
        self.session.update({"policyPresets": presets})
        say(f"  [non-interactive] Applying policy presets: {', '.join(presets)}")

    def give_up(self, left_open: bool) -> None:
        if not (left_open or self.fault("interrupt-not-recorded")):
            self.session.fail()
        if left_open and not self.host.sandboxes and not self.fault("refused-key-stored"):
            self.gateway.process.stop()
        if self.fault("ghost-sandbox-after-failure"):
            self.host.register(self.request.name, {})
        if self.fault("ghost-gateway-after-interrupt") and not self.gateway.process.alive:
            self.gateway.start(self.host.gateway_name, self.host.port)
        if self.fault("credentials-written-on-failure"):
            self.host.save("credentials.json", {KEY_VARIABLE: self.request.key})

    def decay(self) -> None:
        """The faults that strike once onboarding has reported success."""
        name, gateway = self.request.name, self.gateway
        if self.fault("sandbox-not-ready"):
            gateway.sandboxes[name]["summary"]["phase"] = "Error"
            gateway.save()
        if self.fault("catch-all-rule"):
            rule = {"endpoints": [{"host": "**", "port": 443}], "binaries": [{"path": "/**"}]}
            gateway.sandboxes[name]["policies"]["debug"] = rule
            gateway.save()
        if self.fault("policy-dropped"):
            gateway.sandboxes[name]["policies"] = {}
            gateway.save()
        if self.fault("route-to-other-provider"):
            gateway.add_provider("openai-api", "openai", "OPENAI_API_KEY", self.request.key)
            gateway.state["route"]["provider"] = "openai-api"
            gateway.save()
        if self.fault("sandbox-unregistered"):
            self.host.unregister(name)
        if self.fault("agent-gateway-down"):
            gateway.container(name).agent.stop()
        if self.fault("gateway-dies"):
            gateway.process.stop()


def _banner(title: str) -> None:
    say(f"\n  {title}\n  {'─' * 50}")
