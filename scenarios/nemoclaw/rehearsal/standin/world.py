"""The folder that a rehearsal lives in, and the little that all its programs share."""

from __future__ import annotations

import os
import sys
import time

from .quick_json import dumps, loads

TYPE_CHECKING = False  # importing typing would add a quarter to the cost of a call
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

Json = dict[str, "Any"]

FOLDER = os.path.dirname(os.path.abspath(__file__))
NEMOCLAW_VERSION = "0.1.0"
OPENSHELL_VERSION = "0.0.106"


class Exit(Exception):
    """Ends a program, with a message on stderr."""

    def __init__(self, message: str = "", status: int = 1) -> None:
        super().__init__(message)
        self.message = message
        self.status = status


class NotPlayed(Exit):
    """Has a status of its own, so that it is never taken for a refusal by the product."""

    def __init__(self, what: str) -> None:
        super().__init__(f"The stand-in does not play {what}.", 70)


class World:
    def __init__(self, root: str) -> None:
        self.root = root
        self.version = NEMOCLAW_VERSION
        """Of the `nemoclaw` that was started."""
        self.asked: set[str] = set()

    def path(self, *parts: str) -> str:
        return os.path.join(self.root, *parts)

    @property
    def secrets(self) -> dict[str, str]:
        """The keys that the scripted outside services accept."""
        return load(self.path("secrets.json"))

    @property
    def platform(self) -> Json:
        return load(self.path("platform.json"))

    def fault(self, name: str) -> bool:
        self.asked.add(name)
        if os.path.exists(self.path("asked")):
            with open(self.path("asked"), "ab") as file:
                file.write(f"{name}\n".encode())
        return name in load(self.path("faults.json"))

    def fault_once(self, name: str) -> bool:
        if not self.fault(name):
            return False
        try:
            os.makedirs(self.path("spent", name))
        except FileExistsError:
            return False
        return True

    def command(self, module: str, function: str, *args: str) -> list[str]:
        main = os.path.join(FOLDER, "__main__.py")
        return [sys.executable, "-I", "-S", "-Xutf8", main, self.root, module, function, *args]

    def launcher(self, module: str, function: str = "main", *args: str) -> str:
        """A shell script, because a `#!` line cannot hold spaces."""
        import shlex

        return f'#!/bin/sh\nexec {shlex.join(self.command(module, function, *args))} "$@"\n'

    def install(self, path: str, module: str, function: str = "main", *args: str) -> None:
        write(path, self.launcher(module, function, *args), 0o755)

    def run(self, program: Callable[[World, list[str]], None], args: list[str]) -> int:
        try:
            program(self, args)
        except Exit as stop:
            if stop.message:
                warn(stop.message)
            return stop.status
        except KeyboardInterrupt:
            return 130
        return 0


def part(package: str, name: str) -> Any:
    """The module that plays a command, if there is one. Only that one is loaded."""
    name = name.replace("-", "_")
    if not (name.isidentifier() and os.path.isfile(f"{FOLDER}/{package}/{name}.py")):
        return None
    return __import__(f"{__package__}.{package}.{name}", fromlist=["main"])


def read(path: str) -> str:
    try:
        with open(path, encoding="utf-8") as file:
            return file.read()
    except FileNotFoundError:
        return ""


def write(path: str, text: str, mode: int = 0o600) -> None:
    """Replace a file in one step, since calls overlap."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = f"{path}.{os.urandom(4).hex()}"
    with open(draft, "w", encoding="utf-8", errors="surrogateescape") as file:
        os.fchmod(file.fileno(), mode)
        file.write(text)
    os.replace(draft, path)


def link(path: str, target: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = f"{path}.{os.urandom(4).hex()}"
    os.symlink(target, draft)
    os.replace(draft, path)


def load(path: str) -> Json:
    return loads(read(path) or "{}")


def save(path: str, data: Json) -> None:
    write(path, dumps(data))


def home(*parts: str) -> str:
    return os.path.join(os.environ["HOME"], *parts)


def setting(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def locale_variables() -> dict[str, str]:
    """All that a gateway or a sandbox inherits from its caller."""
    return {name: value for name, value in os.environ.items() if name.startswith("LC_")}


def say(text: str = "") -> None:
    print(text, flush=True)


def warn(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def now(layout: str = "%Y-%m-%dT%H:%M:%S.000Z") -> str:
    return time.strftime(layout, time.gmtime())


def new_id() -> str:
    return "-".join(os.urandom(size).hex() for size in (4, 2, 2, 2, 6))
