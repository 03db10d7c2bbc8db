"""Ollama, on a machine that has a GPU."""

from .world import World


def set_up(world: World) -> None:
    """Called whenever the machine is opened."""
