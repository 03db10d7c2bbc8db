"""Who owns a sandbox's files and where its user may write. Real modes cannot play that."""

import os

from .containers import Container
from .execute import ROOT

CONFIGS = ("/sandbox/.openclaw/openclaw.json", "/sandbox/.hermes/config.yaml")


def inner_path(word: str) -> str:
    """The path as the sandbox knows it, which can never lead out of the container's folder."""
    return os.path.normpath(os.path.join("/sandbox", word.removeprefix(ROOT)))


def is_locked(container: Container, path: str) -> bool:
    if container.world.fault("shields-spare-workspace") and "/workspace/" in path:
        return False
    guarded = path.startswith(("/sandbox/.openclaw/", "/sandbox/.hermes/"))
    return guarded and container.record.get("locked", False) and not is_loosened(container, path)


def is_loosened(container: Container, path: str) -> bool:
    """Whether root has let everybody write to it."""
    return os.path.isfile(container.fs + path) and bool(os.stat(container.fs + path).st_mode & 2)


def may_write(container: Container, path: str) -> bool:
    folders = ["/sandbox/", "/tmp/"]
    if container.world.fault("read-only-policy-not-enforced"):
        folders.append("/var/log/")
    if container.world.fault("unlisted-folder-writable"):
        folders.append("/var/tmp/")
    return path.startswith(tuple(folders)) and not is_locked(container, path)
