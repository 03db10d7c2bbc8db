"""The kinds of remote target. They are imported only when one is named."""

from .container import ContainerTarget
from .remote.target import RemoteTarget
from .ssh.target import SshTarget

KINDS: dict[str, type[RemoteTarget]] = {"ssh": SshTarget, "docker": ContainerTarget}
"""The class for each scheme. A new kind of target needs only an entry here."""
