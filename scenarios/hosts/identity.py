"""The build facts that say what was tested. The rest say what was seen, and vary by case."""

IDENTIFYING = (
    *("host_version", "model", "corpus", "corpus_digest"),
    *("plugin", "plugin_version", "plugin_commit", "plugin_dirty", "plugin_digest"),
    *("hermes_prefetch_budget", "hermes_rewrite", "raven_variant", "openclaw_tool_search"),
)
"""A result says nothing about a set-up that differs in any of these."""
