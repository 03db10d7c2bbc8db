"""The clock for deadlines. It stands still while this process is suspended.

After Ctrl-Z and `fg`, a plain monotonic clock would show every running step as timed out, and the
product would be blamed. A suspend is seen as a gap between two ticks in which no CPU was used.
"""

import math
import time
from collections.abc import Generator
from contextlib import contextmanager
from threading import Lock, Thread

_TICK = 0.1
_SHORTEST_SUSPEND = 0.5


class _Clock:
    def __init__(self) -> None:
        self._lock = Lock()
        self._last_tick = math.inf
        self._last_cpu = 0.0
        self._suspended = 0.0
        self._stopped_at: float | None = None

    def now(self) -> float:
        """Seconds since an arbitrary moment, not counting suspends."""
        if self._stopped_at is not None:
            return self._stopped_at
        real = time.monotonic()
        if real - self._last_tick > _SHORTEST_SUSPEND:
            self._tick()  # this thread woke before the ticking one
        return real - self._suspended

    @contextmanager
    def stopped(self) -> Generator[None]:
        """Stand still while this lasts."""
        self._stopped_at = stopped_at = self.now()
        try:
            yield
        finally:
            with self._lock:
                self._suspended = time.monotonic() - stopped_at
            self._stopped_at = None

    def watch_for_suspends(self) -> None:
        """Call once in a new process. Until then, `now` is the plain monotonic clock."""
        self._lock, self._last_tick = Lock(), math.inf
        self._tick()
        Thread(target=self._keep_ticking, daemon=True).start()

    def _keep_ticking(self) -> None:
        while True:
            time.sleep(_TICK)
            self._tick()

    def _tick(self) -> None:
        with self._lock:
            real, cpu = time.monotonic(), time.process_time()
            idle = real - self._last_tick - (cpu - self._last_cpu)
            if idle > _SHORTEST_SUSPEND:
                self._suspended += idle - _TICK
            self._last_tick, self._last_cpu = real, cpu


_clock = _Clock()
now = _clock.now
stopped = _clock.stopped
watch_for_suspends = _clock.watch_for_suspends
