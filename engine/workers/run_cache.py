"""What all the workers of a run must know: the values of `ctx.once`, and what is concealed.

A worker tells its supervisor, which tells every worker. Of two values for a key, the first stands.
"""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from threading import Condition, Thread
from typing import TypeVar, cast

from ..redaction.redactor import Redactor
from .worker import Broadcast, WorkerChannel

T = TypeVar("T")


@dataclass(frozen=True)
class Once(Broadcast):
    """A value of `ctx.once`. The supervisor never unpickles it."""

    key: str
    pickled: bytes


@dataclass(frozen=True)
class Concealed(Broadcast):
    """A value that every worker must redact."""

    value: str


class RunCache:
    """One worker's copy of those values. Without a channel, it shares them with no one."""

    def __init__(
        self, redactor: Redactor, channel: WorkerChannel | None = None, *, has_peers: bool = False
    ) -> None:
        self._redactor = redactor
        self._channel = channel
        self._has_peers = has_peers
        self._values: dict[str, object] = {}
        self._pickled: dict[str, bytes] = {}
        self._concealed: set[str] = set()
        self._received = Condition()
        if channel:
            Thread(target=self._listen, args=[channel], daemon=True).start()

    def get(self, key: str, work: Callable[[], T]) -> T:
        """The run's value for this key, which `work` gives if there is none yet."""
        if key not in self._values and key not in self._pickled:
            value = work()
            pickled = self._pickle(value)
            if pickled:
                self._broadcast(Once(key, pickled), lambda: key in self._pickled)
            if self._pickled.get(key, pickled) == pickled:
                self._values.setdefault(key, value)
        if key not in self._values:
            self._values[key] = pickle.loads(self._pickled[key])
        return cast(T, self._values[key])

    def conceal(self, value: str) -> None:
        """Return once every worker has been told to redact this value."""
        self._broadcast(Concealed(value), lambda: value in self._concealed)

    def _pickle(self, value: object) -> bytes:
        try:
            return pickle.dumps(value)
        except Exception:
            if self._has_peers:
                raise
            return b""  # a lone worker can keep any object

    def _broadcast(self, message: Broadcast, has_come_back: Callable[[], bool]) -> None:
        if self._channel:
            self._channel.send(message)
        if self._has_peers:
            with self._received:
                self._received.wait_for(has_come_back)

    def _listen(self, channel: WorkerChannel) -> None:
        while True:
            message = channel.broadcasts.get()
            with self._received:
                if isinstance(message, Once):
                    self._pickled[message.key] = message.pickled
                elif isinstance(message, Concealed):
                    self._redactor.secrets.add("", message.value)
                    self._concealed.add(message.value)
                self._received.notify_all()
