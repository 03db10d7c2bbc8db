"""The host's small programs."""

from ..containers import Container
from ..core import Exit, NotSimulated, fault, say, version_of, world


def run_uname(args: list[str]) -> None:
    """`uname`"""
    show_uname(world.platform()["uname"], args)


def show_uname(facts: dict[str, str], args: list[str]) -> None:
    """Print the facts that the flags of `uname` ask for."""
    letters = "".join(args).replace("-", "").replace("a", "snrm") or "s"
    if not set(letters) <= set(facts):
        raise NotSimulated(f"`uname {' '.join(args)}`")
    say(" ".join(value for letter, value in facts.items() if letter in letters))


def run_nvidia_smi(args: list[str]) -> None:
    """`nvidia-smi`"""
    if not world.platform()["gpu"]:
        raise Exit("NVIDIA-SMI has failed because it couldn't communicate with the driver.", 9)
    say(f"GPU 0: {world.platform()['gpu']} (UUID: GPU-0)")


def run_ss(args: list[str]) -> None:
    """`ss`, for the forward on one port. A rehearsal really listens only on the loopback."""
    if len(args) != 2 or args[0] != "-Hltn" or not args[1].startswith("sport = :"):
        raise NotSimulated(f"`ss {' '.join(args)}`")
    port = int(args[1].rpartition(":")[2])
    for container in Container.all():
        if port in container.ports and container.forward(port).alive:
            address = "0.0.0.0" if container.record.get("exposed") else "127.0.0.1"
            say(f"LISTEN 0      128    {address}:{port} 0.0.0.0:*")


def run_openshell_companion(args: list[str]) -> None:
    """`openshell-gateway` and `openshell-sandbox`. The first argument is the program's name."""
    if args[1:] != ["--version"]:
        raise NotSimulated(f"`{' '.join(args)}`")
    is_stale = args[0] == "openshell-sandbox" and fault("installer-keeps-old-supervisor")
    say(f"{args[0]} {'0.0.72' if is_stale else version_of('openshell')}")
