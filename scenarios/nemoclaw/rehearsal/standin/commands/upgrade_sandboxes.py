"""`nemoclaw upgrade-sandboxes`"""

import shutil

from ..flags import Flags
from ..request import REFUSAL
from ..sandbox import Sandbox
from ..state import Host
from ..world import Exit, World, say


def main(world: World, args: list[str]) -> None:
    flags = Flags(args, "--check --auto --yes,-y", REFUSAL)
    entries = Host().sandboxes
    stale = [name for name, entry in entries.items() if entry["nemoclawVersion"] != world.version]
    if not stale or ("--check" in flags and world.fault("stale-sandbox-unnoticed")):
        say("  All sandboxes are up to date.")
        return
    say("\n".join(["  Stale sandboxes:", *(f"    {name}" for name in stale)]))
    if "--check" in flags:
        say(f"  {len(stale)} sandbox(es) need upgrading.")
    elif world.fault("upgrade-fails"):
        raise Exit(f"  Failed to rebuild '{stale[0]}'.")
    else:
        for name in stale:
            _upgrade(Sandbox(world, name))


def _upgrade(sandbox: Sandbox) -> None:
    fault, gateway = sandbox.world.fault, sandbox.gateway
    sandbox.host.register(sandbox.name, {"nemoclawVersion": sandbox.world.version})
    if fault("upgrade-strands-sandboxes"):
        gateway.sandboxes[sandbox.name]["summary"]["phase"] = "Provisioning"
        gateway.save()
    if fault("upgrade-loses-workspace"):
        shutil.rmtree(f"{gateway.container(sandbox.name).fs}/sandbox/.{sandbox.agent}/workspace")
