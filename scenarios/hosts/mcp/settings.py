"""The settings that name an MCP server, and the one call that may be made to it."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from string import Template
from urllib.parse import urlsplit

from ....clients.mcp import Server
from ....clients.wire.messages import as_object
from ....engine import Context, InputError, Json, Setting

SERVER_KEYS = ("hosts.mcp.command", "hosts.mcp.url")

SETTINGS = (
    Setting("hosts.mcp.command", "The command line of a stdio MCP server."),
    Setting("hosts.mcp.url", "The address of a Streamable HTTP MCP server."),
    Setting("hosts.mcp.name", "The server's name in the hosts.", default="my-server"),
    Setting("hosts.mcp.env", "The server's variables, as NAME or NAME=VALUE.", kind="list"),
    Setting(
        "hosts.mcp.headers", "The server's HTTP headers, such as `X-Key: $MY_KEY`.", kind="list"
    ),
    Setting("hosts.mcp.tool", "The one tool that may be called."),
    Setting("hosts.mcp.arguments", "The tool's arguments, as JSON.", default="{}"),
    Setting("hosts.mcp.expect", "Text that the tool's result must contain."),
    Setting("hosts.mcp.error_arguments", "Arguments that make the tool fail, as JSON."),
    Setting("hosts.mcp.prompt", "What a real model is asked, so that it calls the tool."),
    Setting("hosts.mcp.timeout", "Seconds for the server to answer.", kind="number", default=60),
)


@dataclass(frozen=True, kw_only=True)
class McpOptions:
    """What the user has said about the server."""

    server: Server
    name: str
    timeout: float
    tool: str
    arguments: Json
    expect: str
    error_arguments: Json | None
    from_shell: dict[str, str]
    """The variables of the user's shell that the server is given."""


def read_options(ctx: Context) -> McpOptions:
    """Read the settings. Raises `InputError` if one is malformed, and blocks if none is set."""
    command, url = (ctx.setting(key) or "" for key in SERVER_KEYS)
    if not (command or url):
        remedy = "Name one: --set hosts.mcp.command=COMMAND, or --set hosts.mcp.url=URL."
        ctx.block("No MCP server is named.", remedy, code="no-server")
    if command and url:
        raise InputError("Both hosts.mcp.command and hosts.mcp.url are set.")
    if url and not _is_address(url):
        raise InputError("hosts.mcp.url must be an http:// or https:// address, with no login.")
    if not re.fullmatch(r"[A-Za-z][\w-]{2,31}", name := ctx.setting("hosts.mcp.name"), re.ASCII):
        raise InputError("hosts.mcp.name must have 3 to 32 letters, digits, '_' and '-'.")
    tool, expect = (ctx.setting(f"hosts.mcp.{key}") or "" for key in ("tool", "expect"))
    if expect and not tool:
        raise InputError("hosts.mcp.expect is set, but hosts.mcp.tool names no tool to call.")
    used: dict[str, str] = {}
    server = Server(
        command=command,
        folder=ctx.target.environment.get("HOME", "/") if ctx.is_remote else str(Path.cwd()),
        env=dict(_variable(each, used) for each in ctx.setting("hosts.mcp.env") or ()),
        url=url,
        headers=dict(_header(each, used) for each in ctx.setting("hosts.mcp.headers") or ()),
    )
    has_own_error = bool(ctx.setting("hosts.mcp.error_arguments"))
    return McpOptions(
        server=server,
        name=name,
        timeout=ctx.setting("hosts.mcp.timeout"),
        tool=tool,
        arguments=_json_object(ctx, "hosts.mcp.arguments"),
        expect=expect,
        error_arguments=_json_object(ctx, "hosts.mcp.error_arguments") if has_own_error else None,
        from_shell=used,
    )


def _is_address(url: str) -> bool:
    try:
        address = urlsplit(url)
        is_whole = bool(address.hostname) and address.port != 0 and len(url.split()) == 1
    except ValueError:
        return False
    return is_whole and address.scheme in ("http", "https") and address.username is None


def _json_object(ctx: Context, key: str) -> Json:
    try:
        value: object = json.loads(ctx.setting(key))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{key} is not JSON: {error}.") from None
    if value != as_object(value):
        raise InputError(f'{key} must be a JSON object, such as {{"query": "pdf"}}.')
    return as_object(value)


def _from_shell(key: str, name: str, used: dict[str, str]) -> str:
    if name not in os.environ:
        raise InputError(f"{key} needs the variable {name}, which is not set.")
    return used.setdefault(name, os.environ[name])


def _variable(text: str, used: dict[str, str]) -> tuple[str, str]:
    name, has_value, value = text.partition("=")
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise InputError("hosts.mcp.env must list each variable as NAME or NAME=VALUE.")
    return name, value if has_value else _from_shell("hosts.mcp.env", name, used)


def _header(text: str, used: dict[str, str]) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition(":"))
    variables = Template(value).get_identifiers()
    values = {each: _from_shell("hosts.mcp.headers", each, used).strip() for each in variables}
    value = Template(value).safe_substitute(values)
    if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and re.fullmatch(r"[ -~]+", value)):
        raise InputError("hosts.mcp.headers must list each header as `Name: value`, in ASCII.")
    return name, value
