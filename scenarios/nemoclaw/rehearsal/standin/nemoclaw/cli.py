"""Finds the function for a `nemoclaw` command line. The launcher passes the version first."""

from ..core import NotSimulated, fault, fault_once, load_function, say, world
from .usage import is_removed, show_help

COMMANDS = {
    **{name: name for name in ("credentials", "debug", "host", "inference", "list", "onboard")},
    "backup-all": "maintenance:backup_all",
    "gc": "maintenance:gc",
    "status": "tunnel:show_overview",
    "tunnel": "tunnel",
    "uninstall": "maintenance:uninstall",
    "upgrade-sandboxes": "upgrade_sandboxes",
    "use": "maintenance:use",
}
ACTIONS = {
    "agent": "execute:message_agent",
    "agents": "files:agents",
    "channels": "channels",
    "config": "help:config",
    "connect": "execute:connect",
    "destroy": "lifecycle:destroy",
    "doctor": "doctor",
    "download": "files:download",
    "exec": "execute:run_in_sandbox",
    "gateway": "lifecycle:restart_gateway",
    "logs": "logs",
    "mcp": "mcp",
    "no-such-action": "help:reject_action",
    "policy": "policy",
    "rebuild": "rebuild",
    "recover": "lifecycle:recover",
    "sessions": "files:sessions",
    "shields": "shields",
    "skill": "files:skill",
    "snapshot": "snapshot",
    "start": "lifecycle:start",
    "status": "status",
    "stop": "lifecycle:stop",
    "upload": "files:upload",
}
_UNSIMULATED_COMMANDS = ("sandbox", "update")


def main(args: list[str]) -> None:
    world.version, *args = args
    if fault("does-nothing"):
        return
    match args:
        case ["--version" | "-v"]:
            replaced = fault("cli-replaced") and not fault_once("cli-replaced")
            say(f"nemoclaw v{'0.0.9' if replaced else world.version}")
        case [] | ["--help" | "-h" | "help"]:
            show_help()
        case [command, *rest] if command in COMMANDS:
            load_function(__package__, f"commands.{COMMANDS[command]}")(rest)
        case [name, *rest] if name not in _UNSIMULATED_COMMANDS:
            from .sandbox import Sandbox, recover_entry

            if rest[:1] == ["destroy"]:
                recover_entry(name)
            sandbox = Sandbox(name)
            if rest[:1] == ["policy-add"]:  # the older spelling
                rest[:1] = ["policy", "add"]
            if not rest or rest[0] not in ACTIONS:
                raise NotSimulated(f"`nemoclaw <name> {' '.join(rest)}`")
            if is_removed(rest[0]):
                from .actions.help import reject_action

                reject_action(sandbox, rest[1:], rest[0])
            load_function(__package__, f"actions.{ACTIONS[rest[0]]}")(sandbox, rest[1:])
        case _:
            raise NotSimulated(f"`nemoclaw {' '.join(args)}`")
