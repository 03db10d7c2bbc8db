"""`nemoclaw onboard`, step by step."""

import base64
import hashlib
import os

from . import image, inference, policy
from .containers import Container
from .daemons import listen
from .gateway import Gateway
from .host import succeeds
from .request import ACCEPT, CHANNELS, KEY_VARIABLE, Request, search_variable
from .state import AGENT_VERSIONS, AGENTS, Host, Session
from .world import (
    NEMOCLAW_VERSION,
    OPENSHELL_VERSION,
    Exit,
    Json,
    World,
    home,
    now,
    say,
    setting,
    warn,
    write,
)

PROVIDER = "nvidia-prod"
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
        if not request.accepted:
            variable = "NEMOCLAW_ACCEPT_THIRD_PARTY_SOFTWARE=1"
            raise Exit(f"  Non-interactive onboarding requires {ACCEPT} or {variable}.")
        host.save("usage-notice.json", {"acceptedVersion": "2026-04-01b", "acceptedAt": now()})
    if request.resume and not host.load("onboard-session.json").get("resumable"):
        raise Exit("  No resumable onboarding session was found.")
    say(f"  [non-interactive] Agent: {AGENTS[request.agent]}\n\n  NemoClaw Onboarding")
    Onboarding(world, host, request).run()


class Onboarding:
    def __init__(self, world: World, host: Host, request: Request) -> None:
        self.world, self.host, self.request = world, host, request
        self.fault = world.fault
        self.session = Session(host)
        self.gateway = Gateway.named(world, host.gateway_name)
        self.agent_field = None if request.agent == "openclaw" else request.agent
        self.search: str | None = None
        self.saw_docker = False
        self.route: Json = {
            "provider": PROVIDER,
            "model": request.model,
            "endpointUrl": "https://integrate.api.nvidia.com/v1",
            "credentialEnv": KEY_VARIABLE,
            "preferredInferenceApi": "openai-completions",
        }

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
            self.session.start(step)
            _banner(banner)
            try:
                action()
            except (Exit, KeyboardInterrupt):
                self.give_up()
                raise
            self.session.complete(step)
        self.session.finish()
        say(f"\n  {agent} is ready")
        self.decay()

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
                    "  ✗ System readiness could not confirm required capabilities:"
                    f" gateway.port.uncontested.\n  Gateway port {self.host.port} is taken."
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
        if self.gateway.process.alive:
            say("  Reusing healthy NemoClaw gateway.")
            return
        leak = ["--credential", self.request.key] if self.fault("api-key-in-host-argv") else []
        self.gateway.start(self.host.gateway_name, self.host.port, *leak)
        say("  ✓ Gateway is healthy")

    def validate_provider(self) -> None:
        key = self.request.key
        if self.fault("onboard-prints-key"):
            for show in (say, warn):
                show(f"  Using key {key} ({base64.b64encode(key.encode()).decode()})")
        if not key:
            missing = f"{KEY_VARIABLE} (or NEMOCLAW_PROVIDER_KEY)"
            raise Exit(f"  {missing} is required for NVIDIA Endpoints in non-interactive mode.")
        if not key.startswith("nvapi-"):
            raise Exit("  Invalid NVIDIA API key. Must start with nvapi-")
        probe = inference.question("Hello")
        status, _ = inference.provider(self.world, key, self.request.model, inference.CHAT, probe)
        if status != 200:
            raise Exit(
                "  NVIDIA Endpoints endpoint validation failed.\n"
                f"  Validation probe summary: Chat Completions API: HTTP {status}."
            )
        self.session.update(self.route | {"sandboxName": self.request.name})

    def set_route(self) -> None:
        model = self.request.model
        if self.fault("route-differs-from-registry"):
            model = inference.OTHER_MODEL
        self.gateway.state["route"] = {"provider": PROVIDER, "model": model}
        self.gateway.save()
        if not self.fault("provider-not-in-gateway"):
            self.gateway.add_provider(PROVIDER, "nvidia", KEY_VARIABLE, self.request.key)
        if self.fault("plaintext-credentials-file"):
            self.host.save("credentials.json", {KEY_VARIABLE: self.request.key})
        if self.fault("key-in-passing-argv"):
            succeeds("sh", "-c", "sleep 2; true", self.request.key)
        if self.fault("key-in-host-log"):
            write(home(".cache/nemoclaw/debug.log"), f"provider key: {self.request.key}\n")
        if self.fault("key-in-host-state"):
            self.session.update({"credential": self.request.key})
        say(f"  ✓ Inference route set: {PROVIDER} / {self.request.model}")

    def create_sandbox(self) -> None:
        request, name = self.request, self.request.name
        self.search = request.web_search(self.world)
        messaging = self.attach_credentials()
        _banner("[6/8] Creating sandbox")
        if self.fault("onboard-fails"):
            raise Exit("  Sandbox creation failed (exit 1).")
        if name in self.gateway.sandboxes:
            if not request.recreate:
                say(f"  [non-interactive] Sandbox '{name}' exists and is ready — reusing it")
                return
            if not self.gateway.container(name).remove():
                raise Exit(f"  Failed to delete sandbox '{name}'.")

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
            self.session.update({"webSearchConfig": {"fetchEnabled": True, "provider": search}})
        bindings: list[Json] = []
        for channel in self.request.channels:
            for variable, (suffix, _) in CHANNELS[channel].items():
                provider, token = f"{name}-{suffix}", setting(variable)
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
        self.session.update({"messagingPlan": plan})
        return {"schemaVersion": 1, "plan": plan}

    def entry(self) -> Json:
        return {
            "agent": self.agent_field,
            "agentVersion": AGENT_VERSIONS[self.request.agent],
            "nemoclawVersion": NEMOCLAW_VERSION,
            "openshellDriver": "docker",
            "openshellVersion": OPENSHELL_VERSION,
            "gatewayName": self.host.gateway_name,
            "gatewayPort": self.host.port,
            "webSearchEnabled": self.search is not None,
            "webSearchProvider": self.search,
            "policies": [],
        }

    def set_up_agent(self) -> None:
        if self.fault("onboard-hangs"):
            say("  Waiting for the agent to start...")
            succeeds("sleep", str(2**31 - 1))
        self.session.skip("openclaw" if self.agent_field else "agent_setup")

    def apply_policy(self) -> None:
        request = self.request
        presets = policy.choose(request.tier, request.agent, request.channels, self.search)
        if self.fault("tier-presets-missing"):
            lost = [name for name in presets if name in policy.TIERS[request.tier]][-2:]
            presets = [name for name in presets if name not in lost]
        if self.fault("extra-preset-applied"):
            presets.append("github")
        if not self.fault("presets-not-on-gateway"):
            self.gateway.sandboxes[request.name]["policies"] = policy.compose(
                request.agent, presets
            )
            self.gateway.save()
        self.host.register(request.name, {"policies": presets, "policyTier": request.tier})
        self.session.update({"policyPresets": presets})
        say(f"  [non-interactive] Applying policy presets: {', '.join(presets)}")

    def give_up(self) -> None:
        self.session.fail()
        if self.fault("ghost-sandbox-after-failure"):
            self.host.register(self.request.name, {})
        if self.fault("ghost-gateway-after-interrupt") and not self.gateway.process.alive:
            self.gateway.start(self.host.gateway_name, self.host.port)
        if self.fault("credentials-written-on-failure"):
            self.host.save("credentials.json", {KEY_VARIABLE: self.request.key})

    def decay(self) -> None:
        """The faults that strike once onboarding has reported success."""
        name = self.request.name
        if self.fault("sandbox-not-ready"):
            self.gateway.sandboxes[name]["summary"]["phase"] = "Error"
            self.gateway.save()
        if self.fault("catch-all-rule"):
            rule = {"endpoints": [{"host": "**", "port": 443}], "binaries": [{"path": "/**"}]}
            self.gateway.sandboxes[name]["policies"]["debug"] = rule
            self.gateway.save()
        if self.fault("policy-dropped"):
            self.gateway.sandboxes[name]["policies"] = {}
            self.gateway.save()
        if self.fault("route-to-other-provider"):
            self.gateway.add_provider("openai-api", "openai", "OPENAI_API_KEY", self.request.key)
            self.gateway.state["route"]["provider"] = "openai-api"
            self.gateway.save()
        if self.fault("sandbox-unregistered"):
            self.host.unregister(name)
        if self.fault("agent-gateway-down"):
            self.gateway.container(name).agent.stop()
        if self.fault("gateway-dies"):
            self.gateway.process.stop()


def _banner(title: str) -> None:
    say(f"\n  {title}\n  {'─' * 50}")
