"""`nemoclaw <name> rebuild`: back up, delete, recreate, restore."""

import os
import re
import shutil

from ...containers import Container
from ...core import (
    Exit,
    NotSimulated,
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
from ..sandbox import Sandbox
from ..usage import parse_flags


def main(sandbox: Sandbox, args: list[str]) -> None:
    if "--yes" not in parse_flags(args, "--yes,-y,--force --verbose,-v"):
        raise NotSimulated("the prompt of `rebuild`")
    if not succeeds("docker", "info"):
        if fault("refused-rebuild-empties-workspace"):
            sandbox.empty_workspace()
        if fault("rebuild-refused-for-another-reason"):
            raise Exit("  ✓ Docker is running\n  ✗ The base image was not found.")
        raise Exit("  ✗ Docker is not reachable. Please fix Docker and try again.")
    if fault("rebuild-without-dns"):
        raise Exit("  ✗ Host DNS resolution failed (could not resolve integrate.api.nvidia.com).")
    if not fault("rebuild-does-nothing"):
        backup = backups.create(sandbox, keep_token=fault("rebuild-backup-keeps-token"))
        _replace(sandbox)
        if not fault("rebuild-loses-workspace"):
            backups.restore(sandbox, backup)
    if fault("rebuild-prints-key"):
        say(f"  Using the key {getenv('COMPATIBLE_API_KEY')}")
    done = "rebuild completed" if since("0.0.120") else "rebuilt successfully"
    say(f"  ✓ Sandbox '{sandbox.name}' {done}")


def _replace(sandbox: Sandbox) -> None:
    old = sandbox.container
    rules = sandbox.live["policies"]
    presets = sandbox.entry.get("policies", [])
    if fault("rebuild-drops-presets") or fault("rebuild-presets-not-on-gateway"):
        onboarded = sandbox.host.load("onboard-session.json")["policyPresets"]
        rules = policy.compose(sandbox.agent, onboarded)
        presets = onboarded if fault("rebuild-drops-presets") else presets

    new = Container()
    old.agent.stop()
    # The old file system, without the agent's state, serves as the image.
    shutil.copytree(old.fs, new.fs, symlinks=True, ignore=shutil.ignore_patterns(*STATE_FOLDERS))
    for launcher in os.scandir(f"{new.fs}/usr/local/bin"):
        write(launcher.path, read(launcher.path).replace(old.id, new.id), 0o755)
    if not old.remove():
        raise Exit(f"  Failed to delete sandbox '{sandbox.name}'.")
    new.update(old.record | {"unenforced": fault("rebuild-drops-enforcement")})
    new.update({"loosened": fault("rebuild-loosens-filesystem-policy")})
    new.update({"unconfined": fault("rebuild-drops-filesystem-enforcement")})
    if fault("rebuild-puts-key-in-sandbox"):
        write(f"{new.fs}/etc/nemoclaw.env", f"KEY={getenv('COMPATIBLE_API_KEY')}\n")
    sandbox.gateway.add_sandbox(sandbox.name, new, rules)
    os.mkdir(f"{sandbox.state_folder}/workspace")
    if not fault("rebuild-keeps-token"):
        _renew_token(sandbox.state_folder)
    sandbox.ensure_agent(forwarded=not fault("rebuild-forgets-forward"))

    versions = {"agentVersion": version_of(sandbox.agent), "nemoclawVersion": world.version}
    renewed = {} if fault("rebuild-keeps-old-version") else versions
    sandbox.update({"policies": presets, **renewed})


def _renew_token(folder: str) -> None:
    token = os.urandom(32).hex()
    if config := read_json(f"{folder}/openclaw.json"):
        config["gateway"]["auth"]["token"] = token
        write_json(f"{folder}/openclaw.json", config)
    else:
        env = re.sub(r"(?<=API_SERVER_KEY=)\w+", token, read(f"{folder}/.env"))
        write(f"{folder}/.env", env)
