"""`nemoclaw <name> exec`"""

import os

from ..execute import execute
from ..flags import Flags
from ..permissions import inner_path
from ..request import REFUSAL
from ..sandbox import Sandbox
from ..world import Exit


def main(sandbox: Sandbox, args: list[str]) -> None:
    fault = sandbox.world.fault
    end = args.index("--") if "--" in args else len(args)
    flags = Flags(args[:end], "--workdir= --timeout= --stdin --no-tty", REFUSAL)
    command = args[end + 1 :]
    if not (sandbox.live and sandbox.live["summary"]["phase"] == "Ready"):
        raise Exit(f"  Sandbox '{sandbox.name}' is not ready.")
    container = sandbox.gateway.container(sandbox.name)
    if fault("exec-arguments-reach-shell"):
        command = ["sh", "-c", " ".join([*command[:2], f"'{command[2]}'", *command[3:]])]
    if (folder := flags.get("--workdir")) and not fault("exec-ignores-workdir"):
        if not os.path.isdir(container.fs + inner_path(folder)):
            raise Exit(f"error: --workdir: {folder} does not exist inside the sandbox")
        command = ["sh", "-c", 'cd "$0" && exec "$@"', folder, *command]
    if "--stdin" not in flags or fault("exec-drops-stdin"):
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    raise Exit(status=execute(container, command, flags.number("--timeout", 0)))
