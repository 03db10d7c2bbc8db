"""`node`"""

from ..containers import Container
from ..policy import NODE
from ..tunnel import run_probe


def main(container: Container, args: list[str]) -> None:
    run_probe(container, NODE, args)
