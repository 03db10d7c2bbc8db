"""What a scenario on a local Ollama needs, and keeps apart from the operator's."""

from ...engine import Context, Step

REQUIREMENTS: tuple[Step, ...] = ()


def ollama_env(ctx: Context) -> dict[str, str]:
    """Variables for onboarding."""
    return {}
