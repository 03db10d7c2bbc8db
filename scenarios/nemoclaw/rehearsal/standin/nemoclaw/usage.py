"""The help and the usage errors of `nemoclaw`."""

import sys

from ..core import Exit, Flags, fault, say, since, world

ACCEPT = "--yes-i-accept-third-party-software"
HELP = {
    "onboard": "Set up a gateway, a provider and a sandbox",
    "list": "Show the registered sandboxes",
    "host probe": "Say what this machine can run",
    "inference get": "Show the route",
    "inference set": "Change the route",
    "credentials list": "Name the providers on the gateway",
    "credentials add": "Give the gateway a provider's key",
    "credentials reset": "Take a provider's key away",
    "use": "Choose the default sandbox",
    "backup-all": "Back up every sandbox",
    "gc": "Remove the images that no sandbox uses",
    "uninstall": "Remove NemoClaw",
    "debug": "Collect diagnostics [--quick] [--output FILE] [--sandbox NAME]",
    "upgrade-sandboxes": "Find or rebuild stale sandboxes",
    "tunnel start": "Publish the dashboard",
    "tunnel stop": "Take it down again",
    "tunnel status": "Show its public address",
    "<name> status": "Probe one sandbox",
    "<name> doctor": "Look for problems",
    "<name> logs": "Show its logs",
    "<name> exec": "Run a command in it [--workdir DIR] [--timeout SECONDS]",
    "<name> agent": "Give its agent one message",
    "<name> gateway restart": "Restart its agent's gateway",
    "<name> connect": "Open a shell in it",
    "<name> stop": "Stop its container",
    "<name> start": "Start its container",
    "<name> recover": "Restart its agent and its forwards",
    "<name> rebuild": "Make it again, keeping its state",
    "<name> destroy": "Delete it",
    "<name> upload": "Copy a file into it",
    "<name> download": "Copy a file out of it",
    "<name> skill install": "Give its agent a skill",
    "<name> skill remove": "Take a skill away",
    "<name> agents list": "Show its OpenClaw agents",
    "<name> agents add": "Add an OpenClaw agent",
    "<name> agents delete": "Delete an OpenClaw agent",
    "<name> sessions reset": "Begin a conversation anew",
    "<name> sessions delete": "Delete a conversation",
    "<name> snapshot create": "Save its state",
    "<name> snapshot list": "Show its snapshots",
    "<name> snapshot restore": "Bring a snapshot back",
    "<name> policy get": "Print its policy",
    "<name> policy list": "Show which presets are applied",
    "<name> policy add": "Apply a preset (--yes, --dry-run, --from-file PATH)",
    "<name> policy remove": "Take a preset away",
    "<name> policy exclude": "Take a rule out of the agent's own policy",
    "<name> policy restore": "Put such a rule back",
    "<name> channels status": "Show its messaging channels",
    "<name> channels list": "Show the channels that its agent can have",
    "<name> channels add": "Give it a channel",
    "<name> channels remove": "Take a channel away",
    "<name> channels stop": "Pause a channel",
    "<name> channels start": "Resume a channel",
    "<name> mcp list": "Show its MCP servers",
    "<name> mcp add": "Give it an MCP server",
    "<name> mcp status": "Inspect one, and its tools",
    "<name> mcp restart": "Register one again",
    "<name> mcp remove": "Take one away",
}
_REMOVED_IN = {"shields": "0.0.120", "snapshot": "0.0.131"}
# These commands work, but the real help leaves them out too.
HIDDEN_HELP = {
    "<name> shields up": "Lock its configuration",
    "<name> shields down": "Unlock it for a while",
    "<name> shields status": "Say whether it is locked",
    "<name> config get": "Print its agent's configuration",
}


def is_removed(action: str) -> bool:
    """Whether this release no longer has `nemoclaw <name> ACTION`."""
    return action in _REMOVED_IN and since(_REMOVED_IN[action])


def offered(commands: dict[str, str]) -> dict[str, str]:
    """The commands that this release has."""
    return {k: v for k, v in commands.items() if not any(map(is_removed, k.split()[1:2]))}


def show_help() -> None:
    """`nemoclaw --help`"""
    if fault("help-crashes"):
        raise Exit("TypeError: commands is not iterable\n    at help (dist/help.js:41:19)")
    say(f"\n  NemoClaw  v{world.version}\n")
    for command, about in offered(HELP).items():
        say(f"    nemoclaw {command:<28} {about}")


def show_hidden_help(action: str, args: list[str]) -> None:
    """`nemoclaw <name> ACTION SUBCOMMAND --help`"""
    if (about := HIDDEN_HELP.get(f"<name> {action} {args[0]}")) is None:
        raise Exit(f"  command sandbox:{action}:{args[0]} not found", 2)
    say(f"{about}\n\nUSAGE\n  $ nemoclaw sandbox {action} {args[0]} <name>")


def is_confirmed(flags: Flags, question: str) -> bool:
    """Whether the user has agreed, with --yes or at a prompt."""
    if "--yes" in flags:
        return True
    say(f"  {question} [y/N]")
    is_agreed = sys.stdin.readline().strip().lower() in ("y", "yes")
    if not is_agreed:
        say("  Cancelled.")
    return is_agreed or fault("declined-prompt-goes-on")


def parse_flags(args: list[str], known: str, words: int = 0) -> Flags:
    """Parse as `Flags` does, with the error message of `nemoclaw`."""
    return Flags(args, known, "  Nonexistent flag: {}\nSee more help with --help", words)
