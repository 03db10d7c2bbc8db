"""`openshell sandbox exec`: a real process that takes the container's folder for its machine."""

import os
import re
import subprocess
import sys

from .containers import Container
from .world import Exit, locale_variables

# The container's root as seen from /sandbox. Unlike its absolute path, this is safe to splice into
# a shell script whatever the folders above it are called. A script must not `cd` before using it.
ROOT = "../../fs"
MAPPED = re.compile(r"(?<![\w./*-])(?=/(?:sandbox|tmp|proc)(?![\w.-]))")


def execute(container: Container, command: list[str], timeout: int) -> int:
    if not command:
        raise Exit("error: the following required arguments were not provided:\n  <COMMAND>...", 2)
    if command[:2] == ["timeout", "-k"]:  # played here, since macOS has no such program
        timeout, command = int(command[3]), command[4:]
    env = {name: MAPPED.sub(ROOT, value) for name, value in container.record["env"].items()}
    env["PATH"] = container.fs + env["PATH"]
    # Like the real CLI, wait for the end of stdin before starting.
    stdin = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
    try:
        done = subprocess.run(
            [MAPPED.sub(ROOT, word) for word in command],
            cwd=f"{container.fs}/sandbox",
            env=locale_variables() | env,
            input=stdin,
            capture_output=True,
            timeout=timeout or None,
        )
        status, stdout, stderr = done.returncode, done.stdout, done.stderr
    except subprocess.TimeoutExpired as late:
        status, stdout, stderr = 124, late.stdout or b"", late.stderr or b""
    except OSError:
        status, stdout, stderr = 127, b"", os.fsencode(f"bash: {command[0]}: command not found\n")

    if not container.world.fault("exec-loses-output"):
        for stream, data in ((sys.stdout, stdout), (sys.stderr, stderr)):
            unmapped = data.replace(os.fsencode(container.fs), b"").replace(ROOT.encode(), b"")
            stream.buffer.write(unmapped)
    if container.world.fault("exec-swallows-status"):
        return 0
    return status if status >= 0 else 128 - status
