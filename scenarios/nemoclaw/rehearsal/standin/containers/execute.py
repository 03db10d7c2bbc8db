"""Runs a command in a container, as a real process whose paths lead into the container's folder.

Many commands of a rehearsal come through here, so it avoids the slow import of `subprocess`.
"""

import os
import re
import sys
import time

from ..core import Exit, fault, locale_variables
from .container import Container

# The container's root as seen from /sandbox. Unlike its absolute path, this is safe to splice into
# a shell script whatever the folders above it are called. A script must not `cd` before using it.
ROOT = "../../fs"
_OWN_FOLDERS = "sandbox|tmp|proc|app|dev/shm|etc|home|opt|run|usr/local|var"
_SIGKILL = 9


def _map_paths(text: str) -> str:
    """Put ROOT before each absolute path in one of the container's own folders."""
    return re.sub(rf"(?<![\w./*-])(?=/(?:{_OWN_FOLDERS})(?![\w.-]))", ROOT, text)


def execute(container: Container, command: list[str], timeout: int) -> int:
    """Run `command` with this process's streams, and return its status. Timeout 0 means none."""
    if not command:
        raise Exit("error: the following required arguments were not provided:\n  <COMMAND>...", 2)
    if command[:2] == ["timeout", "-k"]:  # simulated, since macOS has no such program
        timeout, command = int(command[3]), command[4:]
    env = {name: _map_paths(value) for name, value in container.record["env"].items()}
    env["PATH"] = container.fs + container.record["env"]["PATH"]
    streams = [_open_temporary_file(container) for _ in range(3)]
    # Like the real CLI, wait for the end of stdin before starting.
    os.pwrite(streams[0], b"" if sys.stdin.isatty() else sys.stdin.buffer.read(), 0)
    if (child := os.fork()) == 0:
        _exec_child(container, list(map(_map_paths, command)), locale_variables() | env, streams)
    status = _wait(child, timeout)

    if not fault("exec-loses-output"):
        for stream, file in zip((sys.stdout, sys.stderr), streams[1:], strict=True):
            data = os.pread(file, os.fstat(file).st_size, 0)
            unmapped = data.replace(os.fsencode(container.fs), b"").replace(ROOT.encode(), b"")
            stream.buffer.write(unmapped)
    return 0 if fault("exec-swallows-status") else status


def _open_temporary_file(container: Container) -> int:
    path = f"{container.folder}/stream-{os.getpid()}"
    file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    os.unlink(path)
    return file


def _exec_child(
    container: Container, argv: list[str], env: dict[str, str], streams: list[int]
) -> None:
    try:
        for number, file in enumerate(streams):
            os.dup2(file, number)
        os.chdir(f"{container.fs}/sandbox")
        os.execvpe(argv[0], argv, env)
    finally:
        os.write(2, os.fsencode(f"bash: {argv[0]}: command not found\n"))
        os._exit(127)


def _wait(child: int, timeout: int) -> int:
    deadline = time.monotonic() + (timeout or float("inf"))
    while (ended := os.waitpid(child, os.WNOHANG))[0] == 0:
        if time.monotonic() > deadline:
            os.kill(child, _SIGKILL)
            return 124
        time.sleep(0.004)
    code = os.waitstatus_to_exitcode(ended[1])
    return code if code >= 0 else 128 - code
