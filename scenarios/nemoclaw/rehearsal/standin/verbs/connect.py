"""`nemoclaw <name> connect`"""

from ..execute import execute
from ..flags import Flags
from ..request import REFUSAL
from ..sandbox import Sandbox
from ..world import Exit
from . import recover


def main(sandbox: Sandbox, args: list[str]) -> None:
    if "--probe-only" in Flags(args, "--probe-only", REFUSAL):
        return recover.main(sandbox, [])
    sandbox.revive_gateway()
    container = sandbox.container
    if container.status != "running":
        raise Exit(f"  Sandbox '{sandbox.name}' is not running.")
    if container.record.get("handshake") == "stale":
        container.log("SSH:OPEN [MED] DENIED handshake verification failed")
        raise Exit("kex_exchange_identification: Connection closed by remote host", 255)
    sandbox.revive_agent()
    # With -v the shell repeats what is typed, as a terminal does.
    raise Exit(status=execute(container, ["sh", "-v"], 0))
