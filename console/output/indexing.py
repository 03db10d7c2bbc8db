"""Tells the user about the slow first reading of an output folder's runs."""

import time

from .terminal import Terminal

_FIRST_SECONDS, _LATER_SECONDS = 1, 5


class IndexProgress:
    """Prints a line on stderr now and then. A quick reading prints nothing."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _FIRST_SECONDS

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() >= self._due and done < total:
            self._due = time.monotonic() + _LATER_SECONDS
            Terminal.stderr().say(
                f"Indexed {done} of {total} runs. This is done once for each run."
            )
