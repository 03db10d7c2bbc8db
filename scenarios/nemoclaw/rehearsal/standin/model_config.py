"""What OpenClaw's config says for a particular model."""

from .world import Json, World


def tune_for_model(world: World, config: Json, model: str) -> None:
    """Changes `config`."""
