"""The retries and polls of the MCP suite."""

import re
from dataclasses import replace

from .....engine import Idempotence, PollPolicy, RetryPolicy

DISCOVERY = RetryPolicy(
    id="mcp-tool-discovery",
    operation="`nemoclaw NAME mcp status SERVER --tools`",
    owner="openshell",
    signature="It could not connect, and the server has received no request",
    basis="it only lists the server's tools",
    idempotence=Idempotence.READ_ONLY,
    attempts=2,
    delay=1,
    disposition="Once a request has reached the server, a failure is terminal",
)
DRAINING = RetryPolicy(
    id="mcp-restart-recovery",
    operation="A turn of Hermes after `mcp restart`",
    owner="hermes-gateway",
    signature="HTTP 503 with the code gateway_draining",
    basis="it only asks a question, after OpenShell has shown the server's rule and token",
    idempotence=Idempotence.READ_ONLY,
    attempts=4,
    delay=5,
)
RESTART_TRANSPORT = replace(
    DRAINING,
    id="mcp-restart-recovery.transport",
    operation="`mcp status` for Hermes after `mcp restart`",
    signature="An h2 protocol error whose cause is a broken pipe",
    basis="it only reads, after OpenShell has shown the server's rule and token",
    attempts=2,
)
REMOVAL = RetryPolicy(
    id="mcp-cleanup",
    operation="`nemoclaw NAME mcp remove`",
    owner="openshell",
    signature="OpenShell says that another operation modified the sandbox, and asks for a retry",
    basis="`mcp list` and the gateway show whether any of the server is still there",
    idempotence=Idempotence.RECONCILED_MUTATION,
    attempts=2,
    disposition="Bounded retry; a failure is a cleanup failure",
)
QUICK_TUNNEL = RetryPolicy(
    id="mcp-quick-tunnel-establishment",
    operation="Opening a Cloudflare quick tunnel to the recording MCP server",
    owner="cloudflare",
    signature="cloudflared exits, prints no address, or is not reachable there in time",
    basis="the failed cloudflared is stopped before another starts",
    idempotence=Idempotence.RECONCILED_MUTATION,
    attempts=3,
    delay=1,
    backoff="linear",
    disposition="Bounded retry. Of cloudflared's output, only the address is kept",
)
QUICK_TUNNEL_READY = PollPolicy(
    id="mcp-quick-tunnel-establishment.ready",
    operation="The MCP server answers at its public address three times in a row",
    owner="cloudflare",
    signature="No address yet, or any other answer",
    deadline=45,
    delay=0.5,
)

# OpenShell wraps its errors in a frame, even in the middle of a phrase. In JSON, so does `\n`.
_FRAME = re.compile(r"(?:\s|│|\\n)+")


def is_conflict(output: str) -> bool:
    """Whether OpenShell refused a change because another was under way."""
    pattern = r"(?i)sandbox was modified by another operation\..*Please retry the command"
    return re.search(pattern, _FRAME.sub(" ", output)) is not None


def is_broken_pipe(output: str) -> bool:
    """Whether a command in the sandbox was cut off by the restart of Hermes's gateway."""
    pattern = r"h2 protocol error.*stream closed because of a broken pipe"
    return re.search(pattern, _FRAME.sub(" ", output)) is not None
