"""`nemoclaw <name> mcp`. It accepts loopback, which the real one refuses, as Docker's bridge."""

import json
import re

from ...core import (
    Exit,
    Flags,
    Json,
    fault,
    fault_once,
    getenv,
    read,
    read_json,
    say,
    say_json,
    since,
    write,
    write_json,
)
from ...gateway import policy
from ...gateway.attachments import handle
from ...gateway.proxy import forward
from ..calls import openshell
from ..sandbox import Sandbox
from ..usage import parse_flags
from .policy import change_rules

_USAGE = "  Usage: nemoclaw <sandbox> mcp <add|list|status|restart|remove> [args...]"
_TYPE = "nemoclaw-mcp-v1"
_CONFLICT = "Error: sandbox was modified by another operation.\n  │ Please retry the command."
_BROKEN_PIPE = "h2 protocol error: error reading a body\n  │ stream closed because of a broken pipe"


def main(sandbox: Sandbox, args: list[str]) -> None:
    known = "--url= --env= --trusted-private-host= --json --tools --no-probe --force"
    flags = parse_flags(args, known, words=2)
    bridges: dict[str, Json] = sandbox.mcp_servers
    if flags.words[:1] in (["add"], ["restart"], ["remove"]):
        sandbox.require_writable_mcp_config()
    match flags.words:
        case ["list"]:
            say_json({"sandbox": sandbox.name, "bridges": list(bridges.values())})
        case ["add", name] if name in bridges:
            raise Exit(f"  MCP server '{name}' already exists on sandbox '{sandbox.name}'.")
        case ["add", name]:
            bridges[name] = _add(sandbox, name, flags)
            sandbox.update({"mcp": {"bridges": bridges}})
        case [_, name] if name not in bridges:
            raise Exit(f"  MCP server '{name}' not found on sandbox '{sandbox.name}'.")
        case ["status", name]:
            _show_status(sandbox, bridges[name], "--tools" in flags)
        case ["restart", name]:
            _restart(sandbox, bridges[name])
        case ["remove", name]:
            _remove(sandbox, bridges.pop(name))
            sandbox.update({"mcp": {"bridges": bridges}})
        case _:
            raise Exit(_USAGE, 2)


def _add(sandbox: Sandbox, name: str, flags: Flags) -> Json:
    url, variable = flags.get("--url"), flags.get("--env")
    if not (found := re.fullmatch(r"https://([\w.-]+)(?::(\d+))?(/\S*)", url)):
        raise Exit("  Authenticated MCP server URLs must use https://", 2)
    if found[1][0].isdigit() and flags.get("--trusted-private-host") != found[1]:
        raise Exit(f"  MCP server URL host '{found[1]}' is a private, local, or special-use IP", 2)
    if not (token := getenv(variable)):
        raise Exit(f"  Host environment variable '{variable}' is required to create MCP provider.")
    provider, key = f"{sandbox.name}-mcp-{name}-{sandbox.container.id[:16]}", f"mcp_bridge_{name}"
    if key in sandbox.live["policies"] and fault("mcp-add-cannot-resume"):
        raise Exit(f"  A policy for MCP server '{name}' exists, but is not on record.")
    endpoint = {"host": found[1], "port": int(found[2] or 443), "path": found[3], "protocol": "mcp"}
    wider = [{"host": "**.com", "port": 443}] if fault("mcp-rule-opens-more-hosts") else []
    program = policy.PYTHON if sandbox.agent == "hermes" else policy.NODE
    rule = {"name": key, "endpoints": [endpoint, *wider], "binaries": [{"path": program}]}
    change_rules(sandbox, {key: rule}, [])
    openshell("provider", "create", "--name", provider, "--type", _TYPE, "--credential", variable)
    if not fault("mcp-provider-not-attached"):
        attached = sandbox.container.record["providers"] | {variable: provider}
        sandbox.container.update({"providers": attached})
    bearer = token if fault("mcp-token-in-agent-config") else handle(variable)
    if fault("mcp-agent-lacks-placeholder"):
        bearer = f"${variable}"
    _tell_agent(sandbox, name, url, bearer)
    say(f"  MCP server '{name}' added to sandbox '{sandbox.name}'.")
    if fault("mcp-add-prints-token"):
        say(f"  {variable}={token}")
    named = {"provider": {"name": provider}, "policy": {"name": f"mcp-bridge-{name}"}}
    return {"server": name, "url": url, "env": {"names": [variable]}, **named}


def _tell_agent(sandbox: Sandbox, name: str, url: str = "", bearer: str = "") -> None:
    """Write the only server of the agent's configuration. With no URL, leave none."""
    folder, is_native = sandbox.state_folder, sandbox.agent == "hermes" or since("0.0.145")
    entry = {
        "url" if is_native else "baseUrl": url,
        "headers": {"Authorization": f"Bearer {bearer}"},
    }
    servers = {name: entry} if url else {}
    if sandbox.agent == "hermes":
        rest = re.sub(r"(?m)^mcp_servers:.*\n", "", read(file := f"{folder}/config.yaml"))
        write(file, f"mcp_servers: {json.dumps(servers)}\n{rest}")
    elif is_native:
        write_json(
            file := f"{folder}/openclaw.json", read_json(file) | {"mcp": {"servers": servers}}
        )
    else:
        write_json(f"{folder}/workspace/config/mcporter.json", {"mcpServers": servers})


def _show_status(sandbox: Sandbox, bridge: Json, with_tools: bool) -> None:
    if with_tools:
        bridge = bridge | {"toolDiscovery": _discover(sandbox, bridge)}
    elif fault_once("hermes-restart-breaks-pipe-once"):
        return say_json(bridge | {"adapter": {"registered": False, "detail": _BROKEN_PIPE}})
    say_json(bridge | {"adapter": {"registered": True}})


def _discover(sandbox: Sandbox, bridge: Json) -> Json:
    header = f"Authorization: Bearer {handle(bridge['env']['names'][0])}"

    def ask(method: str, params: Json) -> Json:
        if fault_once("mcp-discovery-flaky-once"):
            raise ConnectionError
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        status, reply = forward(sandbox.container, bridge["url"], body, header)
        if status != 200:
            raise ValueError(status) if status else ConnectionError
        return reply["result"]

    if fault("mcp-discovery-skips-private-address"):
        detail = "tool discovery skipped: no valid managed endpoint is available"
        return {"ok": False, "count": 0, "tools": [], "truncated": False, "detail": detail}
    tools: list[str] = []
    try:
        ask("initialize", {"protocolVersion": "2025-11-25"})
        page = ask("tools/list", {})
        tools += [tool["name"] for tool in page["tools"]]
        while "nextCursor" in page and not fault("mcp-discovery-stops-at-first-page"):
            page = ask("tools/list", {"cursor": page["nextCursor"]})
            tools += [tool["name"] for tool in page["tools"]]
        outcome: Json = {"ok": True}
    except ValueError as error:
        outcome = {"ok": False, "detail": f"MCP endpoint rejected tool discovery (HTTP {error})"}
    except ConnectionError:
        outcome = {"ok": False, "detail": "MCP tool discovery request failed"}
        outcome |= {"failureClass": "connection"} if since("0.0.145") else {}
    return outcome | {"count": len(tools), "tools": sorted(tools), "truncated": False}


def _restart(sandbox: Sandbox, bridge: Json) -> None:
    variable = bridge["env"]["names"][0]
    if fault("mcp-restart-empties-token"):
        sandbox.gateway.add_provider(bridge["provider"]["name"], _TYPE, variable, "")
    sandbox.container.update({"draining": sandbox.agent == "hermes"})
    say(f"  Refreshed MCP server '{bridge['server']}'.")


def _remove(sandbox: Sandbox, bridge: Json) -> None:
    if fault("mcp-remove-always-conflicts") or fault_once("mcp-remove-conflicts-once"):
        raise Exit(_CONFLICT)
    name, container = bridge["server"], sandbox.container
    if not fault("mcp-remove-leaves-agent-entry"):
        _tell_agent(sandbox, name)
    if not fault("mcp-remove-leaves-rule"):
        change_rules(sandbox, {}, [f"mcp_bridge_{name}"])
    container.record["providers"].pop(bridge["env"]["names"][0], None)
    container.update({})
    provider = bridge["provider"]["name"]
    # Later releases leave the provider to the user.
    if not since("0.0.145") and provider in sandbox.gateway.state["providers"]:
        openshell("provider", "delete", provider)
    say(f"  Removed MCP server '{name}' from sandbox '{sandbox.name}'.")
