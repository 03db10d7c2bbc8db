"""Which release the stand-in plays in a new rehearsal."""

from collections.abc import Sequence

SETTING = "nemoclaw.rehearsal_release"
CURRENT, OLDER = "0.0.145", "0.0.113"
DEFAULT = CURRENT

# What only one of the releases has: a suite's feature, or the part that a fault breaks.
# The switch of OpenClaw's model is here for its check of .config-hash.
_ONLY = {
    OLDER: """
    suite.security.shields suite.snapshot openclaw:suite.inference-switch
    suite.explore.shields suite.explore.snapshot-failures suite.explore.two-agents
    suite.explore.mcp
    agent-ignores-onboarded-provider provider-switch-unannounced rebuild-presets-not-on-gateway
    provider-host-open-to-agent provider-host-open-to-openclaw
    agent-has-direct-provider proxy-header-reaches-provider switch-leaves-trusted-hash
    bot-route-not-tried status-hides-changed-route
    refused-preset-recorded route-changes-model-later route-keeps-callers-model switch-not-served
    """,
    CURRENT: """
    agent-keeps-shared-route placeholder-reaches-provider provider-not-attached
    provider-open-on-every-port provider-open-to-every-program status-degraded
    """,
}


def default_release(faults: Sequence[str], suites: Sequence[str], agent: str) -> str:
    """The release that has what these faults and suites need. A fault comes first."""
    needed = (
        release
        for name in (*faults, *suites, *(f"{agent}:{suite}" for suite in suites))
        for release, names in _ONLY.items()
        if name in names.split()
    )
    return next(needed, DEFAULT)
