"""`id -un`"""

from ..containers import Container
from ..world import NotPlayed, say


def main(container: Container, args: list[str]) -> None:
    if args != ["-un"]:
        raise NotPlayed("`id`, but for `-un`")
    say("root" if container.world.fault("exec-runs-as-root") else "sandbox")
