"""`touch`"""

import os

from ..containers import Container
from ..permissions import inner_path, may_write
from ..world import Exit


def main(container: Container, args: list[str]) -> None:
    paths = [inner_path(word) for word in args if word != "-c"]
    refused = [path for path in paths if not may_write(container, path)]
    for path in paths:
        if path not in refused and "-c" not in args:
            os.makedirs(os.path.dirname(container.fs + path), exist_ok=True)
            os.close(os.open(container.fs + path, os.O_WRONLY | os.O_CREAT, 0o644))
    if refused:
        raise Exit("\n".join(f"touch: cannot touch '{p}': Permission denied" for p in refused))
