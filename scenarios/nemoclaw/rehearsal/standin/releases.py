"""NemoClaw's source trees, and the host's `curl`, which knows GitHub and nothing else."""

import json
import re
import sys

from .flags import Flags
from .world import NEMOCLAW_VERSION, OPENSHELL_VERSION, Exit, NotPlayed, World, save, say, write

# Each ref's version and commit. They all behave as the one release that is played.
REFS = {
    "main": (NEMOCLAW_VERSION, "c" * 40),
    "lkg": ("0.0.114", "b" * 40),
    "v0.0.114": ("0.0.114", "b" * 40),
    "v0.0.113": ("0.0.113", "a" * 40),
}
_API = "https://api.github.com/repos/NVIDIA/NemoClaw/"
_INSTALLER = r"https://(www\.nvidia\.com/nemoclaw|raw\.githubusercontent\.com/.*/install)\.sh"


def clone(world: World, ref: str, tree: str) -> None:
    from . import manual

    if ref not in REFS:
        raise Exit(f"[ERROR] Requested install ref '{ref}' is not available.")
    version, commit = REFS[ref]
    world.install(f"{tree}/bin/nemoclaw.js", "nemoclaw", "main", version)
    world.install(f"{tree}/install.sh", "installer", "main", tree)
    save(f"{tree}/package.json", {"name": "nemoclaw", "version": version})
    write(f"{tree}/.source-revision", commit)
    limits = "".join(f'{end}_openshell_version: "{OPENSHELL_VERSION}"\n' for end in ("min", "max"))
    write(f"{tree}/nemoclaw-blueprint/blueprint.yaml", limits)
    manual.write_into(world, tree)


def curl(world: World, args: list[str]) -> None:
    known = "-fsSL,-sS -L -w= -D= --max-time="
    flags = Flags(args, known, "curl: option {}: is unknown", words=1)
    url = flags.words[0]
    if re.fullmatch(_INSTALLER, url):
        say(world.launcher("installer", "main", "-"))
    elif url.endswith("/scripts/brev-launchable-ci-cpu.sh"):
        say(world.launcher("installer", "launchable"))
    elif url.startswith(_API):
        status, body = _github(world, url.removeprefix(_API))
        sys.stdout.write(f"{json.dumps(body)}\n{status}")
    else:
        raise NotPlayed(f"a download from {url}")


def _github(world: World, path: str) -> tuple[int, object]:
    if world.fault_once("github-flaky-once"):
        print("retry-after: 1", file=sys.stderr)
        return 403, {"message": "You have exceeded a secondary rate limit."}
    if path.startswith("tags"):
        return 200, [
            {"name": ref, "commit": {"sha": REFS[ref][1]}} for ref in REFS if ref != "main"
        ]
    ref = path.removeprefix("commits/")
    return (200, {"sha": REFS[ref][1]}) if ref in REFS else (422, {"message": "No commit found"})
