"""`nemoclaw use`, `backup-all`, `gc` and `uninstall`."""

import os
import shutil

from ...core import Exit, fault, home, list_folder, say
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
        if not sandbox.live and fault("failed-backup-leaves-folder"):
            os.makedirs(backups.new_folder(sandbox))
        sandbox.require_live()
        if sandbox.container.status != "running" and fault("backup-all-fails-when-stopped"):
            raise Exit(f"  '{sandbox.name}' was started, but did not answer over SSH in time.")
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
    flags = parse_flags(args, "--yes --destroy-user-data")
    host = HostState()
    if not shutil.which("openshell"):
        if not fault("uninstall-skips-missing-openshell"):
            raise Exit("  openshell is not on PATH. Put it back, and run uninstall again.")
        _remove_state(host, keeps_user_data=False)
        return say("  Skipped OpenShell's cleanup. NemoClaw is uninstalled.")
    if not host.gateway.process.alive and host.sandboxes:
        Sandbox(next(iter(host.sandboxes))).ensure_gateway()
    if os.path.islink(home(".npm-global/bin/nemoclaw")) and fault("uninstall-aborts"):
        raise Exit("  Refusing to remove nemoclaw: it is a link that this install does not own.")
    for name in host.gateway.sandboxes:
        openshell("sandbox", "delete", name)
    host.gateway.process.stop()
    registered = home(OPENSHELL_CONFIG, "gateways")
    for folder in (host.gateway.folder, f"{registered}/{host.gateway_name}"):
        shutil.rmtree(folder, ignore_errors=True)
    _remove_state(host, keeps_user_data="--destroy-user-data" not in flags)
    if list_folder(registered) and not fault("uninstall-ignores-other-gateways"):
        return say("  Another gateway remains, so the shared programs were kept.")
    if list_folder(os.path.dirname(host.folder)) and fault("uninstall-trips-on-stray-file"):
        return say("  NemoClaw is uninstalled.")
    for folder in (OPENSHELL_CONFIG, ".npm-global", ".local/bin"):
        shutil.rmtree(home(folder), ignore_errors=True)
    say("  NemoClaw is uninstalled.")


def _remove_state(host: HostState, *, keeps_user_data: bool) -> None:
    if not keeps_user_data:
        return shutil.rmtree(host.folder, ignore_errors=True)
    kept = ["sandboxes.json"] + ["rebuild-backups"] * (not fault("uninstall-deletes-backups"))
    for path in (f"{host.folder}/{name}" for name in list_folder(host.folder) if name not in kept):
        (shutil.rmtree if os.path.isdir(path) else os.remove)(path)
