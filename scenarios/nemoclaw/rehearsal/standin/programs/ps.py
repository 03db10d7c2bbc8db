"""`ps`, for when the container's first process started."""

import os
import time

from ..containers import Container
from ..world import NotPlayed, say


def main(container: Container, args: list[str]) -> None:
    if args != ["-o", "lstart=", "-p", "1"]:
        raise NotPlayed("`ps`, but for `-o lstart= -p 1`")
    say(
        time.ctime(os.stat(container.agent.pid_file).st_mtime + container.record.get("restarts", 0))
    )
