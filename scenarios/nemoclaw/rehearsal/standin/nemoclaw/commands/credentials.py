"""`nemoclaw credentials`"""

from ...core import Exit, NotSimulated, fault, fault_once, getenv, say, write
from ..calls import openshell
from ..state import HostState
from ..usage import parse_flags

_LISTED_AS = {"nemoclaw-nvidia-prod-v1": "nvidia-prod"}


def main(args: list[str]) -> None:
    flags = parse_flags(args, "--type= --credential= --yes,-y", words=2)
    match flags.words:
        case ["list"]:
            _list()
        case ["add", name] if name in HostState().gateway.state["providers"]:
            raise Exit(f"  Provider '{name}' already exists.")
        case ["add", name] if getenv(variable := flags.get("--credential")):
            kind = flags.get("--type")
            openshell(
                "provider", "create", "--name", name, "--type", kind, "--credential", variable
            )
            say(f"  Registered provider '{name}'.")
        case ["add", _]:
            raise Exit(f"  Env variable '{flags.get('--credential')}' is not set.")
        case ["reset", name]:
            openshell("provider", "delete", name)
            say(f"  Removed provider '{name}'.")
        case _:
            raise NotSimulated(f"`credentials {' '.join(args)}`")


def _list() -> None:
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
    if fault("credentials-list-shows-variable"):
        say(f"  From the environment: {getenv('NVIDIA_API_KEY')}")
    if fault(late := "key-reaches-sandbox-later") and not fault_once(late):
        for sandbox in gateway.sandboxes:
            write(f"{gateway.container(sandbox).fs}/tmp/auth", gateway.credential(names[0]))
    if bridges:
        say(f"\n  {len(bridges)} per-sandbox messaging bridge(s) are also registered.")
