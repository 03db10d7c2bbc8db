"""The `openshell` commands that need a running gateway."""

from ..core import (
    Exit,
    Flags,
    Json,
    NotSimulated,
    getenv,
    home,
    load_function,
    say,
    say_json,
    write,
)
from ..gateway import Gateway
from ..gateway.attachments import attachment_of, profile_rules
from ..gateway.policy import document
from .errors import NOT_FOUND, openshell_error, ready_container

_CHANGES = {
    "forward start": "start_forward",
    "inference set": "set_route",
    "provider create": "create_provider",
    "provider update": "update_provider",
    "provider delete": "delete_provider",
    "sandbox create": "create_sandbox",
    "sandbox download": "download",
    "sandbox upload": "upload",
}


def run_command(
    gateway: Gateway, command: str, flags: Flags, remote: list[str], gateway_name: str
) -> None:
    """Run a parsed command. `remote` is what followed `--`."""
    if command == "sandbox provider" and flags.words[:1] != ["list"]:
        raise NotSimulated("`openshell sandbox provider` except `list`")
    words = flags.words[1:] if command == "sandbox provider" else flags.words
    name = words[0] if words else flags.get("-n")
    match command:
        case _ if command in _CHANGES:
            load_function(__package__, f"changes:{_CHANGES[command]}")(gateway, flags)
        case "provider list":
            say_json(list(gateway.state["providers"].values()))
        case "inference get":
            _show_route(gateway.state["route"])
        case "sandbox list" if flags.get("-o") != "json":
            _show_sandboxes([sandbox["summary"] for sandbox in gateway.sandboxes.values()])
        case "sandbox list":
            say_json([sandbox["summary"] for sandbox in gateway.sandboxes.values()])
        case "sandbox ssh-config":
            proxy = f"openshell ssh-proxy --gateway-name {flags.get('-g')} --name {name}"
            say(f"Host openshell-{name}.default\n    User sandbox\n    ProxyCommand {proxy}")
        case _ if name not in gateway.sandboxes:
            raise openshell_error(NOT_FOUND)
        case "sandbox get":
            sandbox = gateway.sandboxes[name]
            added = profile_rules(attachment_of(gateway, gateway.container(name)))
            policy = document(sandbox["policies"] | added, gateway.container(name).record)
            details = {"policy": policy, "policy_source": "sandbox", "revision": 1}
            say_json(sandbox["summary"] | details)
        case "sandbox delete":
            if not gateway.container(name).remove():
                raise openshell_error("code: 'Internal error', message: \"delete sandbox failed\"")
            say(f"\x1b[1m\x1b[32m✓\x1b[39m\x1b[0m Deleted sandbox {name}")
        case "sandbox provider":
            _list_attached_providers(gateway, name)
        case "policy get" | "policy set":
            from .policy import get_policy, set_policy

            (get_policy if command == "policy get" else set_policy)(gateway, name, flags)
        case "logs":
            say("\n".join(gateway.container(name).log_lines()[-flags.number("-n", 200) :]))
        case _:
            from ..containers.execute import execute

            container = ready_container(gateway, name)
            settings = getenv("XDG_CONFIG_HOME", home(".config"))
            write(f"{settings}/openshell/gateways/{gateway_name}/last_sandbox", f"default\n{name}")
            timeout = flags.number("--timeout", 0)
            raise Exit(status=execute(container, remote, timeout))


def _show_sandboxes(rows: list[Json]) -> None:
    if not rows:
        return say("No sandboxes found.")
    width = max(len(row["name"]) for row in rows)
    say(f"{'NAME':<{width}}  {'CREATED':<19}  PHASE")
    for row in rows:
        say(f"{row['name']:<{width}}  {row['created_at']}  \x1b[32m{row['phase']}\x1b[39m")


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


def _list_attached_providers(gateway: Gateway, name: str) -> None:
    container = gateway.container(name)
    attached: list[str] = list(container.record["providers"].values())
    if inference := attachment_of(gateway, container):
        attached.insert(0, inference["name"])
    if not attached:
        return say(f"No providers attached to sandbox {name}.")
    kinds = {each: gateway.state["providers"][each]["type"] for each in attached}
    left, right = max(map(len, attached)), max(map(len, kinds.values()))
    say(f"{'NAME':<{left}}  {'TYPE':<{right}}  CREDENTIAL_KEYS   CONFIG_KEYS")
    for provider, kind in kinds.items():
        say(f"{provider:<{left}}  {kind:<{right}}  1                 0")
