"""`nemoclaw upgrade-sandboxes`"""

import shutil

from ...core import Exit, fault, say, world
from ..actions.rebuild import rebuild
from ..sandbox import Sandbox
from ..state import HostState
from ..usage import parse_flags


def main(args: list[str]) -> None:
    flags = parse_flags(args, "--check --auto --yes,-y")
    entries = HostState().sandboxes
    stale = [name for name, entry in entries.items() if entry["nemoclawVersion"] != world.version]
    if not stale or ("--check" in flags and fault("stale-sandbox-unnoticed")):
        return say("  All sandboxes are up to date.")
    say("\n".join(["  Stale sandboxes:", *(f"    {name}" for name in stale)]))
    if "--check" in flags:
        say(f"  {len(stale)} sandbox(es) need upgrading.")
    elif fault("upgrade-fails"):
        raise Exit(f"  Failed to rebuild '{stale[0]}'.")
    else:
        for name in stale:
            _upgrade(Sandbox(name))


def _upgrade(sandbox: Sandbox) -> None:
    rebuild(sandbox)
    gateway = sandbox.host.gateway
    if fault("upgrade-keeps-old-agent"):
        gateway.container(sandbox.name).update({"agentVersion": "2026.3.11"})
    if fault("upgrade-strands-sandboxes"):
        gateway.set_phase(sandbox.name, "Provisioning")
    if fault("upgrade-loses-workspace"):
        shutil.rmtree(f"{gateway.container(sandbox.name).fs}/sandbox/.{sandbox.agent}/workspace")
