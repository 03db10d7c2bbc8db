"""`nemoclaw <name> recover`"""

from ..flags import Flags
from ..request import REFUSAL
from ..sandbox import Sandbox
from ..state import AGENTS
from ..world import NotPlayed, say


def main(sandbox: Sandbox, args: list[str]) -> None:
    Flags(args, "", REFUSAL)
    if sandbox.container.status != "running":
        raise NotPlayed("`recover` of a stopped container")
    if not sandbox.world.fault("recover-leaves-agent-dead"):
        sandbox.revive_agent()
    sandbox.container.update({"approved": True})
    say(f"  Probe complete: recovered {AGENTS[sandbox.agent]} gateway in '{sandbox.name}'.")
