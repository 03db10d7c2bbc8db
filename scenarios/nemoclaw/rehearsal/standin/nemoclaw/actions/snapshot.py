"""`nemoclaw <name> snapshot`"""

from ...core import Exit, NotSimulated, fault, say
from .. import backups
from ..calls import openshell
from ..sandbox import Sandbox
from ..usage import parse_flags


def main(sandbox: Sandbox, args: list[str]) -> None:
    match args:
        case ["create", *rest]:
            _create(sandbox, parse_flags(rest, "--name=").get("--name"))
        case ["list"]:
            _list(sandbox)
        case ["restore", *rest]:
            flags = parse_flags(rest, "--yes,-y --to=", words=1)
            _restore(sandbox, "".join(flags.words), flags.get("--to", sandbox.name))
        case []:
            verbs = ["create", "list", *["restore"] * (not fault("snapshot-usage-omits-restore"))]
            say(
                "\n".join(
                    ["  Usage:", *(f"    nemoclaw {sandbox.name} snapshot {v}" for v in verbs)]
                )
            )
        case _:
            raise NotSimulated(f"`snapshot {' '.join(args)}`")


def _create(sandbox: Sandbox, label: str) -> None:
    sandbox.require_ready()
    sandbox.require_unlocked()
    earlier = backups.manifests(sandbox)
    if label and label in (manifest["name"] for manifest in earlier):
        if fault("refused-snapshot-left-behind"):
            backups.create(sandbox)
        raise Exit(f"  Snapshot name '{label}' already exists for '{sandbox.name}'.")
    if not label and fault("snapshot-needs-label"):
        raise Exit("  Snapshot name must not be empty.")
    if fault("snapshot-saves-nothing"):
        sandbox.empty_workspace()
    made = backups.create(
        sandbox,
        label,
        keep_logins=fault("snapshot-keeps-credentials") or fault("snapshot-keeps-logins"),
        keep_token=fault("snapshot-keeps-credentials"),
    )
    named = f" name={label}" if label else ""
    if not fault("snapshot-unconfirmed"):
        say(f"  ✓ Snapshot v{len(earlier) + 1}{named} created\n    {made['backupPath']}")


def _list(sandbox: Sandbox) -> None:
    if not (manifests := backups.manifests(sandbox)):
        return say(f"  No snapshots found for '{sandbox.name}'.")
    say(f"  Snapshots for '{sandbox.name}':\n\n    Version  Name  Timestamp  Path")
    for number, each in reversed(list(enumerate(manifests, 1))):
        say(f"    v{number:<6}  {each['name']:<4}  {each['timestamp']}  {each['backupPath']}")
    say(f"\n  {len(manifests)} snapshot(s).")


def _restore(sandbox: Sandbox, selector: str, destination: str) -> None:
    is_new = destination not in sandbox.host.sandboxes
    is_taken = not is_new and destination != sandbox.name
    if is_taken and not fault("restore-overwrites-other-sandbox"):
        raise Exit(f"  Destination sandbox '{destination}' already exists.")
    sandbox.require_ready()
    sandbox.require_unlocked()
    manifests = backups.manifests(sandbox)
    matching = [
        manifest
        for number, manifest in enumerate(manifests, 1)
        if selector in ("", f"v{number}", manifest["name"], manifest["timestamp"])
    ]
    if not matching:
        if fault("failed-restore-empties-workspace"):
            sandbox.empty_workspace()
        raise Exit(f"  No snapshot matching '{selector}' found for '{sandbox.name}'.")
    chosen = (manifests if fault("restore-ignores-selector") else matching)[-1]
    if is_new:
        _clone(sandbox, destination)
        if fault("cloned-sandbox-is-empty"):
            return Sandbox(destination).empty_workspace()
    backups.restore(Sandbox(destination), chosen, merge=fault("restore-keeps-later-files"))
    say(f"  ✓ Restored {len(chosen['backedUpDirs'])} directories, 0 files")


def _clone(source: Sandbox, name: str) -> None:
    """A new sandbox from the same image. Unlike a real one, it has no agent and no forwards."""
    openshell("sandbox", "create", "--name", name, "--from", source.agent)
    old, new = source.container, source.host.gateway.container(name)
    new.copy_files(old.fs, old.id)
    new.update({"env": old.record["env"]})
    source.host.register(name, source.entry | {"name": name, "dashboardPort": None})
