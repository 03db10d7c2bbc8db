"""Parses `openshell`, finds the gateway, and answers the commands about gateways."""

from ..core import (
    Exit,
    Flags,
    Json,
    NotSimulated,
    getenv,
    home,
    list_folder,
    read,
    read_json,
    say,
    say_json,
    split_command,
    version_of,
)
from ..gateway import OPENSHELL_CONFIG, Gateway
from .commands import run_command
from .errors import openshell_error

_USAGE_ERROR = "error: unexpected argument '{}' found\n\nFor more information, try '--help'."
# Each command's own flags, and how many positional arguments it takes.
COMMANDS = {
    "status": ("-o,--output=", 0),
    "logs": ("-n=", 1),
    "gateway list": ("-o,--output=", 0),
    "provider list": ("-o,--output=", 0),
    "inference get": ("", 0),
    "inference set": ("--provider= --model= --no-verify", 0),
    "provider create": ("--name= --type= --credential=", 0),
    "provider update": ("--credential=", 1),
    "provider delete": ("", 1),
    "forward start": ("--background", 2),
    "sandbox create": ("--name= --from=", 0),
    "sandbox upload": ("", 3),
    "sandbox download": ("", 3),
    "sandbox list": ("-o,--output=", 0),
    "sandbox get": ("-o,--output=", 1),
    "sandbox delete": ("", 1),
    "sandbox exec": ("-n,--name= --timeout= --no-tty", 0),
    "sandbox provider": ("", 2),
    "sandbox ssh-config": ("", 2),
    "policy get": ("--base --full -o,--output=", 2),
    "policy set": ("--policy= --wait --timeout=", 2),
}
ABSENT_COMMANDS = ("gateway start", "gateway stop", "gateway destroy", "sandbox status")
_REFUSED = "\n  ├─▶ tcp connect error\n  ╰─▶ Connection refused (os error 111)"


def main(args: list[str]) -> None:
    if args in (["--version"], ["-V"]):
        return say(f"openshell {version_of('openshell')}")
    args, remote = split_command(args)
    command, flags = _parse(args)
    active = read(home(OPENSHELL_CONFIG, "active_gateway")).strip()
    name = flags.get("-g", getenv("OPENSHELL_GATEWAY", active))
    if command == "gateway list":
        say_json(_registrations(name))
    elif command == "status" and not _endpoint(name):
        say_json({"status": "not_configured"})
    elif command == "status":
        _connect(name, "client error (Connect)")
        status = {"gateway": name, "server": _endpoint(name), "status": "connected"}
        authentication = {"mode": "gateway", "status": "not_required"}
        say_json(status | {"authentication": authentication, "version": version_of("openshell")})
    else:
        run_command(_connect(name, "transport error"), command, flags, remote, name)


def _parse(args: list[str]) -> tuple[str, Flags]:
    length = 1 if args and args[0] in COMMANDS else 2
    command = " ".join(args[:length])
    if command in ABSENT_COMMANDS:
        raise Exit(f"error: unrecognized subcommand '{args[1]}'", 2)
    if command not in COMMANDS:
        raise NotSimulated(f"`openshell {command}`")
    known, words = COMMANDS[command]
    flags = Flags(args[length:], f"-g,--gateway= {known}", _USAGE_ERROR, words)
    output = flags.get("-o", "table")
    if output not in ("table", "yaml", "json"):
        raise Exit(f"error: invalid value '{output}' for '--output <OUTPUT>'", 2)
    if "--output" in known and output != "json" and command not in ("policy get", "sandbox list"):
        raise NotSimulated(f"`openshell {command}` without `-o json`")
    return command, flags


def _connect(name: str, failure: str) -> Gateway:
    if not name:
        raise openshell_error(
            "No active gateway.\n  │ Set one with: openshell gateway select <name>"
        )
    if not _endpoint(name):
        raise openshell_error(f"Unknown gateway '{name}'.")
    gateway = Gateway.named(name)
    if not gateway.process.alive:
        raise openshell_error(failure + _REFUSED)
    return gateway


def _endpoint(name: str) -> str | None:
    metadata = read_json(home(OPENSHELL_CONFIG, "gateways", name, "metadata.json"))
    return metadata.get("gateway_endpoint")


def _registrations(active: str) -> list[Json]:
    local: Json = {"auth": "plaintext", "source": "user", "type": "local", "is_remote": False}
    local |= {"remote_host": None, "resolved_host": None}
    return [
        local | {"name": name, "endpoint": endpoint, "active": name == active}
        for name in list_folder(home(OPENSHELL_CONFIG, "gateways"))
        if (endpoint := _endpoint(name))
    ]
