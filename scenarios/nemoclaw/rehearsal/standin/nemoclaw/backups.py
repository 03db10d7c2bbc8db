"""Copies of an agent's state on the host, for snapshots and for rebuilds."""

import json
import os
import shutil
import time

from ..core import Exit, Json, fault, list_folder, read_json, write, write_json
from .sandbox import Sandbox

_MANIFEST = "rebuild-manifest.json"
STATE_FOLDERS = ("workspace", "agents", "memory", "memories", "sessions", "skills")


def new_stamp() -> str:
    """The name of a new backup, which sorts by time."""
    # The clock is read once: a bare gmtime() lags, and could sort a newer backup first.
    seconds, millis = divmod(int(time.time() * 1000), 1000)
    return f"{time.strftime('%Y-%m-%dT%H-%M-%S', time.gmtime(seconds))}-{millis:03}Z"


def _folder(sandbox: Sandbox) -> str:
    return f"{sandbox.host.folder}/rebuild-backups/{sandbox.name}"


def new_folder(sandbox: Sandbox) -> str:
    """The path of a new backup."""
    return f"{_folder(sandbox)}/{new_stamp()}"


def manifests(sandbox: Sandbox) -> list[Json]:
    """The manifest of each backup, oldest first."""
    stamps = (name for name in list_folder(_folder(sandbox)) if name[0] != ".")
    found = (read_json(f"{_folder(sandbox)}/{stamp}/{_MANIFEST}") for stamp in stamps)
    return list(filter(None, found))  # a backup that was cut off has none


def create(
    sandbox: Sandbox, label: str = "", *, keep_logins: bool = False, keep_token: bool = False
) -> Json:
    """Back up the state, by default without credentials, and return the manifest."""
    source, folder = sandbox.state_folder, new_folder(sandbox)
    saved = [name for name in STATE_FOLDERS if os.path.isdir(f"{source}/{name}")]
    logins = None if keep_logins else shutil.ignore_patterns("auth-profiles.json", "auth.json")
    failed = [name for name in saved if _has_unreadable_file(f"{source}/{name}")]
    if failed and fault("backup-skips-unreadable-folder"):
        saved, failed = [name for name in saved if name not in failed], []
    if failed and not fault("incomplete-snapshot-stays"):
        raise Exit(f"  Backup failed.\n  Failed directories: {', '.join(failed)}")
    for name in (name for name in saved if name not in failed):
        shutil.copytree(f"{source}/{name}", f"{folder}/{name}", ignore=logins)
    if config := read_json(f"{source}/openclaw.json"):
        if not keep_token:
            del config["gateway"]
        write_json(f"{folder}/openclaw.json", config)
    manifest: Json = {
        "version": 1,
        "sandboxName": sandbox.name,
        "timestamp": os.path.basename(folder),
        "agentType": sandbox.agent,
        "backedUpDirs": saved,
        "backupPath": folder,
        "policyPresets": sandbox.entry.get("policies", []),
        "name": label,
    }
    write_json(f"{folder}/{_MANIFEST}", manifest)
    if failed:
        raise Exit(f"  Backup failed.\n  Failed directories: {', '.join(failed)}")
    return manifest


def _has_unreadable_file(folder: str) -> bool:
    """By its mode, since a rehearsal may run as root."""
    is_closed = not os.stat(folder).st_mode & 0o400
    return is_closed or any(not entry.stat().st_mode & 0o400 for entry in os.scandir(folder))


def restore_tuning(sandbox: Sandbox, manifest: Json) -> None:
    """Give a new OpenClaw configuration the backup's settings for each model that both have."""
    old = read_json(f"{manifest['backupPath']}/openclaw.json")
    if old and (config := read_json(file := f"{sandbox.state_folder}/openclaw.json")):
        earlier = {each["id"]: each for each in old["models"]["providers"]["inference"]["models"]}
        for model in config["models"]["providers"]["inference"]["models"]:
            model.update(earlier.get(model["id"], {}))
        write(file, json.dumps(config, indent=2), 0o660)


def restore(sandbox: Sandbox, manifest: Json, *, merge: bool = False) -> None:
    """Copy a backup into the sandbox. With `merge`, newer files stay."""
    for name in manifest["backedUpDirs"]:
        place = f"{sandbox.state_folder}/{name}"
        if not merge:
            shutil.rmtree(place, ignore_errors=True)
        shutil.copytree(f"{manifest['backupPath']}/{name}", place, dirs_exist_ok=True)
