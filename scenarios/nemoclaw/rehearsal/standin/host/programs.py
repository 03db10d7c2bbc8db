"""The host's small programs."""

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


def run_openshell_companion(args: list[str]) -> None:
    """`openshell-gateway` and `openshell-sandbox`. The first argument is the program's name."""
    if args[1:] != ["--version"]:
        raise NotSimulated(f"`{' '.join(args)}`")
    is_stale = args[0] == "openshell-sandbox" and fault("installer-keeps-old-supervisor")
    say(f"{args[0]} {'0.0.72' if is_stale else version_of('openshell')}")
