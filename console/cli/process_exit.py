"""Makes the process exit promptly and with seatrial's own code, whatever a pack does."""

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
    """Exit within a few seconds, even if a pack has left threads that never end."""
    if threading.active_count() > 1:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            with suppress(OSError, ValueError):
                stream.flush()
        timer = threading.Timer(_THREAD_SECONDS, _exit_now, [code])
        timer.daemon = True
        timer.start()
    gc.freeze()  # skips the final garbage collection, which is slow
    sys.exit(code)
