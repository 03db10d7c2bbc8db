"""Feature suites, by family."""

from . import (
    agent,
    health,
    inference,
    lifecycle,
    messaging,
    platform,
    security,
    smoke,
    troubleshooting,
    upgrade,
)

SUITES = [
    *(*smoke.SUITES, *health.SUITES, *inference.SUITES, *messaging.SUITES, *security.SUITES),
    *(*lifecycle.SUITES, *upgrade.SUITES, *troubleshooting.SUITES, *platform.SUITES),
    *agent.SUITES,
]
