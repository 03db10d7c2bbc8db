"""The `openshell` command."""

import os

from .flags import Flags
from .gateway import CONFIG, Gateway
from .quick_json import dumps
from .world import (
    OPENSHELL_VERSION,
    Exit,
    Json,
    NotPlayed,
    World,
    home,
    load,
    part,
    read,
    say,
    setting,
    write,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

REFUSAL = "error: unexpected argument '{}' found\n\nFor more information, try '--help'."
# Each command's own flags, and how many positional arguments it takes.
COMMANDS = {
    "status": ("-o,--output=", 0),
    "logs": ("-n=", 1),
    "gateway list": ("-o,--output=", 0),
    "provider list": ("-o,--output=", 0),
    "inference get": ("", 0),
    "sandbox list": ("-o,--output=", 0),
    "sandbox get": ("-o,--output=", 1),
    "sandbox delete": ("", 1),
    "sandbox exec": ("-n,--name= --timeout= --no-tty", 0),
}
ABSENT_COMMANDS = ("gateway start", "gateway stop", "gateway destroy", "sandbox status")
REFUSED = "\n  ├─▶ tcp connect error\n  ╰─▶ Connection refused (os error 111)"


def main(world: World, args: list[str]) -> None:
    if args in (["--version"], ["-V"]):
        say(f"openshell {OPENSHELL_VERSION}")
        return
    end = args.index("--") if "--" in args else len(args)
    command, flags = _parse(args[:end])
    name = flags.get("-g", setting("OPENSHELL_GATEWAY") or _selected())
    if command == "gateway list":
        _show(_registrations(name))
    elif command == "status" and not _endpoint(name):
        _show({"status": "not_configured"})
    elif command == "status":
        _connect(world, name, "client error (Connect)")
        status = {"gateway": name, "server": _endpoint(name), "status": "connected"}
        authentication = {"mode": "gateway", "status": "not_required"}
        _show(status | {"authentication": authentication, "version": OPENSHELL_VERSION})
    else:
        _ask(_connect(world, name, "transport error"), command, flags, args[end + 1 :], name)


def _parse(args: list[str]) -> tuple[str, Flags]:
    length = 1 if args and args[0] in COMMANDS else 2
    command = " ".join(args[:length])
    if command in ABSENT_COMMANDS:
        raise Exit(f"error: unrecognized subcommand '{args[1]}'", 2)
    if command not in COMMANDS and not _module(command):
        raise NotPlayed(f"`openshell {command}`")
    known, words = COMMANDS.get(command) or (_module(command).FLAGS, 2)
    flags = Flags(args[length:], f"-g,--gateway= {known}", REFUSAL, words)
    output = flags.get("-o", "table")
    if output not in ("table", "yaml", "json"):
        raise Exit(f"error: invalid value '{output}' for '--output <OUTPUT>'", 2)
    if "--output" in known and output != "json":
        raise NotPlayed(f"`openshell {command}` without `-o json`")
    return command, flags


def _module(command: str) -> "Any":
    return part("gateway_commands", command.replace(" ", "_"))


def _ask(gateway: Gateway, command: str, flags: Flags, remote: list[str], known_as: str) -> None:
    name = flags.words[0] if flags.words else flags.get("-n")
    match command:
        case _ if command not in COMMANDS:
            _module(command).main(gateway, flags)
        case "provider list":
            _show(list(gateway.state["providers"].values()))
        case "inference get":
            _show_route(gateway.state["route"])
        case "sandbox list":
            _show([sandbox["summary"] for sandbox in gateway.sandboxes.values()])
        case _ if name not in gateway.sandboxes:
            raise _error(
                "code: 'Some requested entity was not found', message: \"sandbox not found\""
            )
        case "sandbox get":
            sandbox = gateway.sandboxes[name]
            policy = {"version": 1, "network_policies": sandbox["policies"]}
            _show(
                sandbox["summary"] | {"policy": policy, "policy_source": "sandbox", "revision": 1}
            )
        case "sandbox delete":
            if not gateway.container(name).remove():
                raise _error("code: 'Internal error', message: \"delete sandbox failed\"")
            say(f"\x1b[1m\x1b[32m✓\x1b[39m\x1b[0m Deleted sandbox {name}")
        case "logs":
            say("\n".join(gateway.container(name).log_lines()[-flags.number("-n", 200) :]))
        case _:
            from .execute import execute

            phase = gateway.sandboxes[name]["summary"]["phase"]
            if phase != "Ready":
                raise _error(f"sandbox '{name}' is not ready (phase: {phase})")
            settings = setting("XDG_CONFIG_HOME", home(".config"))
            write(f"{settings}/openshell/gateways/{known_as}/last_sandbox", f"default\n{name}")
            raise Exit(
                status=execute(gateway.container(name), remote, flags.number("--timeout", 0))
            )


def _connect(world: World, name: str, failure: str) -> Gateway:
    if not name:
        raise _error("No active gateway.\n  │ Set one with: openshell gateway select <name>")
    if not _endpoint(name):
        raise _error(f"Unknown gateway '{name}'.")
    gateway = Gateway.named(world, name)
    if not gateway.process.alive:
        raise _error(failure + REFUSED)
    return gateway


def _selected() -> str:
    return read(home(CONFIG, "active_gateway")).strip()


def _endpoint(name: str) -> str | None:
    return load(home(CONFIG, "gateways", name, "metadata.json")).get("gateway_endpoint")


def _registrations(active: str) -> list[Json]:
    folder = home(CONFIG, "gateways")
    local: Json = {"auth": "plaintext", "source": "user", "type": "local", "is_remote": False}
    local |= {"remote_host": None, "resolved_host": None}
    return [
        local | {"name": name, "endpoint": endpoint, "active": name == active}
        for name in (sorted(os.listdir(folder)) if os.path.isdir(folder) else [])
        if (endpoint := _endpoint(name))
    ]


def _show_route(route: Json | None) -> None:
    # The real CLI colours this even when piped, and has no JSON form of it.
    heading, unset = "\x1b[1m\x1b[36m{}:\x1b[39m\x1b[0m\n", "  \x1b[2mNot configured\x1b[0m"
    say(heading.format("Inference"))
    if route:
        fields = {"Workspace": "default", "Provider": route["provider"], "Model": route["model"]}
        for label, value in (fields | {"Version": "1", "Timeout": "60s (default)"}).items():
            say(f"  \x1b[2m{label}:\x1b[0m {value}")
    else:
        say(unset)
    say(f"\n{heading.format('System inference')}\n{unset}")


def _show(data: object) -> None:
    say(dumps(data))


def _error(message: str) -> Exit:
    return Exit(f"Error:   \N{MULTIPLICATION SIGN} {message}\n")
