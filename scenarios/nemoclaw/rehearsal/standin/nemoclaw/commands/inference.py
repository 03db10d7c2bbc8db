"""`nemoclaw inference`"""

import hashlib
import json
import os
import re

from ...containers import Container
from ...core import Exit, Json, NotSimulated, fault, fault_once, read, say, since, write
from ...services import ollama
from ...services.ollama import OLLAMA
from ...services.provider import CHAT, call_provider, chat_body
from ..calls import openshell
from ..onboarding.image import write_config_hash
from ..sandbox import Sandbox, has_attachment, key_holder
from ..state import HostState
from ..usage import parse_flags

FLAGS = (
    "--provider= --model= --sandbox= --no-verify --endpoint-url= --credential-env= --inference-api="
)


def main(args: list[str]) -> None:
    if args == ["get", "--json"]:
        return say(json.dumps(Sandbox(HostState().default_sandbox or "").route))
    if args[:1] != ["set"]:
        raise NotSimulated("`inference` except `get --json` and `set`")
    flags = parse_flags(args[1:], FLAGS)
    route = {"provider": flags.get("--provider"), "model": flags.get("--model")}
    if not all(route.values()):
        raise Exit("  Missing required flag: --provider and --model", 2)
    sandbox = Sandbox(flags.get("--sandbox", HostState().default_sandbox or ""))
    sandbox.require_ready()
    sandbox.require_unlocked()
    say(f"  Setting OpenShell inference route: {route['provider']} / {route['model']}")
    if fault("refused-switch-half-applied"):
        sandbox.update(route)
    try:
        _verify(sandbox, route, "--no-verify" in flags)
    except Exit as error:
        status = 0 if fault("refused-switch-exit-zero") else 1
        heading = "OpenShell inference route update failed with exit 1.\nOpenShell detail: Error:"
        raise Exit(f"{heading} {error}", status) from None
    if not (fault("switch-back-ignored") and "servedModel" in sandbox.gateway.state):
        _apply(sandbox, route)
    say(f"  Inference route synced for '{sandbox.name}': inference/{route['model']}")


def _verify(sandbox: Sandbox, route: Json, skipped: bool) -> None:
    gateway, name, model = sandbox.gateway, route["provider"], route["model"]
    holder = key_holder(sandbox.entry) if name == sandbox.entry["provider"] else name
    if holder not in gateway.state["providers"]:
        raise Exit(f"provider '{name}' not found")
    if name == OLLAMA:
        ollama.ensure_proxy()
    if skipped or name == OLLAMA or fault("switch-skips-verification"):
        return
    url, probe = gateway.state["endpoints"][holder], chat_body("ping")
    status, _ = call_provider(url, gateway.credential(holder), model, CHAT, probe)
    if status == 200 and route != _live_route(sandbox):
        down = fault("switch-provider-down") or fault_once("switch-flaky-once")
        status = 503 if down else 200
    if status != 200:
        found = f"upstream answered with │ HTTP {status}" if status else "failed │ to connect"
        raise Exit(f"failed to verify inference endpoint for model '{model}': {found}")


def _live_route(sandbox: Sandbox) -> Json:
    if not has_attachment(sandbox.entry):
        return sandbox.gateway.state["route"]
    return sandbox.recorded_route | {"model": sandbox.container.record["inference"]["model"]}


def _apply(sandbox: Sandbox, route: Json) -> None:
    gateway, host = sandbox.gateway, sandbox.host
    earlier = _live_route(sandbox)["model"]
    if fault("switch-not-served") or fault("switch-back-ignored"):
        stuck = earlier if fault("switch-not-served") else route["model"]
        gateway.state.setdefault("servedModel", stuck)
        gateway.save()
    if has_attachment(sandbox.entry):
        attachment = sandbox.container.record["inference"]
        sandbox.container.update({"inference": attachment | {"model": route["model"]}})
    else:
        openshell("inference", "set", "--provider", route["provider"], "--model", route["model"])
    if not fault("switch-skips-registry"):
        sandbox.update(route)
    session = host.load("onboard-session.json")
    if session.get("sandboxName") == sandbox.name and not fault("switch-skips-saved-run"):
        host.save("onboard-session.json", session | route)

    container = gateway.container(sandbox.name)
    if fault("switch-not-reloaded") and "staleModel" not in container.record:
        container.update({"staleModel": f"inference/{earlier}"})
    if fault("switch-restarts-agent") and os.path.isdir(f"{container.fs}/proc/57"):
        os.rename(f"{container.fs}/proc/57", f"{container.fs}/proc/58")
    if sandbox.agent == "hermes" and fault("hermes-switch-loses-process"):
        container.agent.stop()
    if not fault("switch-leaves-agent-on-old-model"):
        _sync_config(container, sandbox.agent, route["model"])


def _sync_config(container: Container, agent: str, model: str) -> None:
    folder = f"{container.fs}/sandbox/.{agent}"
    name = "openclaw.json" if agent == "openclaw" else "config.yaml"
    before = read(f"{folder}/{name}")
    if agent == "openclaw":
        config = json.loads(before)
        config["agents"]["defaults"]["model"]["primary"] = f"inference/{model}"
        config["models"]["providers"]["inference"]["models"][0] |= {
            "id": model,
            "name": f"inference/{model}",
        }
        text = json.dumps(config, indent=2)
    else:
        text = re.sub(r"(?m)^  default: .*", f"  default: {model}", before)
    write(f"{folder}/{name}", text, 0o660)
    if agent == "openclaw" and since("0.0.130"):
        return
    hashed = before if fault("switch-leaves-stale-hash") else text
    write_config_hash(folder, name, hashed)
    if agent == "hermes":
        _hash_hermes_files(container, before if fault("switch-leaves-trusted-hash") else text)


def _hash_hermes_files(container: Container, config: str) -> None:
    """Write the hashes that only root can change."""
    texts = {"config.yaml": config, ".env": read(f"{container.fs}/sandbox/.hermes/.env")}
    lines = "".join(
        f"{hashlib.sha256(text.encode()).hexdigest()}  /sandbox/.hermes/{name}\n"
        for name, text in texts.items()
    )
    write(f"{container.fs}/etc/nemoclaw/hermes.config-hash", lines, 0o444)
