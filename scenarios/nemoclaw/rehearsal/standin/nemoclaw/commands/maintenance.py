"""`nemoclaw use`, `backup-all`, `gc` and `uninstall`."""

import os
import shutil

from ...core import Exit, fault, home, say, world
from ...gateway import OPENSHELL_CONFIG
from .. import backups
from ..calls import docker, openshell
from ..sandbox import Sandbox
from ..state import HostState
from ..usage import parse_flags


def use(args: list[str]) -> None:
    """`nemoclaw use NAME`"""
    sandbox = Sandbox(args[0])
    sandbox.host.register(sandbox.name, {}, as_default=True)
    say(f"  Default sandbox set to '{sandbox.name}'.")


def backup_all(args: list[str]) -> None:
    """`nemoclaw backup-all`. The real one starts a stopped sandbox for it, and stops it again."""
    parse_flags(args, "")
    for sandbox in map(Sandbox, HostState().sandboxes):
        sandbox.require_live()
        backups.create(sandbox)
        if fault("backup-all-leaves-sandbox-started"):
            docker("start", sandbox.container.name)
    say("  Pre-upgrade backup complete.")


def gc(args: list[str]) -> None:
    """`nemoclaw gc`. The stand-in keeps no image after its sandbox has gone."""
    parse_flags(args, "--yes,-y")
    docker("ps", changes=False)
    say("  No orphaned sandbox images found.")


def uninstall(args: list[str]) -> None:
    """`nemoclaw uninstall`"""
    parse_flags(args, "--yes --destroy-user-data")
    host = HostState()
    if not host.gateway.process.alive and host.sandboxes:
        Sandbox(next(iter(host.sandboxes))).ensure_gateway()
    if os.path.islink(home(".npm-global/bin/nemoclaw")) and fault("uninstall-aborts"):
        raise Exit("  Refusing to remove nemoclaw: it is a link that this install does not own.")
    if not os.path.exists(home(".local/bin/nemoclaw")):
        os.unlink(world.path("bin/nemoclaw"))  # the machine's own, which --install existing tests
    for name in host.gateway.sandboxes:
        openshell("sandbox", "delete", name)
    host.gateway.process.stop()
    for folder in (host.folder, host.gateway.folder, home(OPENSHELL_CONFIG), home(".npm-global")):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.rmtree(home(".local/bin"), ignore_errors=True)
    say("  NemoClaw is uninstalled.")
