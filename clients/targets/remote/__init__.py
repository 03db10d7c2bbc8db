"""Targets on other machines. All that they ask of one is a POSIX shell and its usual tools."""

from .container import ContainerTarget
from .ssh import SshTarget
from .ssh_config import SshAddress
from .target import RemoteTarget

KINDS: dict[str, type[RemoteTarget]] = {"ssh": SshTarget, "docker": ContainerTarget}
"""By the scheme of their addresses. A new kind of target needs only a line here."""

__all__ = ["KINDS", "ContainerTarget", "RemoteTarget", "SshAddress", "SshTarget"]
