"""How the process exits: with seatrial's own exit code, whatever a pack does, and in good time."""

import gc
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

_exit_now = os._exit
_THREAD_SECONDS = 2


def keep_packs_from_exiting() -> None:
    """Make `os._exit` and `os.exec*` raise in this process, for the rest of its life.

    A pack's code runs here as it is loaded and planned, and must not choose the exit code.
    """
    owner = os.getpid()

    def guard(name: str, function: Callable[..., object]) -> None:
        def guarded(*arguments: object, **options: object) -> object:
            if os.getpid() == owner:
                raise SystemExit(f"it called os.{name}")
            return function(*arguments, **options)

        setattr(os, name, guarded)

    for name in ("_exit", "execv", "execve"):
        guard(name, getattr(os, name))


def exit_with(code: int) -> NoReturn:
    """Python waits for a pack's threads on its way out, and they may never end."""
    if threading.active_count() > 1:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            with suppress(OSError, ValueError):
                stream.flush()
        timer = threading.Timer(_THREAD_SECONDS, _exit_now, [code])
        timer.daemon = True
        timer.start()
    gc.freeze()  # or Python would search all that the command made for cycles
    sys.exit(code)
