"""Detects a NemoClaw that the user has installed on the target."""

from ....clients.targets import DockerEngine
from ....engine import Context, TargetError, Unreachable


def find_installs(ctx: Context) -> list[str]:
    """The programs, state folder and containers of any existing install."""
    home = ctx.target.environment["HOME"]
    folders = ("", f"{home}/.local/bin/", f"{home}/.npm-global/bin/", "/usr/local/bin/")
    names = [folder + name for folder in folders for name in ("nemoclaw", "openshell")]
    found = [path for name in names if (path := ctx.target.which(name))]
    if ctx.target.files_under(f"{home}/.nemoclaw"):
        found.append(f"{home}/.nemoclaw")
    try:
        containers = DockerEngine(ctx.target).containers({"openshell.ai/managed-by": "openshell"})
    except Unreachable:
        containers = []
    return list(dict.fromkeys([*found, *(f"container {item.name}" for item in containers)]))


def protected_installs(ctx: Context, remedy: str) -> str:
    """List the installs that a run must not disturb, or block if they cannot be listed."""
    try:
        return "" if ctx.disposable else ", ".join(find_installs(ctx))
    except TargetError as error:
        reason = f"Cannot tell whether NemoClaw is installed here: {error}."
        ctx.block(reason, remedy, code="operator-install")
