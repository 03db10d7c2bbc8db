"""Faults that the MCP suite must catch, or get past."""

from .....engine import Fault
from .builders import HERMES, KEY_FREE, FaultGroup, on

_PRIVATE, _HERMES = on(f"{KEY_FREE}-mcp"), on(f"{HERMES}-mcp")
_PUBLIC = on(f"{KEY_FREE}-public-tunnels")


def _outage(name: str, description: str, scenario: str) -> Fault:
    return Fault(name, description, scenario, suite="suite.mcp", tolerated=True)


FAULTS = [
    *FaultGroup(_PRIVATE, "suite.mcp").simulated("""
    mcp-provider-not-attached: mcp add stores the token, but does not attach it to the sandbox.
    mcp-rule-opens-more-hosts: mcp add opens other hosts as well as the server's.
    mcp-ca-not-trusted: The sandbox lacks the certificate authority that onboarding was given.
    mcp-discovery-skips-private-address: mcp status will not ask a server at a trusted private IP.
    mcp-discovery-stops-at-first-page: mcp status names only the tools on the list's first page.
    mcp-agent-lacks-placeholder: The agent's configuration has the variable's name as its token.
    mcp-token-in-agent-config: The agent's configuration has the server's real token.
    mcp-add-prints-token: mcp add prints the server's token.
    mcp-restart-empties-token: mcp restart replaces the stored token with the unset variable.
    mcp-remove-leaves-rule: After mcp remove, the policy still opens the server's host.
    mcp-remove-leaves-agent-entry: After mcp remove, the agent still has the server.
    mcp-remove-always-conflicts: Every mcp remove meets another change to the sandbox.
    """),
    _outage("mcp-discovery-flaky-once", "The first discovery cannot connect.", _PRIVATE),
    _outage("mcp-remove-conflicts-once", "The first mcp remove meets another change.", _PRIVATE),
    _outage("hermes-drains-once", "Hermes refuses the first turn after mcp restart.", _HERMES),
    _outage("hermes-restart-breaks-pipe-once", "Hermes's restart cuts off mcp status.", _HERMES),
    _outage("quick-tunnel-refused-once", "Cloudflare refuses the first tunnel.", _PUBLIC),
]
