"""Runs steps in threads that can be given up on.

The thread that ends a step begins the next one, since waking another costs as much as a quick
check. The caller's thread only keeps watch.
"""

import threading
from collections import deque
from collections.abc import Iterable
from typing import Protocol

from ..clients.targets import clock
from .outcome import Outcome
from .steps import Step
from .tally import Tally
from .worker import report_deadline

MOST_AT_ONCE = 8
_TICK = 0.05


class Course(Protocol):
    """All but `work` is called by one thread at a time."""

    def begin(self, number: int, step: Step) -> Tally | None:
        """None if it was settled without running."""

    def work(self, tally: Tally) -> None: ...

    def objection(self, tally: Tally) -> Outcome | None:
        """Why a step that is running must be given up on."""

    def finish(self, tally: Tally) -> None: ...


class Relay:
    def __init__(self, course: Course, steps: Iterable[tuple[int, Step]]) -> None:
        self._course = course
        self._waiting = deque(steps)
        self._running: list[Tally] = []
        self._lock = threading.Lock()
        self._over = threading.Event()
        self._error: BaseException | None = None

    def run(self) -> None:
        try:
            with self._lock:
                self._hand_out(self._begin_next())
            while not self._over.wait(_TICK):
                with self._lock:
                    self._give_up_on_some()
        finally:
            self._over.set()
            with self._lock:
                for tally in self._running:
                    tally.revoke()
        if self._error:
            raise self._error

    def _begin_next(self) -> list[Tally]:
        before = len(self._running)
        while self._waiting and not self._over.is_set() and self._may_join(self._waiting[0][1]):
            if tally := self._course.begin(*self._waiting.popleft()):
                self._running.append(tally)
        if not self._running:
            self._over.set()
        report_deadline(min((t.deadline.ends for t in self._running), default=clock.now()))
        return self._running[before:]

    def _may_join(self, step: Step) -> bool:
        running = self._running
        if not running:
            return True
        return step.read_only and running[0].step.read_only and len(running) < MOST_AT_ONCE

    def _hand_out(self, tallies: Iterable[Tally]) -> None:
        for tally in tallies:
            threading.Thread(target=self._carry, args=[tally], daemon=True).start()

    def _carry(self, tally: Tally | None) -> None:
        try:
            while tally:
                self._course.work(tally)
                with self._lock:
                    tally = self._pass_on(tally)
        except BaseException as error:  # the engine's own, which the caller must get
            self._error = self._error or error
            self._over.set()

    def _pass_on(self, tally: Tally) -> Tally | None:
        """Returns this thread's next step."""
        if self._over.is_set() or tally not in self._running:
            return None
        self._running.remove(tally)
        self._course.finish(tally)
        begun = self._begin_next()
        self._hand_out(begun[1:])
        return begun[0] if begun else None

    def _give_up_on_some(self) -> None:
        objections = {tally: self._course.objection(tally) for tally in self._running}
        late = {tally: outcome for tally, outcome in objections.items() if outcome}
        for tally, outcome in late.items():  # all first, so that their commands die together
            tally.settle(outcome)
            tally.revoked.set()
        for tally in late:
            self._running.remove(tally)
            self._course.finish(tally)
        self._hand_out(self._begin_next())
