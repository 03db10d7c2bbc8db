"""`install.sh`, and the script that sets up a Brev launchable."""

import os
import re
import subprocess

from ..containers import Container
from ..core import Exit, Flags, NotSimulated, fault, getenv, home, link, say, succeeds, world, write
from ..nemoclaw.state import HostState
from ..nemoclaw.usage import ACCEPT
from .releases import clone, install_openshell

_COMMANDS = ("nemoclaw", "nemohermes")
_WRONG_OPENSHELL = '#!/bin/sh\necho "openshell: opens a shell in the folder of an npm package"\n'


def install(args: list[str]) -> None:
    """Install and onboard. The first argument is the script's checkout, or `-` if downloaded."""
    try:
        flags = Flags(args[1:], f"--non-interactive {ACCEPT} --fresh", "Unknown option: {}")
    except Exit as error:
        raise _error(str(error)) from None
    accepted = getenv("NEMOCLAW_ACCEPT_THIRD_PARTY_SOFTWARE") == "1"
    if ACCEPT not in flags and (not accepted or fault("installer-needs-consent-flag")):
        if "--non-interactive" not in flags:
            raise NotSimulated("an interactive install")
        raise _error(f"Non-interactive installation requires {ACCEPT}.")
    if not succeeds("docker", "info"):
        raise _error("Docker is installed but not reachable. Try: systemctl start docker")

    say("\n[1/3] Node.js\n\n[2/3] NemoClaw CLI")
    if fault("install-fails"):
        raise _error("Installing NemoClaw dependencies failed.")
    tree = args[0]
    if tree == "-":
        ref = getenv("NEMOCLAW_INSTALL_REF", getenv("NEMOCLAW_INSTALL_TAG", "lkg"))
        tree = home(".nemoclaw/source")
        clone("main" if fault("installer-ignores-ref") else ref, tree)
    _link_programs(tree)
    os.environ["PATH"] = os.pathsep.join([home(".local/bin"), os.environ["PATH"]])

    say("\n[3/3] Onboarding")
    if not succeeds("docker", "info", "--format", "{{json .}}"):
        raise _error("Skipping onboarding until the host prerequisites above are fixed.")
    if HostState().sandboxes:
        if not Container.all() and not fault("installer-overlooks-lost-sandbox"):
            say("[WARN]  Some recorded sandboxes could not be recovered.")
            return say("\n[WARN]  === Installation completed with warnings ===")
        if fault("installer-refuses-stopped-sandbox") and any(
            container.status != "running" for container in Container.all()
        ):
            raise _error("Pre-upgrade backup stopped the installer: a sandbox is not running.")
        if subprocess.call(["nemoclaw", "upgrade-sandboxes", "--auto"]):
            raise _error(
                "Installation incomplete: one or more existing sandboxes failed to upgrade."
            )
        say("[INFO]  Existing sandboxes recovered; skipping generic onboarding.")
    elif subprocess.call(["nemoclaw", "onboard", "--non-interactive", "--yes", ACCEPT]):
        raise _error("Onboarding did not complete successfully.")
    say("\n[INFO]  === Installation complete ===")


def install_launchable(args: list[str]) -> None:
    """Install into the private home, since a rehearsal has no /usr/local of its own."""
    tree = getenv("NEMOCLAW_CLONE_DIR", home("NemoClaw"))
    clone(getenv("NEMOCLAW_REF", "main"), tree)
    _link_programs(tree)
    if not fault("launchable-builds-no-plugin"):
        write(f"{tree}/nemoclaw/dist/index.js", "")
    if not fault("launchable-never-ready"):
        write(world.path("overlay/var/run/nemoclaw-launchable-ready"), "")
        write(getenv("LAUNCH_LOG", world.path("overlay/tmp/launch-plugin.log")), "=== Ready ===\n")


def _link_programs(tree: str) -> None:
    if not fault("install-links-nothing"):
        for name in ("nemoclaw",) if fault("install-omits-nemohermes") else _COMMANDS:
            link(cli := home(f".npm-global/bin/{name}"), f"{tree}/bin/nemoclaw.js")
            quoted = re.sub(r'([\\"$`])', r"\\\1", cli)
            if not fault("install-writes-no-shim"):
                write(home(f".local/bin/{name}"), f'#!/bin/sh\nexec "{quoted}" "$@"\n', 0o755)
    if fault("wrong-binary-on-path"):
        write(home(".local/bin/openshell"), _WRONG_OPENSHELL, 0o755)
    else:
        install_openshell(home(".local/bin"))


def _error(message: str) -> Exit:
    return Exit(f"[ERROR] {message}")
