"""`nemoclaw <name> start`"""

from ..flags import Flags
from ..request import REFUSAL
from ..sandbox import Sandbox
from ..world import say


def main(sandbox: Sandbox, args: list[str]) -> None:
    Flags(args, "", REFUSAL)
    container, fault = sandbox.container, sandbox.world.fault
    container.update({"stopped": False})
    sandbox.gateway.set_phase(sandbox.name, "Ready")
    sandbox.revive_agent(forwarded=not fault("start-forgets-forward"))
    if fault("start-loses-files"):
        sandbox.lose_workspace()
    say(f"  Container '{container.name}' started.")
