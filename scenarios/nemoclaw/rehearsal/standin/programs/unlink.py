"""`unlink`, which unlike the machine's own `rm` keeps any path within the container."""

import os

from ..containers import Container
from ..permissions import inner_path, may_write
from ..world import Exit


def main(container: Container, args: list[str]) -> None:
    path = inner_path(args[0])
    if not (may_write(container, path) and os.path.isfile(container.fs + path)):
        raise Exit(f"unlink: cannot unlink '{path}'")
    os.unlink(container.fs + path)
