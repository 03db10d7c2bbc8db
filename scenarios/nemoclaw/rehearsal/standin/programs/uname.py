"""`uname`, for the machine that Docker runs on."""

from ..containers import Container
from ..host import show_uname


def main(container: Container, args: list[str]) -> None:
    platform = container.world.platform
    show_uname(platform["uname"] | {"s": "Linux", "m": platform["docker"]["Architecture"]}, args)
