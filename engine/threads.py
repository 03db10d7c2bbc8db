"""Threads that take one job after another, since starting one costs as much as a quick check."""

from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread

_Job = tuple[Callable[[], None], Callable[[], None]]


class Threads:
    """Unlike the library's pool, it never waits for a job: one that hangs is left behind."""

    def __init__(self) -> None:
        self._idle: list[SimpleQueue[_Job | None]] = []
        self._all: list[SimpleQueue[_Job | None]] = []

    def start(self, work: Callable[[], None], then: Callable[[], None]) -> None:
        """`then` is called however `work` ends, once its thread is free again."""
        if not self._idle:
            jobs: SimpleQueue[_Job | None] = SimpleQueue()
            Thread(target=self._serve, args=[jobs], daemon=True).start()
            self._all.append(jobs)
            self._idle.append(jobs)
        self._idle.pop().put((work, then))

    def close(self) -> None:
        for jobs in self._all:
            jobs.put(None)

    def _serve(self, jobs: SimpleQueue[_Job | None]) -> None:
        while job := jobs.get():
            work, then = job
            try:
                work()
                self._idle.append(jobs)
            finally:
                then()
