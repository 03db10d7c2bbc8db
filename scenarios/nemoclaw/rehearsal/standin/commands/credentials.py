"""`nemoclaw credentials list`"""

from ..flags import Flags
from ..gateway import Gateway
from ..request import REFUSAL
from ..state import Host
from ..world import Exit, NotPlayed, World, say, write


def main(world: World, args: list[str]) -> None:
    if Flags(args, "", REFUSAL, words=1).words != ["list"]:
        raise NotPlayed("`nemoclaw credentials`, but for `list`")
    gateway, fault = Gateway.named(world, Host().gateway_name), world.fault
    if not gateway.process.alive:
        raise Exit("  Could not query OpenShell gateway. Is it running?")
    providers: list[str] = sorted(gateway.state["providers"])
    bridges = [name for name in providers if name.endswith(("-bridge", "-slack-app"))]
    names = [name for name in providers if name not in bridges]
    if not names or fault("credentials-list-empty"):
        say("  No provider credentials registered.")
    else:
        say("  Providers registered with the OpenShell gateway:")
        for name in names:
            value = f"  {gateway.credential(name)}" if fault("credentials-list-shows-value") else ""
            say(f"    {name}{value}")
    if fault(late := "key-reaches-sandbox-later") and not world.fault_once(late):
        for sandbox in gateway.sandboxes:
            write(f"{gateway.container(sandbox).fs}/tmp/auth", gateway.credential(names[0]))
    if bridges:
        say(f"\n  {len(bridges)} per-sandbox messaging bridge(s) are also registered.")
