"""Searches all that a command prints for secrets, including what is too long to keep."""

from ...clients.targets.output import Stream
from .secrets import SecretSet

_BLOCK = 2**20


class LeakScanner:
    """Takes one command's output in chunks. Afterwards, `names` lists the secrets in it."""

    def __init__(self, credentials: SecretSet) -> None:
        self._credentials = credentials
        self._unsearched: dict[Stream, bytearray] = {"stdout": bytearray(), "stderr": bytearray()}
        self._names: set[str] = set()

    def add(self, stream: Stream, chunk: bytes) -> None:
        held = self._unsearched[stream]
        held += chunk
        overlap = self._credentials.reach
        if len(held) >= _BLOCK + overlap:
            self._search(held)
            del held[:-overlap]

    def names(self) -> list[str]:
        for held in filter(None, self._unsearched.values()):
            self._search(held)
        return sorted(self._names)

    def _search(self, held: bytearray) -> None:
        self._names.update(self._credentials.names_in(held.decode(errors="replace")))
