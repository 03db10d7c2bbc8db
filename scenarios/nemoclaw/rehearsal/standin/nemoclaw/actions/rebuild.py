"""`nemoclaw <name> rebuild`: back up, delete, recreate, restore."""

import os
import re
import shutil

from ...core import (
    Exit,
    Json,
    fault,
    getenv,
    read,
    read_json,
    say,
    since,
    succeeds,
    version_of,
    world,
    write,
    write_json,
)
from ...gateway import policy
from .. import backups
from ..backups import STATE_FOLDERS
from ..calls import docker, openshell
from ..messaging import CHANNELS
from ..onboarding import image
from ..onboarding.request import search_variable
from ..sandbox import Sandbox
from ..usage import is_confirmed, parse_flags


def main(sandbox: Sandbox, args: list[str]) -> None:
    if not is_confirmed(parse_flags(args, "--yes,-y,--force --verbose,-v"), "Proceed?"):
        return
    if not succeeds("docker", "info"):
        if fault("refused-rebuild-empties-workspace"):
            sandbox.empty_workspace()
        if fault("rebuild-refused-for-another-reason"):
            raise Exit("  ✓ Docker is running\n  ✗ The base image was not found.")
        raise Exit("  ✗ Docker is not reachable. Please fix Docker and try again.")
    if fault("rebuild-without-dns"):
        raise Exit("  ✗ Host DNS resolution failed (could not resolve integrate.api.nvidia.com).")
    if not getenv("NVIDIA_INFERENCE_API_KEY") and fault("rebuild-refuses-without-key"):
        raise Exit("  Rebuild preflight failed: provider credential not found.")
    if not fault("rebuild-does-nothing"):
        rebuild(sandbox)
    if fault("rebuild-prints-key"):
        say(f"  Using the key {getenv('COMPATIBLE_API_KEY')}")
    done = "rebuild completed" if since("0.0.120") else "rebuilt successfully"
    say(f"  ✓ Sandbox '{sandbox.name}' {done}")


def rebuild(sandbox: Sandbox) -> None:
    """What is needed to finish is saved before the deletion, so a second run can continue."""
    record = f"rebuild-{sandbox.name}.json"
    if not (plan := sandbox.host.load(record)):
        if sandbox.container.status != "running" and not fault("rebuild-refuses-crashed-sandbox"):
            docker("start", sandbox.container.name)  # for the backup
            sandbox.container.stop_forwards()
        sandbox.require_ready()
        plan = _prepare(sandbox)
        sandbox.host.save(record, plan)
    if sandbox.live:
        openshell("sandbox", "delete", sandbox.name)
    if fault("rebuild-needs-key-after-deleting") and not getenv("NVIDIA_INFERENCE_API_KEY"):
        raise Exit("  Recreate failed: no API key is set. Export it, and recover manually.")
    search = sandbox.entry.get("webSearchProvider")
    if search and not getenv(search_variable(search)) and fault("rebuild-needs-search-key"):
        raise Exit(f"  Recreate failed: {search_variable(search)} is not set.")
    last_agent = sandbox.host.load("onboard-session.json").get("agent") or "openclaw"
    if fault("rebuild-takes-last-onboarded-agent") and last_agent != sandbox.agent:
        raise Exit(f"  Building the {last_agent} image for '{sandbox.name}' failed.")
    openshell("sandbox", "create", "--name", sandbox.name, "--from", sandbox.agent)
    sandbox = Sandbox(sandbox.name)
    _fill(sandbox, plan)
    if not fault("rebuild-loses-workspace"):
        backups.restore(sandbox, plan["backup"])
    if sandbox.agent == "openclaw" and fault("rebuild-drops-model-tuning"):
        config = read(file := f"{sandbox.state_folder}/openclaw.json")
        write(file, re.sub(r'"maxTokens": \d+', '"maxTokens": 4096', config), 0o660)
    if sandbox.agent == "openclaw" and not since("0.0.130"):
        config = read(f"{sandbox.state_folder}/openclaw.json")
        hashed = "{}" if fault("rebuild-leaves-stale-hash") else config
        image.write_config_hash(sandbox.state_folder, "openclaw.json", hashed)
        if fault("rebuild-drops-hash-file"):
            os.remove(f"{sandbox.state_folder}/.config-hash")
    versions = {"agentVersion": version_of(sandbox.agent), "nemoclawVersion": world.version}
    renewed = {} if fault("rebuild-keeps-old-version") else versions
    sandbox.update({"policies": plan["presets"], **renewed})
    sandbox.host.save(record, {})  # before the agent starts, or a later rebuild could continue it
    sandbox.ensure_agent(forwarded=not fault("rebuild-forgets-forward"))


def _prepare(sandbox: Sandbox) -> Json:
    old, rules = sandbox.container, sandbox.live["policies"]
    presets = sandbox.entry.get("policies", [])
    if fault("rebuild-drops-presets") or fault("rebuild-presets-not-on-gateway"):
        onboarded = sandbox.host.load("onboard-session.json")["policyPresets"]
        rules = policy.compose(sandbox.agent, onboarded)
        presets = onboarded if fault("rebuild-drops-presets") else presets
    backup = backups.create(sandbox, keep_token=fault("rebuild-backup-keeps-token"))
    docker("build", "-t", f"nemoclaw-sandbox-local:{sandbox.name}")
    # The old file system, without the agent's state, serves as the image.
    shutil.rmtree(built := world.path("images", sandbox.name), ignore_errors=True)
    shutil.copytree(old.fs, built, symlinks=True, ignore=shutil.ignore_patterns(*STATE_FOLDERS))
    shutil.rmtree(f"{built}/proc/{read(old.agent.pid_file).strip() or 0}", ignore_errors=True)
    kept = {key: value for key, value in old.record.items() if key != "sandbox_id"}
    return {"backup": backup, "rules": rules, "presets": presets, "record": kept, "id": old.id}


def _fill(sandbox: Sandbox, plan: Json) -> None:
    new = sandbox.container
    new.copy_files(world.path("images", sandbox.name), plan["id"])
    new.update(plan["record"] | {"unenforced": fault("rebuild-drops-enforcement")})
    if sandbox.mcp_servers and fault("rebuild-detaches-mcp-token"):
        new.update({"providers": {}})
    new.update({"loosened": fault("rebuild-loosens-filesystem-policy")})
    new.update({"unconfined": fault("rebuild-drops-filesystem-enforcement")})
    if fault("rebuild-puts-key-in-sandbox"):
        write(f"{new.fs}/etc/nemoclaw.env", f"KEY={getenv('COMPATIBLE_API_KEY')}\n")
    sandbox.gateway.set_policies(sandbox.name, plan["rules"])
    os.mkdir(f"{sandbox.state_folder}/workspace")
    if not fault("rebuild-keeps-token"):
        _renew_token(sandbox.state_folder)
    if not fault("rebuild-ignores-channel-changes"):
        _apply_channels(sandbox)


def _apply_channels(sandbox: Sandbox) -> None:
    messaging: Json = sandbox.entry.get("messaging") or {}
    recorded: Json = messaging.get("plan", {})
    wanted = [each["channelId"] for each in recorded.get("channels", [])]
    enabled = [c for c in CHANNELS if c in wanted and c not in recorded["disabledChannels"]]
    if sandbox.agent == "hermes":
        rest = read(file := f"{sandbox.state_folder}/config.yaml").partition("platforms:")[0]
        write(file, rest + image.hermes_platforms(enabled))
    else:
        config = read_json(file := f"{sandbox.state_folder}/openclaw.json")
        kept = {name: own for name, own in config["channels"].items() if name in enabled}
        write_json(file, config | {"channels": image.openclaw_channels(enabled) | kept})


def _renew_token(folder: str) -> None:
    token = os.urandom(32).hex()
    if config := read_json(f"{folder}/openclaw.json"):
        config["gateway"]["auth"]["token"] = token
        write_json(f"{folder}/openclaw.json", config)
    else:
        env = re.sub(r"(?<=API_SERVER_KEY=)\w+", token, read(f"{folder}/.env"))
        write(f"{folder}/.env", env)
