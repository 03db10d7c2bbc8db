"""The actions that only print help or settings."""

from ...core import Exit, NotSimulated, fault, read_json, say_json
from ..sandbox import Sandbox
from ..usage import HELP, HIDDEN_HELP, offered, show_hidden_help


def config(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> config get` for OpenClaw, and the help of every subcommand."""
    if args == ["get"] and sandbox.agent == "openclaw":
        shown = read_json(f"{sandbox.state_folder}/openclaw.json")
        if not fault("config-get-shows-token"):
            del shown["gateway"]
        return say_json(shown)
    if args[1:] != ["--help"]:
        raise NotSimulated("`config` except `get` and its help")
    show_hidden_help("config", args)


def reject_action(sandbox: Sandbox, args: list[str], action: str = "no-such-action") -> None:
    """The answer to a removed action or `no-such-action`. Any other is `NotSimulated`."""
    commands = offered(HELP | HIDDEN_HELP)
    actions = {name.split()[1] for name in commands if name.startswith("<name> ")}
    valid = ", ".join(sorted({*actions, "policy-add", "policy-list"}))
    raise Exit(f"  Unknown action: {action}\n  Valid actions: {valid}")
