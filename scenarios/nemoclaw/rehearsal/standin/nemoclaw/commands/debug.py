"""`nemoclaw debug`"""

import io
import tarfile

from ...core import Exit, NotSimulated, fault, getenv, run_captured, say
from ..masking import mask
from ..state import HostState
from ..usage import parse_flags


def main(args: list[str]) -> None:
    flags = parse_flags(args, "--quick,-q --sandbox= --output,-o=")
    name, output = flags.get("--sandbox") or HostState().default_sandbox, flags.get("--output")
    if not (name and output):
        raise NotSimulated("`debug` without a sandbox and --output")
    if name not in HostState().sandboxes:
        raise Exit(f"Error: Sandbox '{name}' is not registered.")
    files = {"openshell-status.txt": _collect("status")}
    if not fault("debug-omits-sandbox"):
        files["openshell-sandbox-get.txt"] = _collect("sandbox", "get", name)
    if "--quick" not in flags:
        env = f"NVIDIA_API_KEY={getenv('NVIDIA_API_KEY')}\n"
        files["env.txt"] = (env if fault("full-debug-keeps-key") else mask(env)).encode()
    try:
        with tarfile.open(output, "w:gz") as archive:
            for label, content in files.items():
                member = tarfile.TarInfo(f"nemoclaw-debug/{label}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    except OSError:
        status = 0 if fault("debug-failure-exit-zero") else 1
        raise Exit(f"[debug] Failed to create tarball at {output}", status) from None
    say(f"[debug] Tarball written to {output}")


def _collect(*words: str) -> bytes:
    done = run_captured("openshell", *words, "-o", "json")
    raw = f"{done.stdout}\n{done.stderr}"
    say(masked := mask(raw))
    return (raw if fault("debug-archive-unmasked") else masked).encode()
