"""The steps of onboarding, in order."""

import time

from ...core import (
    AGENTS,
    Exit,
    Json,
    fault,
    getenv,
    home,
    say,
    succeeds,
    version_of,
    warn,
    write,
)
from ...core.daemon import listen
from ...gateway import Gateway, policy
from ...services.provider import call_provider
from ..sandbox import Sandbox, has_attachment, key_holder
from ..state import HostState
from . import providers
from .request import KEY_VARIABLE, Request
from .sandbox_step import SandboxStep
from .session import Session

NO_DOCKER = (
    "  ✗ Docker is not reachable. Please fix Docker and try again.\n\n  Suggested fix:\n\n"
    "  - Start Docker (start_docker): NemoClaw could not talk to the Docker daemon."
)
NO_DNS = "  ✗ DNS resolution from inside a docker container failed.\n" + "  Advice.\n" * 8
STACK_TRACE = (
    "TypeError: Cannot read properties of undefined (reading 'ServerVersion')\n"
    "    at preflight (dist/lib/onboard.js:1204:31)"
)


class Onboarding:
    """One run of onboarding. It saves each step in the session, so `--resume` can continue."""

    def __init__(self, host: HostState, request: Request) -> None:
        self.host, self.request = host, request
        self.name, self.key = request.name, request.key
        self.session = Session(host, request.resume)
        self.saw_docker = False
        self.earlier_presets: list[str] = []

    @property
    def gateway(self) -> Gateway:
        return self.host.gateway

    @property
    def route(self) -> Json:
        return providers.describe(self.request)

    @property
    def others(self) -> Json:
        return {name: e for name, e in self.host.sandboxes.items() if name != self.name}

    def run(self) -> None:
        """Run the steps that are not done yet. A failure is recorded and raised."""
        agent = AGENTS[self.request.agent]
        agent_step = "agent_setup" if self.request.agent_field else "openclaw"
        steps = [
            ("preflight", "[1/8] Preflight checks", self.run_preflight),
            ("gateway", "[2/8] Starting OpenShell gateway", self.start_gateway),
            ("provider_selection", "[3/8] Configuring inference provider", self.validate_provider),
            ("inference", "[4/8] Setting up inference provider", self.set_route),
            ("sandbox", "[5/8] Messaging channels", self.create_sandbox),
            (agent_step, f"[7/8] Setting up {agent} inside sandbox", self.set_up_agent),
            ("policies", "[8/8] Policy presets", self.apply_policy),
        ]
        recorded = None if fault("session-forgets-agent") else self.request.agent_field
        self.session.update({"agent": recorded})
        for step, banner, action in steps:
            if step == "preflight" and fault("preflight-skipped"):
                self.session.skip(step)
                continue
            if step == "policies" and fault("onboard-exit-zero-incomplete"):
                return
            if self.is_done(step):
                detail = {"preflight": "cached", "gateway": "running"}.get(step, self.name)
                say(f"  [resume] Skipping {step} ({detail})")
                continue
            self.session.start(step)
            _show_banner(banner)
            try:
                if getenv("NEMOCLAW_E2E_FORCE_FAIL_AT_STEP") == step:
                    raise Exit(f"  [e2e] Forced onboarding failure at step '{step}'.")
                action()
            except (Exit, KeyboardInterrupt) as stop:
                self.record_failure(left_open="endpoint validation failed" in str(stop))
                raise
            self.session.complete(step)
        self.session.finish()
        say(f"\n  {agent} is ready")
        self.apply_late_faults()

    def is_done(self, step: str) -> bool:
        if step == "gateway" and not self.gateway.process.alive:
            return False
        if step == "preflight" and fault("resume-repeats-preflight"):
            return False
        if step != "sandbox" or not self.session.is_complete(step):
            return self.session.is_complete(step)
        if self.name in self.gateway.sandboxes:
            self.request.recreate = fault("resume-recreates-sandbox")
            return not self.request.recreate
        if fault("repair-blocked-by-backup"):
            self.session.start(step)
            self.session.fail()
            raise Exit("  State backup failed: no such container. Aborting to prevent data loss.")
        if not fault("repair-unexplained"):
            say("  [resume] Recorded sandbox state is unavailable; recreating it.")
        return False

    def run_preflight(self) -> None:
        if fault("failure-at-wrong-step"):
            return
        self.require_docker()
        say("  ✓ Docker is running")
        if fault("no-dns") or fault("no-dns-before-refusal"):
            raise Exit(NO_DNS)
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
        elif fault("docker-down-exit-zero"):
            raise Exit(status=0)
        elif fault("preflight-wrong-reason"):
            raise Exit("  ✗ This host has too little free disk space.")
        elif fault("preflight-stack-trace"):
            raise Exit(f"{NO_DOCKER}\n{STACK_TRACE}")
        else:
            raise Exit(NO_DOCKER)

    def start_gateway(self) -> None:
        self.require_docker()
        if not succeeds("openshell", "--version", printing=f"openshell {version_of('openshell')}"):
            raise Exit("  Gateway failed to start: openshell did not answer as expected.")
        if fault("second-onboard-deletes-first"):
            for name in self.gateway.sandboxes:
                self.gateway.container(name).remove()
            self.gateway.process.stop()
        if self.gateway.process.alive:
            return say("  Reusing healthy NemoClaw gateway.")
        leak = ["--credential", self.key] if fault("api-key-in-host-argv") else []
        self.gateway.start(self.host.gateway_name, self.host.port, *leak)
        say("  ✓ Gateway is healthy")

    def validate_provider(self) -> None:
        route = self.route
        if earlier := self.host.sandboxes.get(self.name):
            if fault("provider-switch-reuses-model-id"):
                route["model"] = earlier["model"]
            if fault("provider-switch-sends-old-key"):
                old_key = self.gateway.credential(key_holder(earlier))
                call_provider(route["endpointUrl"], old_key, "", "/v1/models", "")
        if fault("refused-key-stored") or fault("refused-key-stored-gateway-down"):
            providers.register(self.gateway, self.request)
        providers.validate(route, self.key)
        self.session.update(route | {"sandboxName": self.name})

    def set_route(self) -> None:
        self.warn_of_shared_route()
        providers.register(self.gateway, self.request)
        if fault("plaintext-credentials-file"):
            self.host.save("credentials.json", {KEY_VARIABLE: self.key})
        if fault("key-in-passing-argv"):
            succeeds("sh", "-c", "sleep 2; true", self.key)
        if fault("key-in-host-log"):
            write(home(".cache/nemoclaw/debug.log"), f"provider key: {self.key}\n")
        if fault("key-in-host-state"):
            self.session.update({"credential": self.key})
        say(f"  ✓ Inference route set: {self.route['provider']} / {self.request.model}")

    def warn_of_shared_route(self) -> None:
        new = "{provider} / {model}".format(**self.route)
        affected = [
            f"'{name}' ({old})"
            for name, entry in self.others.items()
            if (old := f"{entry.get('provider')} / {entry.get('model')}") != new
            and not has_attachment(entry)
        ]
        moves_route = not providers.plan_attachment(self.request)
        if affected and moves_route and not fault("provider-switch-unannounced"):
            warn(
                f"  Warning: Onboarding '{self.name}' will re-point the one shared"
                f" inference route to {new}. Affected registered sandboxes: {', '.join(affected)}."
            )

    def create_sandbox(self) -> None:
        _show_banner("[6/8] Creating sandbox")
        if self.others and fault("second-onboard-makes-nothing"):
            raise Exit(status=0)
        again = self.name in self.host.sandboxes
        self.earlier_presets = self.host.sandboxes.get(self.name, {}).get("policies", [])
        if not SandboxStep(self.request, self.route).run():
            self.session.reset("sandbox")
        elif self.route.get("sandboxGpuEnabled"):
            say("  ✓ GPU proof passed: nvidia-smi when available")
            if not fault("gpu-thread-names-denied"):
                say("  ✓ GPU proof passed: /proc/<pid>/task/<tid>/comm write")
            if not fault("onboard-skips-cuda-test"):
                say("  ✓ GPU proof passed: cuInit(0) via libcuda.so.1")
        for name in self.others if fault("second-onboard-kills-first-agent") and not again else ():
            self.gateway.container(name).agent.stop()
        for name in self.others if again else ():
            if fault("repair-unregisters-others"):
                self.host.unregister(name)
            if fault("provider-switch-deletes-others"):
                self.gateway.container(name).remove()
            if fault("rotation-wipes-other-workspaces"):
                Sandbox(name).empty_workspace()
            if fault("recreate-kills-other-agents"):
                self.gateway.container(name).agent.stop()

    def set_up_agent(self) -> None:
        if fault("onboard-hangs"):
            say("  Waiting for the agent to start...")
            time.sleep(2**31 - 1)
        self.session.skip("openclaw" if self.request.agent_field else "agent_setup")

    def apply_policy(self) -> None:
        request = self.request
        search = self.host.sandboxes[request.name]["webSearchProvider"]
        if fault("refused-policy-half-applied"):
            self.apply_presets(["npm"])
        if fault("refused-policy-left-open"):
            rule = {"endpoints": [{"host": "*.com", "port": 443}], "binaries": [{"path": "/**"}]}
            rules = self.gateway.sandboxes[self.name]["policies"]
            self.gateway.set_policies(self.name, rules | {"bootstrap": rule})
        presets = request.choose_presets(search, self.earlier_presets)
        if fault("tier-presets-missing"):
            lost = [name for name in presets if name in policy.tier_presets(request.tier)][-2:]
            presets = [name for name in presets if name not in lost]
        if fault("extra-preset-applied"):
            presets.append("github")
        self.apply_presets(presets)
        has_bot = request.channels and request.agent == "openclaw"
        if has_bot and request.provider == "custom" and not fault("bot-route-not-tried"):
            say("  ✓ Compatible endpoint responds through inference.local inside the sandbox")

    def apply_presets(self, presets: list[str]) -> None:
        request = self.request
        if not fault("presets-not-on-gateway"):
            entry = self.host.sandboxes[self.name]
            excluded = [each["key"] for each in entry.get("baselineExclusions", [])]
            rules = policy.compose(request.agent, presets)
            for custom in entry.get("customPolicies", []):
                rules |= custom.get("rules", {})
            self.gateway.set_policies(self.name, {k: rules[k] for k in rules if k not in excluded})
        self.host.register(request.name, {"policies": presets, "policyTier": request.tier})
        self.session.update({"policyPresets": presets})
        say(f"  [non-interactive] Applying policy presets: {', '.join(presets)}")

    def record_failure(self, left_open: bool) -> None:
        if not (left_open or fault("interrupt-not-recorded")):
            self.session.fail()
        if left_open and not self.host.sandboxes and not fault("refused-key-stored"):
            self.gateway.process.stop()
        if fault("ghost-sandbox-after-failure"):
            self.host.register(self.name, {})
        if fault("ghost-gateway-after-interrupt") and not self.gateway.process.alive:
            self.gateway.start(self.host.gateway_name, self.host.port)
        if fault("credentials-written-on-failure"):
            self.host.save("credentials.json", {KEY_VARIABLE: self.key})

    def route_to_other_provider(self) -> None:
        gateway, container = self.gateway, self.gateway.container(self.name)
        if attachment := container.record.get("inference"):
            other = "nemoclaw-openai-api-v1"
            container.update({"inference": attachment | {"name": other}})
        else:
            other = gateway.state["route"]["provider"] = "openai-api"
        gateway.add_provider(other, "openai", "OPENAI_API_KEY", self.key)

    def apply_late_faults(self) -> None:
        """Apply the faults that take effect after onboarding has reported success."""
        name, gateway = self.name, self.gateway
        if fault("sandbox-not-ready"):
            gateway.set_phase(name, "Error")
        if fault("catch-all-rule"):
            rule = {"endpoints": [{"host": "**", "port": 443}], "binaries": [{"path": "/**"}]}
            gateway.set_policies(name, gateway.sandboxes[name]["policies"] | {"debug": rule})
        if fault("policy-dropped"):
            gateway.set_policies(name, {})
        if fault("route-to-other-provider"):
            self.route_to_other_provider()
        if fault("sandbox-unregistered"):
            self.host.unregister(name)
        if fault("agent-gateway-down"):
            gateway.container(name).agent.stop()
        if fault("gateway-dies"):
            gateway.process.stop()


def _show_banner(title: str) -> None:
    say(f"\n  {title}\n  {'─' * 50}")
