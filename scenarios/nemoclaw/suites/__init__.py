"""Feature suites, by family."""

from . import (
    agent,
    health,
    inference,
    latency,
    lifecycle,
    mcp,
    messaging,
    platform,
    security,
    smoke,
    troubleshooting,
    tunnels,
    upgrade,
)

SUITES = [
    *(*smoke.SUITES, *health.SUITES, *inference.SUITES, *messaging.SUITES, *security.SUITES),
    *(*lifecycle.SUITES, *upgrade.SUITES, *troubleshooting.SUITES, *platform.SUITES),
    *(*mcp.SUITES, *tunnels.SUITES, *latency.SUITES, *agent.SUITES),
]
