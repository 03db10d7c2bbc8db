"""The releases of NemoClaw and OpenShell that can be installed."""

from ..core import NEMOCLAW_VERSION, OPENSHELL_VERSION, Exit, world, write, write_json
from .docs import write_docs

# Each ref's version and commit. Every ref behaves the same.
REFS = {
    "main": (NEMOCLAW_VERSION, "c" * 40),
    "lkg": ("0.0.114", "b" * 40),
    "v0.0.114": ("0.0.114", "b" * 40),
    "v0.0.113": ("0.0.113", "a" * 40),
}


def clone(ref: str, tree: str) -> None:
    """Write the source tree of `ref` into the folder `tree`."""
    if ref not in REFS:
        raise Exit(f"[ERROR] Requested install ref '{ref}' is not available.")
    version, commit = REFS[ref]
    world.install(f"{tree}/bin/nemoclaw.js", "nemoclaw main", version)
    world.install(f"{tree}/install.sh", "installer main", tree)
    write_json(f"{tree}/package.json", {"name": "nemoclaw", "version": version})
    write(f"{tree}/.source-revision", commit)
    limits = "".join(f'{end}_openshell_version: "{OPENSHELL_VERSION}"\n' for end in ("min", "max"))
    write(f"{tree}/nemoclaw-blueprint/blueprint.yaml", limits)
    write_docs(tree)


def install_openshell(folder: str) -> None:
    """Put OpenShell's three programs in `folder`."""
    world.install(f"{folder}/openshell", "openshell main")
    for name in ("openshell-gateway", "openshell-sandbox"):
        world.install(f"{folder}/{name}", "host companion", name)
