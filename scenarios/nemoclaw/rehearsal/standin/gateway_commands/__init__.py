"""`openshell` commands that change a gateway: each has `FLAGS` and `main(gateway, flags)`."""

from ..gateway import Gateway
from ..world import Exit


def named_sandbox(gateway: Gateway, words: list[str]) -> str:
    if not words or words[0] not in gateway.sandboxes:
        raise Exit(
            "Error: code: 'Some requested entity was not found', message: \"sandbox not found\""
        )
    return words[0]
