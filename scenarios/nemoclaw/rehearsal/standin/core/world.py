"""The rehearsal that the current thread works on: its folder, its faults and its launchers.

A fake command belongs to one rehearsal for its whole life, so nothing passes the rehearsal around.
"""

import os
import sys
from contextvars import ContextVar

from .files import Json, read, read_json, write
from .product import OLDEST_RELEASE, VERSIONS

_PYTHON = (sys.executable, "-I", "-S", "-Xutf8")
_MAIN = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "__main__.py")
_root = ContextVar[str]("root")
faults_asked = ContextVar[set[str]]("faults_asked")
version = OLDEST_RELEASE
"""The version of the `nemoclaw` command that this process runs."""


def enter(root: str) -> None:
    """Make the rehearsal in the folder `root` this thread's own."""
    _root.set(root)
    faults_asked.set(set())


def path(*parts: str) -> str:
    """A path in the folder."""
    return os.path.join(_root.get(), *parts)


def secrets() -> dict[str, str]:
    """The keys that the fake outside services accept."""
    return read_json(path("secrets.json"))


def platform() -> Json:
    """The entry of `PLATFORMS` that this machine imitates."""
    return read_json(path("platform.json"))


def release() -> str:
    """The release whose behaviour this rehearsal has. A folder that names none has the oldest."""
    return read(path("release")) or OLDEST_RELEASE


def since(version: str) -> bool:
    """Whether this rehearsal has a change that came with that 0.0.x release."""
    return int(release().rpartition(".")[2]) >= int(version.rpartition(".")[2])


def version_of(program: str) -> str:
    """The version of OpenShell or of an agent that comes with the release."""
    return VERSIONS[release()][program]


def command(entry_point: str, *args: str) -> list[str]:
    """The command line that starts one of `ENTRY_POINTS`."""
    return [*_PYTHON, _MAIN, _root.get(), *entry_point.split(), *args]


def launcher(entry_point: str, *args: str) -> str:
    """A script that runs `command`. It uses the shell, since a `#!` line cannot hold spaces."""
    import shlex

    return f'#!/bin/sh\nexec {shlex.join(command(entry_point, *args))} "$@"\n'


def install(file: str, entry_point: str, *args: str) -> None:
    """Write a launcher to `file`."""
    write(file, launcher(entry_point, *args), 0o755)


def fault(name: str) -> bool:
    """Whether a fault is active. The lookup is logged for `prove`."""
    faults_asked.get().add(name)
    if os.path.exists(log := path("asked")):
        with open(log, "ab") as file:
            file.write(f"{name}\n".encode())
    return f'"{name}"' in read(path("faults.json"))  # saves importing json


def fault_once(name: str) -> bool:
    """Like `fault`, but true only the first time in a rehearsal."""
    if not fault(name):
        return False
    try:
        os.makedirs(path("spent", name))
    except FileExistsError:
        return False
    return True
