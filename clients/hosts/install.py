"""Finds out what a host's program is, without letting it near the operator's profile."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ..targets import Command, CommandResult, Target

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


class Unusable(Exception):
    """The host or the plugin cannot be tested as it is."""

    def __init__(self, code: str, reason: str, remedy: str) -> None:
        super().__init__(reason)
        self.code = code
        self.remedy = remedy


@dataclass(frozen=True)
class Install:
    command: str
    version: str
    python: str = ""
    """The interpreter that the command runs on, where it is known."""
    facts: dict[str, str] = field(default_factory=dict[str, str])
    """What else a report must say of it."""
    no_auto: Unusable | None = None
    """Why it cannot run `auto`, if it cannot."""


def user_packages(target: Target) -> dict[str, str]:
    """Lets a host from `pip install --user` start with another home."""
    return {"PYTHONUSERBASE": f"{target.environment.get('HOME', '')}/.local"}


def ask_apart(target: Target, title: str, *argv: str) -> CommandResult:
    words = ("/bin/sh", "-c", _IN_EMPTY_HOME, "sh", *argv)
    env = {**target.environment, **user_packages(target)}
    return target.execute(Command(words, env, timeout=120, title=title))


def interpreter_of(target: Target, command: str) -> str:
    """Empty if the command is no Python script."""
    head = target.run(["head", "-c", "1024", command], keep_output=False).succeeded().stdout
    if found := _INTERPRETER.search(head):
        return found[1] or found[2]
    folder = PurePosixPath(target.real_path(command)).parent
    is_in_environment = target.read_file(f"{folder.parent}/pyvenv.cfg") is not None
    return f"{folder}/python" if is_in_environment else ""


def python_package(target: Target, command: str, python: str, package: str) -> Install | None:
    """The install, if the command's interpreter has that package."""
    if not (python := python or interpreter_of(target, command)):
        return None
    result = ask_apart(target, f"ask for {package}", python, "-c", _ABOUT_PACKAGE, package)
    if result.exit_code != 0 or len(words := result.stdout.split()) != 2:
        return None
    facts = {"host_install": f"Python package {package}", "python": words[1]}
    return Install(command, words[0], python, facts)
