"""`nemoclaw <name> agent`"""

import shlex

from ..sandbox import Sandbox
from ..world import Exit
from . import exec as exec_verb


def main(sandbox: Sandbox, args: list[str]) -> None:
    if sandbox.agent != "openclaw":
        raise Exit("  Hermes has no such command. Use its API inside the sandbox.")
    command = ["openclaw", "agent", *args]
    if sandbox.world.fault("message-text-reaches-shell"):
        command = ["sh", "-c", f'{shlex.join(command[:-1])} "{command[-1]}"']
    exec_verb.main(sandbox, ["--", *command])
