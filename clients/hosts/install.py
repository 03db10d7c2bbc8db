"""Identifies a host's program, without letting it touch the user's profile."""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from ..targets import Command, CommandResult, Target
from ..wire.recorder import parse_object

# Even `--version` writes to a host's home.
_IN_EMPTY_HOME = """
home=$(mktemp -d) && cd "$home" || exit 125
HOME=$home TMPDIR=$home HERMES_HOME=$home DSH_HOME=$home "$@"; status=$?
cd / && rm -rf "$home"; exit $status
"""
# pip names the interpreter after `#!`, or after `exec` if its path is long or has a blank.
_INTERPRETER = re.compile(
    r"\A#!(/\S*python[\d.]*)(?:\s|$)|^'''exec' [\"']?(/[^\"'\n]*python[\d.]*)[\"' ]", re.MULTILINE
)
_ABOUT_PACKAGE = """
import platform, sys
from importlib import metadata
print(metadata.version(sys.argv[1]), platform.python_version())
"""


@dataclass(eq=False)
class Unusable(Exception):
    """The host or the plugin cannot be tested as it is."""

    code: str
    reason: str
    remedy: str


@dataclass(frozen=True)
class Install:
    """An installed host. `python` is its interpreter, if known, and `facts` go into reports."""

    command: str
    version: str
    python: str = ""
    facts: dict[str, str] = field(default_factory=dict[str, str])
    blockers: dict[str, Unusable] = field(default_factory=dict[str, Unusable])
    """Why it cannot run the scenarios of a mode, such as `auto` or `mcp`."""


def user_packages(target: Target) -> dict[str, str]:
    """Let a host from `pip install --user` find its packages under another home."""
    return {"PYTHONUSERBASE": f"{target.environment.get('HOME', '')}/.local"}


def run_in_empty_home(target: Target, title: str, *argv: str) -> CommandResult:
    """Run a command with a temporary home."""
    words = ("/bin/sh", "-c", _IN_EMPTY_HOME, "sh", *argv)
    env = {**target.environment, **user_packages(target)}
    return target.execute(Command(words, env, timeout=120, title=title))


def find_interpreter(target: Target, command: str) -> str:
    """Return the command's Python, or "" if it is not a Python script."""
    head = target.run(["head", "-c", "1024", command], keep_output=False).succeeded().stdout
    if found := _INTERPRETER.search(head):
        return found[1] or found[2]
    folder = PurePosixPath(target.real_path(command)).parent
    is_in_environment = target.read_file(f"{folder.parent}/pyvenv.cfg") is not None
    return f"{folder}/python" if is_in_environment else ""


def find_npm_package(target: Target, command: str, pattern: str) -> Install | None:
    """Return the install, if the command is a file of an npm package with such a name."""
    inside = re.match(r".*/node_modules/(?:@[^/]+/)?[^/]+", target.real_path(command))
    match inside and parse_object(target.read_file(f"{inside[0]}/package.json") or b""):
        case {"name": str(name), "version": str(version)} if fnmatchcase(name, pattern):
            facts = {"host_install": f"npm package {name}"}
        case _:
            return None
    if (node := target.run(["sh", "-c", "node --version"])).exit_code == 0:
        facts["node"] = node.stdout.strip().removeprefix("v")
    return Install(command, version, facts=facts)


def find_python_package(target: Target, command: str, python: str, package: str) -> Install | None:
    """Return the install, if the command's interpreter has that package."""
    if not (python := python or find_interpreter(target, command)):
        return None
    result = run_in_empty_home(target, f"ask for {package}", python, "-c", _ABOUT_PACKAGE, package)
    if result.exit_code != 0 or len(words := result.stdout.split()) != 2:
        return None
    facts = {"host_install": f"Python package {package}", "python": words[1]}
    return Install(command, words[0], python, facts)
