"""`nemoclaw <name> rebuild`: back up, delete, make again, restore."""

import os
import re
import shutil

from .. import policy
from ..backups import STATE_FOLDERS, Backups
from ..containers import Container
from ..flags import Flags
from ..host import succeeds
from ..request import REFUSAL
from ..sandbox import Sandbox
from ..state import AGENT_VERSIONS
from ..world import Exit, NotPlayed, load, read, save, say, write


def main(sandbox: Sandbox, args: list[str]) -> None:
    if "--yes" not in Flags(args, "--yes,-y,--force --verbose,-v", REFUSAL):
        raise NotPlayed("the prompt of `rebuild`")
    fault, backups = sandbox.world.fault, Backups(sandbox)
    if not succeeds("docker", "info"):
        if fault("refused-rebuild-empties-workspace"):
            sandbox.lose_workspace()
        raise Exit("  ✗ Docker is not reachable. Please fix Docker and try again.")
    if not fault("rebuild-does-nothing"):
        backup = backups.make(keep_token=fault("rebuild-backup-keeps-token"))
        _replace(sandbox)
        if not fault("rebuild-loses-workspace"):
            backups.restore(backup)
    say(f"  ✓ Sandbox '{sandbox.name}' rebuilt successfully")


def _replace(sandbox: Sandbox) -> None:
    world, old = sandbox.world, sandbox.container
    rules = sandbox.gateway.sandboxes[sandbox.name]["policies"]
    presets = sandbox.entry.get("policies", [])
    if world.fault("rebuild-drops-presets") or world.fault("rebuild-presets-not-on-gateway"):
        onboarded = sandbox.host.load("onboard-session.json")["policyPresets"]
        rules = policy.compose(sandbox.agent, onboarded)
        presets = onboarded if world.fault("rebuild-drops-presets") else presets

    new = Container(world, os.urandom(32).hex())
    old.agent.stop()
    # The old file system, less the agent's state, stands for the image.
    shutil.copytree(old.fs, new.fs, symlinks=True, ignore=shutil.ignore_patterns(*STATE_FOLDERS))
    for launcher in os.scandir(f"{new.fs}/usr/local/bin"):
        write(launcher.path, read(launcher.path).replace(old.id, new.id), 0o755)
    if not old.remove():
        raise Exit(f"  Failed to delete sandbox '{sandbox.name}'.")
    new.update(old.record)
    sandbox.gateway.add_sandbox(sandbox.name, new, rules)
    os.mkdir(f"{sandbox.state_folder}/workspace")
    if not world.fault("rebuild-keeps-token"):
        _renew_token(sandbox.state_folder)
    sandbox.revive_agent(forwarded=not world.fault("rebuild-forgets-forward"))

    versions = {"agentVersion": AGENT_VERSIONS[sandbox.agent], "nemoclawVersion": world.version}
    renewed = {} if world.fault("rebuild-keeps-old-version") else versions
    sandbox.host.register(sandbox.name, {"policies": presets, **renewed})


def _renew_token(folder: str) -> None:
    token = os.urandom(32).hex()
    if config := load(f"{folder}/openclaw.json"):
        config["gateway"]["auth"]["token"] = token
        save(f"{folder}/openclaw.json", config)
    else:
        env = re.sub(r"(?<=API_SERVER_KEY=)\w+", token, read(f"{folder}/.env"))
        write(f"{folder}/.env", env)
