"""The errors of `openshell`, in the format of the real command."""

from ..containers import Container
from ..core import Exit
from ..gateway import Gateway

NOT_FOUND = "code: 'Some requested entity was not found', message: \"sandbox not found\""


def openshell_error(message: str) -> Exit:
    """The end of a command, with this message."""
    return Exit(f"Error:   \N{MULTIPLICATION SIGN} {message}\n")


def ready_container(gateway: Gateway, name: str) -> Container:
    """A sandbox's container. Exits unless the sandbox is Ready."""
    if not (sandbox := gateway.sandboxes.get(name)):
        raise openshell_error(NOT_FOUND)
    if (phase := sandbox["summary"]["phase"]) != "Ready":
        raise openshell_error(f"sandbox '{name}' is not ready (phase: {phase})")
    return gateway.container(name)
