"""`nemoclaw <name> destroy`"""

from ..flags import Flags
from ..request import REFUSAL
from ..sandbox import Sandbox
from ..world import Exit, NotPlayed, say


def main(sandbox: Sandbox, args: list[str]) -> None:
    flags = Flags(args, "--yes,-y --cleanup-gateway --no-cleanup-gateway", REFUSAL)
    if "--yes" not in flags:
        raise NotPlayed("the prompt of `destroy`")
    say(f"  Deleting sandbox '{sandbox.name}'...")
    if sandbox.world.fault("destroy-leaves-container"):
        del sandbox.gateway.state["sandboxes"][sandbox.name]
        sandbox.gateway.save()
        sandbox.host.unregister(sandbox.name)
    elif not sandbox.world.fault("destroy-leaves-sandbox"):
        if not sandbox.reachable or (
            sandbox.live and not sandbox.gateway.container(sandbox.name).remove()
        ):
            raise Exit(f"  Failed to destroy sandbox '{sandbox.name}'.")
        sandbox.host.unregister(sandbox.name)
        if "--cleanup-gateway" in flags and not sandbox.gateway.sandboxes:
            sandbox.gateway.process.stop()
    say(f"  ✓ Sandbox '{sandbox.name}' destroyed")
