"""The source tree's `scripts/backup-workspace.sh`."""

import os
import shutil

from ..core import Exit, fault, home, list_folder, now, say
from .sandbox import Sandbox

_ITEMS = ("SOUL.md", "USER.md", "IDENTITY.md", "AGENTS.md", "MEMORY.md", "memory")


def main(args: list[str]) -> None:
    action, name = args
    workspace, root = f"{Sandbox(name).state_folder}/workspace", home(".nemoclaw/backups")
    if action == "backup":
        items = _ITEMS[:-1] if fault("backup-omits-memory") else _ITEMS
        count = _copy(workspace, folder := f"{root}/{now('%Y%m%d-%H%M%S')}", items)
        return say(f"[backup] Backup saved to {folder}/ ({count} items)")
    if not (backups := list_folder(root)):
        raise Exit(f"[backup] No backups found in {root}/")
    items = tuple(set(_ITEMS) - {"USER.md"}) if fault("restore-omits-a-file") else _ITEMS
    count = _copy(f"{root}/{backups[-1]}", workspace, items)
    if fault("restore-stops-after-one-note"):
        shutil.rmtree(f"{workspace}/memory/projects")
    say(f"[backup] Restored {count} items to sandbox '{name}'.")


def _copy(source: str, target: str, items: tuple[str, ...]) -> int:
    others = set(list_folder(source)) - set(items)
    shutil.copytree(
        source, target, ignore=lambda at, _: others if at == source else (), dirs_exist_ok=True
    )
    return sum(os.path.exists(f"{target}/{item}") for item in items)
