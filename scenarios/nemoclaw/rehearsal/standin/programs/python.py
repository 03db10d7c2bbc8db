"""The `python` of Hermes's own environment."""

from ..channel_rules import PYTHON
from ..containers import Container
from ..tunnel import run_probe


def main(container: Container, args: list[str]) -> None:
    run_probe(container, PYTHON, args)
