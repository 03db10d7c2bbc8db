"""The versions and names of the simulated product."""

NEMOCLAW_VERSION = "0.1.0"
OPENSHELL_VERSION = "0.0.106"
AGENTS = {"openclaw": "OpenClaw", "hermes": "Hermes Agent"}
AGENT_VERSIONS = {"openclaw": "2026.7.1", "hermes": "0.19.0"}
KIMI_PLUGIN = "nemoclaw-kimi-inference-compat"
