"""The releases of NemoClaw and OpenShell that can be installed."""

from ..core import AGENTS, Exit, fault, version_of, world, write, write_json
from .docs import write_docs


def refs() -> dict[str, tuple[str, str]]:
    """Each ref's version and commit. Every ref behaves as the rehearsal's release does."""
    newest = world.release()
    earlier = f"0.0.{int(newest.rpartition('.')[2]) - 1}"
    return {
        "main": (newest, "c" * 40),
        "lkg": (newest, "b" * 40),
        f"v{newest}": (newest, "b" * 40),
        f"v{earlier}": (earlier, "a" * 40),
    }


def clone(ref: str, tree: str, version: str = "") -> None:
    """Write the source tree of `ref` into the folder `tree`, with its own version or this one."""
    if ref not in refs():
        raise Exit(f"[ERROR] Requested install ref '{ref}' is not available.")
    version, commit = version or refs()[ref][0], refs()[ref][1]
    world.install(f"{tree}/bin/nemoclaw.js", "nemoclaw main", version)
    world.install(f"{tree}/install.sh", "installer main", tree)
    world.install(f"{tree}/scripts/backup-workspace.sh", "nemoclaw backup")
    write_json(f"{tree}/package.json", {"name": "nemoclaw", "version": version})
    write(f"{tree}/.source-revision", commit)
    pinned = "0.0.200" if fault("openshell-not-supported") else version_of("openshell")
    limits = "".join(f'{end}_openshell_version: "{pinned}"\n' for end in ("min", "max"))
    write(f"{tree}/nemoclaw-blueprint/blueprint.yaml", limits)
    for agent in AGENTS:
        write(f"{tree}/agents/{agent}/manifest.yaml", f'expected_version: "{version_of(agent)}"\n')
    write_docs(tree)


def install_openshell(folder: str) -> None:
    """Put OpenShell's three programs in `folder`."""
    world.install(f"{folder}/openshell", "openshell main")
    for name in ("openshell-gateway", "openshell-sandbox"):
        world.install(f"{folder}/{name}", "host companion", name)
