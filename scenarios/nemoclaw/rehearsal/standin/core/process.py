"""A fake program's environment, output, exit and child processes."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from subprocess import CompletedProcess

_CALL_SECONDS = 8


class Exit(Exception):
    """Ends a program, with a message on stderr."""

    def __init__(self, message: str = "", status: int = 1) -> None:
        super().__init__(message)
        self.status = status


class NotSimulated(Exit):
    """Exits 70, so that a gap in the stand-in is never taken for a refusal by the product."""

    def __init__(self, what: str) -> None:
        super().__init__(f"The stand-in does not simulate {what}.", 70)


def home(*parts: str) -> str:
    """A path in the user's home folder."""
    return os.path.join(os.environ["HOME"], *parts)


def getenv(name: str, default: str = "") -> str:
    """An environment variable, or `default` if it is unset or blank."""
    return os.environ.get(name, "").strip() or default


def getenv_port(name: str, default: int, low: int = 1024, high: int = 65535) -> int:
    """The port in an environment variable. Exits if it is out of range."""
    value = getenv(name, str(default))
    if not value.isdecimal() or not low <= int(value) <= high:
        raise Exit(f'  Invalid port: {name}="{value}" must be an integer from {low} through {high}')
    return int(value)


def locale_variables() -> dict[str, str]:
    """The only variables that a daemon or a sandbox inherits from its caller."""
    return {name: value for name, value in os.environ.items() if name.startswith("LC_")}


def say(text: str = "") -> None:
    """Print to stdout."""
    print(text, flush=True)


def say_json(data: object) -> None:
    """Print indented JSON."""

    import json

    say(json.dumps(data, indent=2))


def warn(text: str) -> None:
    """Print to stderr."""
    print(text, file=sys.stderr, flush=True)


def run_captured(*command: str) -> "CompletedProcess[str]":
    """Run a program from PATH, where a scenario may have replaced it."""
    from subprocess import DEVNULL, CompletedProcess, TimeoutExpired, run

    try:
        return run(
            command, stdin=DEVNULL, capture_output=True, errors="replace", timeout=_CALL_SECONDS
        )
    except TimeoutExpired:
        return CompletedProcess(command, 124, "", f"timed out after {_CALL_SECONDS} s")


def succeeds(*command: str, printing: str = "") -> bool:
    """Whether a program exists and exits 0."""
    try:
        done = run_captured(*command)
    except OSError:
        return False
    return done.returncode == 0 and printing in done.stdout


def load_function(package: str | None, name: str) -> "Callable[..., None]":
    """Import `module:function`, or `main` of `module`. A process loads only the command it runs."""
    module, _, function = name.partition(":")
    return getattr(__import__(f"{package}.{module}", fromlist=["main"]), function or "main")
