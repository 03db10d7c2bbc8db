"""The kinds of remote target. They are imported only when one is named."""

from .container import ContainerTarget
from .remote.target import RemoteTarget
from .ssh.config import SshAddress
from .ssh.target import SshTarget

KINDS: dict[str, type[RemoteTarget]] = {"ssh": SshTarget, "docker": ContainerTarget}
"""By the scheme of their addresses. A new kind of target needs only a line here."""

__all__ = ["KINDS", "ContainerTarget", "RemoteTarget", "SshAddress", "SshTarget"]
