"""`nemoclaw <name> stop`"""

from ..flags import Flags
from ..request import REFUSAL
from ..sandbox import Sandbox
from ..world import say


def main(sandbox: Sandbox, args: list[str]) -> None:
    Flags(args, "", REFUSAL)
    container, fault = sandbox.container, sandbox.world.fault
    if not fault("stop-leaves-running"):
        container.update({"stopped": True})
        # Docker stops it behind the gateway's back.
        sandbox.gateway.set_phase(sandbox.name, "Error")
        if not fault("stop-keeps-forward"):
            container.agent.stop()
    say(f"  Sandbox '{sandbox.name}' stopped. Workspace state is preserved.")
