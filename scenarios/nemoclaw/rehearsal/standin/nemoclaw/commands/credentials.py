"""`nemoclaw credentials list`"""

from ...core import Exit, NotSimulated, fault, fault_once, say, write
from ..state import HostState
from ..usage import parse_flags

_LISTED_AS = {"nemoclaw-nvidia-prod-v1": "nvidia-prod"}


def main(args: list[str]) -> None:
    if parse_flags(args, "", words=1).words != ["list"]:
        raise NotSimulated("`nemoclaw credentials` except `list`")
    gateway = HostState().gateway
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
            say(f"    {_LISTED_AS.get(name, name)}{value}")
    if fault(late := "key-reaches-sandbox-later") and not fault_once(late):
        for sandbox in gateway.sandboxes:
            write(f"{gateway.container(sandbox).fs}/tmp/auth", gateway.credential(names[0]))
    if bridges:
        say(f"\n  {len(bridges)} per-sandbox messaging bridge(s) are also registered.")
