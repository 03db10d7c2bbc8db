"""Feature suites, by family."""

from . import health, inference, lifecycle, messaging, platform, security, smoke, upgrade
from . import troubleshooting as support

SUITES = [
    suite
    for family in (
        smoke,
        health,
        inference,
        messaging,
        security,
        lifecycle,
        upgrade,
        support,
        platform,
    )
    for suite in family.SUITES
]
