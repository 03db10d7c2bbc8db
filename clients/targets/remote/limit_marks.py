"""A command's mark as a resource limit, for processes whose environment no longer shows it.

Linux keeps a limit on file locks for each process, and has not enforced it since 2.4. Every
descendant inherits it, whatever it does to its environment, title, session or descriptors, and
/proc shows it. So a large number that is derived from the mark identifies them.
"""

import hashlib
import os

_BASE = 10**18
_COMMANDS = 10**7


def limit_for(mark: str) -> int:
    """The leading digits stand for the scenario, and the last ones for the command."""
    scenario = _digest(_scenario(mark)) % (8 * _BASE // _COMMANDS)
    return _BASE + scenario * _COMMANDS + _digest(mark) % _COMMANDS


def set_limit(mark: str) -> str:
    """Shell code. The option is -x in bash and -w in dash, and macOS has neither."""
    limit = limit_for(mark)
    return f"{{ ulimit -S -x {limit} || ulimit -S -w {limit}; }} 2>/dev/null"


class KnownMarks:
    """Turns limits back into the marks that have been used or asked about."""

    def __init__(self) -> None:
        self._commands: dict[int, str] = {}
        self._scenarios: dict[int, str] = {}

    def add(self, mark: str) -> None:
        if mark:
            limit = limit_for(mark)
            self._commands[limit] = mark
            self._scenarios[limit // _COMMANDS] = _scenario(mark)

    def find(self, limit: int) -> str:
        """The mark, or "". For another process's command, only the scenario's part is known."""
        return self._commands.get(limit) or self._scenarios.get(limit // _COMMANDS, "")


def _scenario(mark: str) -> str:
    return "".join(mark.partition(".")[:2])


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(os.fsencode(text)).digest())
