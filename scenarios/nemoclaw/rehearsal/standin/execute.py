"""`openshell sandbox exec`: a real process that takes the container's folder for its machine.

Most calls of a rehearsal come through here, so it does without `re` and `subprocess`.
"""

import os
import sys
import time

from .containers import Container
from .world import Exit, locale_variables

# The container's root as seen from /sandbox. Unlike its absolute path, this is safe to splice into
# a shell script whatever the folders above it are called. A script must not `cd` before using it.
ROOT = "../../fs"
_MAPPED = ("sandbox", "tmp", "proc")
_SIGKILL = 9


def mapped(text: str) -> str:
    """With ROOT before each path that starts in a folder which the container has."""
    first, *pieces = text.split("/")
    for piece in pieces:
        starts = not _is_word(first[-1:], "./*-")
        ends = (piece.removeprefix(name) for name in _MAPPED if piece.startswith(name))
        first += (ROOT if starts and any(not _is_word(end[:1], ".-") for end in ends) else "") + "/"
        first += piece
    return first


def _is_word(character: str, also: str) -> bool:
    return character.isalnum() or (character != "" and character in f"_{also}")


def execute(container: Container, command: list[str], timeout: int) -> int:
    if not command:
        raise Exit("error: the following required arguments were not provided:\n  <COMMAND>...", 2)
    if command[:2] == ["timeout", "-k"]:  # played here, since macOS has no such program
        timeout, command = int(command[3]), command[4:]
    env = {name: mapped(value) for name, value in container.record["env"].items()}
    env["PATH"] = container.fs + env["PATH"]
    streams = [_nameless_file(container) for _ in range(3)]
    # Like the real CLI, wait for the end of stdin before starting.
    os.pwrite(streams[0], b"" if sys.stdin.isatty() else sys.stdin.buffer.read(), 0)
    if (child := os.fork()) == 0:
        _become(container, list(map(mapped, command)), locale_variables() | env, streams)
    status = _wait(child, timeout)

    if not container.world.fault("exec-loses-output"):
        for stream, file in zip((sys.stdout, sys.stderr), streams[1:], strict=True):
            data = os.pread(file, os.fstat(file).st_size, 0)
            unmapped = data.replace(os.fsencode(container.fs), b"").replace(ROOT.encode(), b"")
            stream.buffer.write(unmapped)
    return 0 if container.world.fault("exec-swallows-status") else status


def _nameless_file(container: Container) -> int:
    path = f"{container.folder}/stream-{os.getpid()}"
    file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    os.unlink(path)
    return file


def _become(container: Container, argv: list[str], env: dict[str, str], streams: list[int]) -> None:
    try:
        for number, file in enumerate(streams):
            os.dup2(file, number)
        os.chdir(f"{container.fs}/sandbox")
        os.execvpe(argv[0], argv, env)
    finally:
        os.write(2, os.fsencode(f"bash: {argv[0]}: command not found\n"))
        os._exit(127)


def _wait(child: int, timeout: int) -> int:
    give_up = time.monotonic() + (timeout or float("inf"))
    while (ended := os.waitpid(child, os.WNOHANG))[0] == 0:
        if time.monotonic() > give_up:
            os.kill(child, _SIGKILL)
            return 124
        time.sleep(0.004)
    code = os.waitstatus_to_exitcode(ended[1])
    return code if code >= 0 else 128 - code
