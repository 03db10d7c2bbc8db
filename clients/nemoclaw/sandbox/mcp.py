"""A sandbox's MCP servers: `nemoclaw NAME mcp`, and what it writes for the agent."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...targets import CommandResult, mutates
from ..fields import Fields
from .agent import CONFIG_FILES, workspace
from .client import InSandboxClient

_CHANGE_SECONDS = 720
"""Hermes's gateway restarts after each change."""
AGENT_FILES = {
    "openclaw": {
        CONFIG_FILES["openclaw"]: "mcp.servers",
        f"{workspace('openclaw')}/config/mcporter.json": "mcpServers",
    },
    "hermes": {CONFIG_FILES["hermes"]: "mcp_servers"},
}
"""Each agent's files, with the key of their servers. Earlier releases use mcporter's file."""


@dataclass(frozen=True)
class Discovery:
    """The result of `mcp status SERVER --tools`."""

    exit_code: int
    ok: bool
    tools: list[str]
    detail: str
    could_not_connect: bool

    def __str__(self) -> str:
        return self.detail or f"the tools {self.tools}"


@dataclass(frozen=True)
class AgentEntry:
    """A server in the agent's own configuration."""

    url: str
    headers: Mapping[str, str] = field(repr=False)


class McpClient(InSandboxClient):
    """Adds, inspects and removes MCP servers."""

    @mutates
    def add(
        self, server: str, url: str, variable: str, token: str, private_host: str = ""
    ) -> CommandResult:
        """Add a server, with its bearer token in that variable."""
        trust = ["--trusted-private-host", private_host] if private_host else []
        words = ["add", server, "--url", url, "--env", variable, *trust]
        return self._nemoclaw("mcp", *words, env={variable: token}, timeout=_CHANGE_SECONDS)

    @mutates
    def restart(self, server: str) -> CommandResult:
        """Register a server again, with the token that the gateway already has."""
        return self._nemoclaw("mcp", "restart", server, timeout=_CHANGE_SECONDS)

    @mutates
    def remove(self, server: str, *, force: bool = False) -> CommandResult:
        """Remove a server. `force` also removes one that is only half there."""
        words = ["remove", server, *["--force"] * force]
        return self._nemoclaw("mcp", *words, timeout=_CHANGE_SECONDS)

    def listed(self) -> dict[str, str | None]:
        """The URL of each server in `mcp list`."""
        result = self._nemoclaw("mcp", "list", "--json", timeout=240).succeeded()
        rows = Fields(result.json(), "`mcp list`").rows("bridges")
        return {row.need("server", str): row.maybe("url", str) for row in rows}

    def status(self, server: str) -> CommandResult:
        """Run `mcp status`, without sending anything to the server."""
        return self._nemoclaw("mcp", "status", server, "--no-probe", "--json", timeout=240)

    def discover(self, server: str) -> Discovery:
        """Have NemoClaw ask the server for its tools, from inside the sandbox."""
        result = self._nemoclaw("mcp", "status", server, "--tools", "--json", timeout=240)
        found = Fields(Fields(result.json(), "`mcp status`").mapping("toolDiscovery"), "its tools")
        detail = found.maybe("detail", str) or ""
        # Only later releases give the class of a failure.
        kind = found.maybe("failureClass", str)
        unreached = kind == "connection" if kind else detail == "MCP tool discovery request failed"
        tools = found.strings("tools")
        return Discovery(result.exit_code, found.need("ok", bool), tools, detail, unreached)

    def agent_entry(self, agent: str, server: str) -> AgentEntry | None:
        """What the agent's own files say of the server, or None if they do not have it."""
        files = AGENT_FILES[agent]
        for path, text in self._sandbox.read_texts(list(files)).items():
            parse = Fields.parse_yaml if agent == "hermes" else Fields.parse
            if entry := parse(text, path).members(files[path], optional=True).get(server):
                headers = entry.members("headers", optional=True)
                url = entry.maybe("baseUrl", str) or entry.need("url", str)
                return AgentEntry(url, {name: v.need("", str) for name, v in headers.items()})
        return None
