"""`nemoclaw debug`"""

import io
import subprocess
import tarfile

from ..flags import Flags
from ..masking import mask
from ..request import REFUSAL
from ..state import Host
from ..world import Exit, NotPlayed, World, say


def main(world: World, args: list[str]) -> None:
    flags = Flags(args, "--quick,-q --sandbox= --output,-o=", REFUSAL)
    name, output = flags.get("--sandbox"), flags.get("--output")
    if not (name and output and "--quick" in flags):
        raise NotPlayed("`debug` without --quick, --sandbox and --output")
    if name not in Host().sandboxes:
        raise Exit(f"Error: Sandbox '{name}' is not registered.")
    files = {"openshell-status.txt": _collect(world, "status")}
    if not world.fault("debug-omits-sandbox"):
        files["openshell-sandbox-get.txt"] = _collect(world, "sandbox", "get", name)
    try:
        with tarfile.open(output, "w:gz") as archive:
            for label, content in files.items():
                member = tarfile.TarInfo(f"nemoclaw-debug/{label}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    except OSError:
        status = 0 if world.fault("debug-failure-exit-zero") else 1
        raise Exit(f"[debug] Failed to create tarball at {output}", status) from None
    say(f"[debug] Tarball written to {output}")


def _collect(world: World, *words: str) -> bytes:
    argv = ["openshell", *words, "-o", "json"]
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    raw = f"{done.stdout}\n{done.stderr}"
    say(masked := mask(world, raw))
    return (raw if world.fault("debug-archive-unmasked") else masked).encode()
