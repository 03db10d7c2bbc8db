"""A process that runs scenarios on one target, for a run that has several going at once.

It is forked, so it has the packs and the plan already. It appends to the run's own journal and
ledger, which leaves nothing in transit when it is killed.
"""

import multiprocessing
import os
import pickle
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import SimpleQueue
from threading import Thread
from typing import cast

from .events import Event
from .machines import TargetSpec
from .plan import Plan
from .station import Ongoing, open_station
from .stop import Stop
from .vocabulary import RunStatus


@dataclass(frozen=True)
class Offer:
    scenario: str
    last_resort: bool
    """No other target can take it, so whatever stands in its way is to be recorded here."""


@dataclass(frozen=True)
class Answer:
    taken: bool
    write_error: OSError | None


@dataclass(frozen=True)
class Crash:
    error: str


@dataclass(frozen=True)
class _Halt:
    status: RunStatus
    abandon_cleanup: bool


class Worker:
    """The run's end of it. What arrives on `pipe` is events, and an `Answer` to each `Offer`."""

    def __init__(self, target: TargetSpec) -> None:
        self.target = target
        self.offer: Offer | None = None
        self.pipe, self._far_end = multiprocessing.Pipe()
        self._process: BaseProcess | None = None
        self._told: _Halt | None = None

    def start(self, run: Ongoing, plan: Plan, earlier: Iterable["Worker"]) -> None:
        journal, stop = run.journal, run.stop

        def work() -> None:
            for worker in (self, *earlier):
                worker.pipe.close()  # or the run's death would go unnoticed
            journal.listener = lambda event, _: _tell(self._far_end, event)
            offers: SimpleQueue[Offer | None] = SimpleQueue()
            Thread(target=_listen, args=(self._far_end, offers, stop), daemon=True).start()
            with open_station(run, self.target) as station:
                while offer := offers.get():
                    scenario = next(s for s in plan.scenarios if s.id == offer.scenario)
                    if taken := offer.last_resort or station.can_run(scenario):
                        station.run(scenario)
                    _tell(self._far_end, Answer(taken, journal.write_error))

        def work_and_exit() -> None:
            # Python's own way out would wait for the threads of a step that was given up on.
            try:
                work()
            except BaseException as error:
                _tell(self._far_end, Crash(f"{type(error).__name__}: {error}"))
                os._exit(1)
            os._exit(0)

        self._process = multiprocessing.get_context("fork").Process(target=work_and_exit)
        self._process.start()
        self._far_end.close()

    def give(self, offer: Offer) -> None:
        self.offer = offer
        self._send(offer)

    def pass_on(self, stop: Stop) -> None:
        if stop.status and (halt := _Halt(stop.status, stop.abandon_cleanup)) != self._told:
            self._told = halt
            self._send(halt)

    def dismiss(self) -> int | None:
        """Returns its exit code."""
        self._send(None)
        with self.pipe, suppress(EOFError, OSError):
            while not self.offer:  # an idle one first lets go of its target
                self.pipe.recv()
        assert self._process is not None
        self._process.join()
        return self._process.exitcode

    def _send(self, message: Offer | _Halt | None) -> None:
        with suppress(OSError):  # its death shows as the end of the pipe
            self.pipe.send(message)


def _tell(pipe: Connection, message: Event | Answer | Crash) -> None:
    try:
        pipe.send(message)
    except OSError:
        os._exit(1)  # the run was killed, which is no failure of the step that notices


def _listen(pipe: Connection, offers: SimpleQueue[Offer | None], stop: Stop) -> None:
    try:
        while True:
            message = cast(Offer | _Halt | None, pipe.recv())
            if isinstance(message, _Halt):
                stop.status, stop.abandon_cleanup = message.status, message.abandon_cleanup
            else:
                offers.put(message)
    except (EOFError, OSError, pickle.UnpicklingError):
        os._exit(1)  # the run was killed; while this lived, `clean` would take it for alive
