"""The inside of the sandbox over SSH, which is how scripts and editors reach it."""

import shlex
from collections.abc import Sequence

from .client import SandboxClient

# The config is a temporary file of the command's own, so that read-only checks can use it.
_OVER_SSH = """
config=$(mktemp) || exit; trap 'rm -f "$config"' EXIT
openshell sandbox ssh-config "$1" -g "$2" < /dev/null > "$config" || exit
ssh -F "$config" -T -o BatchMode=yes "$(sed -n 's/^Host //p' "$config")" "$3"
"""


class SshSandboxClient(SandboxClient):
    """Runs commands in the sandbox through `ssh`, with the config that OpenShell prints."""

    def command_line(self, argv: Sequence[str], timeout: int) -> list[str]:
        """The command that runs `argv` there. `argv` must set its own time limit."""
        instance = self._instance
        return ["sh", "-c", _OVER_SSH, "sh", instance.sandbox, instance.gateway, shlex.join(argv)]
