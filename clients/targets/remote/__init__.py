"""Targets on other machines. All that they ask of one is a POSIX shell and its usual tools."""

from .container import ContainerTarget
from .ssh import SshTarget
from .ssh_config import SshAddress
from .target import RemoteTarget

__all__ = ["ContainerTarget", "RemoteTarget", "SshAddress", "SshTarget"]
