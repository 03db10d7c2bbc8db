"""The rows of upstream's retry inventory for which this pack has no retry, and why."""

from ....engine import NoRetry

_WORKFLOWS = "seatrial starts no workflow and reruns no job"
_MCP = "No suite tests MCP bridges"
_TUNNELS = "No suite opens a tunnel"

NO_RETRIES = [
    NoRetry(
        "hosted-inference-budget",
        "Asking a reasoning model again with more tokens",
        "Every request has one budget of 2,048 tokens, and too few is a failure",
        performed=True,
    ),
    NoRetry(
        "eventual-consistency-polling",
        "Waiting for something to become ready",
        "Each poll has a row of its own",
        performed=True,
    ),
    NoRetry("workflow-main-observer", "Rerunning a failed workflow", _WORKFLOWS),
    NoRetry("hosted-runner-recovery", "Recovering from a lost hosted runner", _WORKFLOWS),
    NoRetry("pr-rerun-reconciliation", "Reconciling a pull request's dispatch", _WORKFLOWS),
    NoRetry("inference-switch-shell", "Switching models from a script", "See inference-switch-ts"),
    NoRetry("provider-install-agent-turn", "Installing to time a turn", "No suite times a turn"),
    NoRetry("mcp-tool-discovery", "Discovering a bridge's tools", _MCP),
    NoRetry("mcp-restart-recovery", "Using a bridge after a restart", _MCP),
    NoRetry("mcp-cleanup", "Removing a bridge", _MCP),
    NoRetry("mcp-quick-tunnel-establishment", "Opening a tunnel for a bridge", _TUNNELS),
    NoRetry("tunnel-lifecycle-observation", "Watching a tunnel come up", _TUNNELS),
    NoRetry("windows-sandbox-delete", "Deleting a Windows container", "No base runs one"),
]
