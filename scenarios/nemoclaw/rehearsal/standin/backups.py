"""Copies of an agent's state on the host, for snapshots and for rebuilds."""

import os
import shutil
import time

from .sandbox import Sandbox
from .world import Json, load, save

MANIFEST = "rebuild-manifest.json"
STATE_FOLDERS = ("workspace", "agents", "memory", "memories", "sessions", "skills")


def new_stamp() -> str:
    # The clock is read once: a bare gmtime() lags, and could sort a newer backup first.
    seconds, millis = divmod(int(time.time() * 1000), 1000)
    return f"{time.strftime('%Y-%m-%dT%H-%M-%S', time.gmtime(seconds))}-{millis:03}Z"


class Backups:
    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self.root = f"{sandbox.host.folder}/rebuild-backups/{sandbox.name}"

    def manifests(self) -> list[Json]:
        """The oldest first."""
        stamps = sorted(os.listdir(self.root)) if os.path.isdir(self.root) else []
        return [load(f"{self.root}/{stamp}/{MANIFEST}") for stamp in stamps]

    def make(self, label: str = "", *, keep_logins: bool = False, keep_token: bool = False) -> Json:
        sandbox, source = self.sandbox, self.sandbox.state_folder
        stamp = new_stamp()
        folder = f"{self.root}/{stamp}"
        saved = [name for name in STATE_FOLDERS if os.path.isdir(f"{source}/{name}")]
        logins = None if keep_logins else shutil.ignore_patterns("auth-profiles.json", "auth.json")
        for name in saved:
            shutil.copytree(f"{source}/{name}", f"{folder}/{name}", ignore=logins)
        if config := load(f"{source}/openclaw.json"):
            if not keep_token:
                del config["gateway"]
            save(f"{folder}/openclaw.json", config)
        manifest: Json = {
            "version": 1,
            "sandboxName": sandbox.name,
            "timestamp": stamp,
            "agentType": sandbox.agent,
            "backedUpDirs": saved,
            "backupPath": folder,
            "policyPresets": sandbox.entry.get("policies", []),
            "name": label,
        }
        save(f"{folder}/{MANIFEST}", manifest)
        return manifest

    def restore(self, manifest: Json, *, merge: bool = False) -> None:
        for name in manifest["backedUpDirs"]:
            place = f"{self.sandbox.state_folder}/{name}"
            if not merge:
                shutil.rmtree(place, ignore_errors=True)
            shutil.copytree(f"{manifest['backupPath']}/{name}", place, dirs_exist_ok=True)
