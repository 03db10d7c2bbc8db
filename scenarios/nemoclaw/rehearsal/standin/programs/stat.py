"""`stat -c FORMAT`"""

import os

from ..containers import Container
from ..permissions import CONFIGS, inner_path, is_locked
from ..world import Exit, NotPlayed, say


def main(container: Container, args: list[str]) -> None:
    if args[:1] != ["-c"]:
        raise NotPlayed("`stat` without -c")
    paths = [inner_path(word) for word in args[2:]]
    absent = [path for path in paths if not os.path.exists(container.fs + path)]
    for path in (path for path in paths if path not in absent):
        mode = "660" if path in CONFIGS else f"{os.stat(container.fs + path).st_mode & 0o7777:o}"
        mode, user = ("444", "root") if is_locked(container, path) else (mode, "sandbox")
        line = args[1].replace("%a", mode).replace("%U", user).replace("%G", user)
        say(line.replace("%n", path))
    if absent:
        raise Exit(
            "\n".join(f"stat: cannot statx '{p}': No such file or directory" for p in absent)
        )
