"""The actions that only print help."""

from ...core import Exit, NotSimulated
from ..sandbox import Sandbox
from ..usage import HELP, HIDDEN_HELP, offered, show_hidden_help


def show_config_help(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> config SUBCOMMAND --help`"""
    if args[1:] != ["--help"]:
        raise NotSimulated("`config` except its help")
    show_hidden_help("config", args)


def reject_action(sandbox: Sandbox, args: list[str], action: str = "no-such-action") -> None:
    """The answer to a removed action or `no-such-action`. Any other is `NotSimulated`."""
    commands = offered(HELP | HIDDEN_HELP)
    actions = {name.split()[1] for name in commands if name.startswith("<name> ")}
    valid = ", ".join(sorted({*actions, "policy-add", "policy-list"}))
    raise Exit(f"  Unknown action: {action}\n  Valid actions: {valid}")
