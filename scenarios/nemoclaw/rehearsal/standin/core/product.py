"""The versions and names of the simulated product."""

OLDEST_RELEASE = "0.0.113"
# What each release comes with.
VERSIONS = {
    OLDEST_RELEASE: {"openshell": "0.0.106", "openclaw": "2026.7.1", "hermes": "0.19.0"},
    "0.0.145": {"openshell": "0.0.116", "openclaw": "2026.10.5", "hermes": "0.21.3"},
}
AGENTS = {"openclaw": "OpenClaw", "hermes": "Hermes Agent"}
KIMI_PLUGIN = "nemoclaw-kimi-inference-compat"
