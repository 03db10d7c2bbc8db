"""Does many like jobs in a few forked processes, which have the packs loaded already."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import TypeVar, cast

from .stop import Stop

Job = TypeVar("Job")
Result = TypeVar("Result")


def in_processes(
    work: Callable[[Job, Stop], Result], jobs: Sequence[Job], most: int, stop: Stop
) -> Iterator[tuple[Job, Result | None]]:
    """As they end. The result is None if the process died. After a stop, nothing is yielded."""
    waiting = deque(range(len(jobs)))
    processes: dict[Connection, BaseProcess] = {}
    busy: dict[Connection, int] = {}

    def serve(pipe: Connection, others: list[Connection]) -> None:
        for other in others:
            other.close()  # so that closing ours is noticed
        own_stop = Stop()
        with own_stop.on_signals(), suppress(EOFError, OSError):
            while True:
                number: int = pipe.recv()
                pipe.send(work(jobs[number], own_stop))

    def idle_pipe() -> Connection:
        if idle := processes.keys() - busy.keys():
            return idle.pop()
        ours, its = multiprocessing.Pipe()
        process = multiprocessing.get_context("fork").Process(
            target=serve, args=(its, [ours, *processes])
        )
        process.start()
        its.close()
        processes[ours] = process
        return ours

    def dismiss(pipe: Connection) -> None:
        pipe.close()
        processes.pop(pipe).join()

    try:
        while busy or (waiting and not stop.status):
            while waiting and len(busy) < most and not stop.status:
                pipe, number = idle_pipe(), waiting.popleft()
                busy[pipe] = number
                with suppress(OSError):
                    pipe.send(number)
            for pipe in busy if stop.status else ():
                os.kill(cast(int, processes[pipe].pid), signal.SIGTERM)
            for pipe in cast(list[Connection], wait(list(busy), 0.2)):
                job, result = jobs[busy.pop(pipe)], None
                try:
                    result = pipe.recv()
                except (EOFError, OSError):
                    dismiss(pipe)
                if not stop.status:
                    yield job, result
    finally:
        for pipe in list(processes):
            dismiss(pipe)
