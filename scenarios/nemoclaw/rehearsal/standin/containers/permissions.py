"""Simulated ownership and write access for a sandbox's files, which all belong to one real user."""

import os

from ..core import fault
from .container import Container
from .execute import ROOT

CONFIGS = ("/sandbox/.openclaw/openclaw.json", "/sandbox/.hermes/config.yaml")


def sandbox_path(word: str) -> str:
    """The absolute path inside the sandbox. It can never lead out of the container's folder."""
    return os.path.normpath(os.path.join("/sandbox", word.removeprefix(ROOT)))


def is_locked(container: Container, path: str) -> bool:
    """Whether the image or shields have made the file read-only."""
    if path.startswith("/etc/nemoclaw/"):
        return True
    if fault("shields-spare-workspace") and "/workspace/" in path:
        return False
    guarded = path.startswith(("/sandbox/.openclaw/", "/sandbox/.hermes/"))
    return (
        guarded and container.record.get("locked", False) and not is_world_writable(container, path)
    )


def is_world_writable(container: Container, path: str) -> bool:
    """Whether everybody may write to the file."""
    return os.path.isfile(container.fs + path) and bool(os.stat(container.fs + path).st_mode & 2)


def may_write(container: Container, path: str) -> bool:
    """Whether the sandbox's user may write to the path."""
    folders = ["/sandbox/", "/tmp/"]
    if fault("read-only-policy-not-enforced"):
        folders.append("/var/log/")
    if fault("system-folders-writable"):
        folders += ["/usr/", "/lib/", "/etc/"]
    if fault("unlisted-folder-writable") or container.record.get("unconfined"):
        folders.append("/var/tmp/")
    if fault("hermes-home-read-only") and os.path.dirname(path) == "/sandbox/.hermes":
        return False
    return path.startswith(tuple(folders)) and not is_locked(container, path)
