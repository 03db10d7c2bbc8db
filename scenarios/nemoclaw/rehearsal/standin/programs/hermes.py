"""`hermes`"""

from ..containers import Container
from ..state import AGENT_VERSIONS
from ..world import NotPlayed, say


def main(container: Container, args: list[str]) -> None:
    if args != ["--version"]:
        raise NotPlayed("`hermes`, but for `--version`")
    stale = container.world.fault("hermes-image-stale")
    say(f"Hermes Agent v{'0.8.0' if stale else AGENT_VERSIONS['hermes']} (2026.7.20)")
