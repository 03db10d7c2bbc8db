"""The documentation in a source tree."""

from .world import World, write


def write_into(world: World, tree: str) -> None:
    write(f"{tree}/README.md", "# NemoClaw\n")
