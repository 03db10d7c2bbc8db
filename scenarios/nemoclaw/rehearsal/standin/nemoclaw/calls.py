"""How `nemoclaw` runs `openshell` and `docker`: from PATH, where a walk may shadow them."""

from ..core import Exit, Json, getenv, run_captured
from .masking import mask
from .state import HostState

_has_changed_something = False


def openshell(*args: str, changes: bool = True) -> str:
    """Run a command against this home's gateway, and return its output. Exits if it fails."""
    program = getenv("NEMOCLAW_OPENSHELL_BIN", "openshell")
    return _call([program, *args[:2], "-g", HostState().gateway_name, *args[2:]], changes)


def docker(*args: str, changes: bool = True) -> str:
    """Run a Docker command, and return its output. Exits if it fails."""
    return _call(["docker", *args], changes)


def openshell_json(*args: str) -> Json:
    """The JSON object that a command prints. Exits if it prints anything else."""
    import json

    try:
        return dict(json.loads(openshell(*args, "-o", "json", changes=False)))
    except (ValueError, TypeError):
        raise failure(f"Could not read the answer of `openshell {' '.join(args[:2])}`.") from None


def failure(cause: str) -> Exit:
    """The end of a command that could not finish. It says so if it had begun its changes."""
    advice = "\n  The command is only partly done. Run it again." * _has_changed_something
    return Exit(f"  {cause}{advice}")


def _call(argv: list[str], changes: bool) -> str:
    global _has_changed_something
    done = run_captured(*argv)
    if done.returncode:
        label = " ".join([argv[0].rpartition("/")[2], *argv[1:3]])
        raise failure(f"`{label}` failed: {mask(done.stderr.strip())}")
    _has_changed_something |= changes
    return done.stdout
