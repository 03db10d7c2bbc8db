"""`nemoclaw inference`"""

import hashlib
import json
import os
import re

from .. import inference, local_models
from ..containers import Container
from ..flags import Flags
from ..gateway import Gateway
from ..request import REFUSAL
from ..sandbox import Sandbox
from ..state import Host
from ..world import Exit, Json, NotPlayed, World, read, say, write

FLAGS = (
    "--provider= --model= --sandbox= --no-verify --endpoint-url= --credential-env= --inference-api="
)


def main(world: World, args: list[str]) -> None:
    if args == ["get", "--json"]:
        return say(json.dumps(Gateway.named(world, Host().gateway_name).state["route"]))
    if args[:1] != ["set"]:
        raise NotPlayed("`inference`, but for `get --json` and `set`")
    flags = Flags(args[1:], FLAGS, REFUSAL)
    route = {"provider": flags.get("--provider"), "model": flags.get("--model")}
    if not all(route.values()):
        raise Exit("  Missing required flag: --provider and --model", 2)
    default = Host().load("sandboxes.json").get("defaultSandbox", "")
    sandbox = Sandbox(world, flags.get("--sandbox", default))
    say(f"  Setting OpenShell inference route: {route['provider']} / {route['model']}")
    if world.fault("refused-switch-half-applied"):
        sandbox.host.register(sandbox.name, route)
    try:
        _verify(sandbox.gateway, route, "--no-verify" in flags)
    except Exit as refusal:
        status = 0 if world.fault("refused-switch-exit-zero") else 1
        heading = "OpenShell inference route update failed with exit 1.\nOpenShell detail: Error:"
        raise Exit(f"{heading} {refusal.message}", status) from None
    if not (world.fault("switch-back-ignored") and "servedModel" in sandbox.gateway.state):
        _apply(sandbox, route)
    say(f"  Inference route synced for '{sandbox.name}': inference/{route['model']}")


def _verify(gateway: Gateway, route: Json, skipped: bool) -> None:
    world, name, model = gateway.world, route["provider"], route["model"]
    if name not in gateway.state["providers"]:
        raise Exit(f"provider '{name}' not found")
    if name == local_models.OLLAMA:
        local_models.ensure_proxy(world)
    if skipped or name == local_models.OLLAMA or world.fault("switch-skips-verification"):
        return
    url, probe = gateway.state["endpoints"][name], inference.question("ping")
    status, _ = inference.provider(
        world, url, gateway.credential(name), model, inference.CHAT, probe
    )
    if status == 200 and route != gateway.state["route"]:
        down = world.fault("switch-provider-down") or world.fault_once("switch-flaky-once")
        status = 503 if down else 200
    if status != 200:
        found = f"upstream answered with │ HTTP {status}" if status else "failed │ to connect"
        raise Exit(f"failed to verify inference endpoint for model '{model}': {found}")


def _apply(sandbox: Sandbox, route: Json) -> None:
    gateway, host, fault = sandbox.gateway, sandbox.host, sandbox.world.fault
    earlier = gateway.state["route"]["model"]
    if fault("switch-not-served") or fault("switch-back-ignored"):
        stuck = earlier if fault("switch-not-served") else route["model"]
        gateway.state.setdefault("servedModel", stuck)
    gateway.state["route"] = route
    gateway.save()
    if not fault("switch-skips-registry"):
        host.register(sandbox.name, route)
    session = host.load("onboard-session.json")
    if session.get("sandboxName") == sandbox.name and not fault("switch-skips-saved-run"):
        host.save("onboard-session.json", session | route)

    container = gateway.container(sandbox.name)
    if fault("switch-not-reloaded") and "staleModel" not in container.record:
        container.update({"staleModel": f"inference/{earlier}"})
    if fault("switch-restarts-agent") and os.path.isdir(f"{container.fs}/proc/57"):
        os.rename(f"{container.fs}/proc/57", f"{container.fs}/proc/58")
    if not fault("switch-leaves-agent-on-old-model"):
        _sync_config(container, sandbox.agent, route["model"])


def _sync_config(container: Container, agent: str, model: str) -> None:
    folder = f"{container.fs}/sandbox/.{agent}"
    name = "openclaw.json" if agent == "openclaw" else "config.yaml"
    before = read(f"{folder}/{name}")
    if agent == "openclaw":
        config = json.loads(before)
        config["agents"]["defaults"]["model"]["primary"] = f"inference/{model}"
        config["models"]["providers"]["inference"]["models"][0]["id"] = model
        text = json.dumps(config, indent=2)
    else:
        text = re.sub(r"(?m)^  default: .*", f"  default: {model}", before)
    write(f"{folder}/{name}", text, 0o660)
    hashed = before if container.world.fault("switch-leaves-stale-hash") else text
    digest = hashlib.sha256(hashed.encode()).hexdigest()
    write(f"{folder}/.config-hash", f"{digest}  {name}\n", 0o660)
