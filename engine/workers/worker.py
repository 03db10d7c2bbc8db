"""A worker: a process that does one job for a supervisor, and the messages between the two.

Every step of a pack runs in a worker, so nothing that a step does can end or stall the process
that owns the exit code. The supervisor starts a `Worker` with a job, polls it, and learns from
`Worker.failure` if it died or stopped answering. The job talks back through its `WorkerChannel`.

On Linux a worker is forked, so it has the packs already. Forking is unsafe on macOS, so there it
is a new interpreter, which unpickles the job and thereby loads the packs again.
"""

import gc
import math
import os
import pickle
import signal
import socket
import struct
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from queue import SimpleQueue
from threading import Lock, Thread
from typing import NoReturn

from ...clients.targets import clock
from ..errors import UsageError
from .background_failures import watch_threads
from .cancellation import Cancellation, reset_signals
from .descendants import die_with_parent, workers_alive
from .stdio import diverting_prints

Job = Callable[["WorkerChannel"], None]

TICK = 0.05
"""Seconds between a supervisor's looks at its workers."""
LONGEST_SILENCE = 10.0
"""A worker that has sent no heartbeat for this long is killed, once its step's deadline is past."""
_LONGEST_OVERRUN = 900.0
"""A worker that still answers is killed this long after its last deadline."""
_START_SECONDS = 60.0
_HEARTBEAT_SECONDS = 1.0
_START_METHOD = "SEATRIAL_START_METHOD"
"""`spawn` starts each worker as a new interpreter, which is the default on macOS."""


class Broadcast:
    """A message that a busy job must see. It goes to `broadcasts`, and not to `receive`."""


@dataclass(frozen=True)
class _Heartbeat:
    seconds_left: float
    """Until the nearest deadline of a running step. Negative once that has passed."""
    stop: Cancellation


@dataclass(frozen=True)
class _Finished:
    error: UsageError | str | None


class Worker:
    """The supervisor's end of a worker."""

    def __init__(self, job: Job, locks: Iterable[int] = ()) -> None:
        """Start the job. `locks` are descriptors that the worker must not keep open."""
        self.failure = ""
        """How it ended, if not by finishing its job: words that follow "the worker process"."""
        self.refusal: UsageError | None = None
        """The error, if that is how the job ended."""
        self.has_ended = False
        self._status = 0
        self._silence = -_START_SECONDS
        self._seconds_left = 0.0
        self._polled_at = time.monotonic()
        self._stop_sent = Cancellation()
        ours, theirs = socket.socketpair()
        for option in (socket.SO_SNDTIMEO, socket.SO_RCVTIMEO):  # it may hang within a message
            ours.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", int(LONGEST_SILENCE), 0))
        self._pipe = Connection(ours.detach())
        with theirs:
            if _forks():
                self._pid = _fork(job, theirs, [*locks, self._pipe.fileno()])
            else:
                self._pid = _spawn(theirs)
        workers_alive.add(self._pid)
        if not _forks():
            wait([self._pipe], _START_SECONDS)  # or sending a long job could time out
            self.send(job)

    def fileno(self) -> int:
        """For waiting until it has something to say."""
        return self._pipe.fileno()

    def send(self, message: object) -> None:
        """Send a message to the job's `WorkerChannel`."""
        try:
            self._pipe.send(message)
        except BlockingIOError:
            self.kill("stopped answering, and was killed")
        except OSError:
            pass  # it has died, which `poll` reports

    def poll(self, stop: Cancellation) -> Iterator[object]:
        """Yield the job's new messages, share a request to stop, and enforce the hard deadline."""
        # Time in which this process was itself suspended is not held against the worker.
        elapsed = min(time.monotonic() - self._polled_at, _HEARTBEAT_SECONDS)
        self._polled_at = time.monotonic()
        self._silence += elapsed
        self._seconds_left -= elapsed
        # Asked before reading, so that its last messages are read. A fork may hold the pipe open.
        has_exited = not self.has_ended and self._has_exited()
        yield from self._receive(stop)
        if self.has_ended:
            return
        if has_exited:
            self.kill()
        elif self._silence > LONGEST_SILENCE and (self._seconds_left < 0 or stop.status):
            self.kill("stopped answering, and was killed")
        elif self._seconds_left < -_LONGEST_OVERRUN:
            self.kill("made no progress, and was killed")
        elif stop != self._stop_sent:
            self._stop_sent.join(stop)
            self.send(stop)

    def kill(self, why: str = "") -> None:
        """End it if it has not ended. Without `why`, its failure is its exit status."""
        if not self.has_ended:
            code = self._reap()
            ending = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
            self.failure = why or ending

    def _receive(self, stop: Cancellation) -> Iterator[object]:
        while not self.has_ended and self._pipe.poll():
            try:
                message = self._pipe.recv()
            except (EOFError, OSError):
                self._closed_its_pipe()
                return
            self._silence = 0
            if isinstance(message, _Heartbeat):
                self._seconds_left = message.seconds_left
                stop.join(message.stop)
            elif isinstance(message, _Finished):
                self._reap()
                self.refusal = message.error if isinstance(message.error, UsageError) else None
                self.failure = f"failed: {message.error}" if message.error else ""
            else:
                yield message

    def _closed_its_pipe(self) -> None:
        give_up = time.monotonic() + _HEARTBEAT_SECONDS
        while not self._has_exited() and time.monotonic() < give_up:
            time.sleep(0.005)
        self.kill("" if self._has_exited() else "was replaced by another program, and was killed")

    def _has_exited(self) -> bool:
        if self._pid in workers_alive and (found := os.waitpid(self._pid, os.WNOHANG))[0]:
            workers_alive.remove(self._pid)
            self._status = found[1]
        return self._pid not in workers_alive

    def _reap(self) -> int:
        if not self._has_exited():
            os.kill(self._pid, signal.SIGKILL)
            self._status = os.waitpid(self._pid, 0)[1]
            workers_alive.remove(self._pid)
        self._pipe.close()
        self.has_ended = True
        return os.waitstatus_to_exitcode(self._status)


def wait_for_messages(workers: Iterable[Worker]) -> None:
    """Sleep until one of them has a message, or for one tick."""
    wait([worker.fileno() for worker in workers if not worker.has_ended], TICK)
    report_deadline(clock.now() + _START_SECONDS)  # if this supervisor is itself a worker


def follow(worker: Worker, stop: Cancellation) -> Iterator[object]:
    """Yield one worker's messages until it ends. A `UsageError` of its job is raised here."""
    try:
        while not worker.has_ended:
            wait_for_messages([worker])
            yield from worker.poll(stop)
    finally:
        worker.kill()
    if worker.refusal:
        raise worker.refusal


class WorkerChannel:
    """The worker's end. It also sends the heartbeat, and ends the worker with its supervisor."""

    def __init__(self, pipe: Connection) -> None:
        self.stop = Cancellation()
        self.broadcasts: SimpleQueue[Broadcast] = SimpleQueue()
        self._pipe = pipe
        self._sending = Lock()
        self._inbox: SimpleQueue[object] = SimpleQueue()
        self._deadline = self._deadline_sent = clock.now()

    def send(self, message: object) -> None:
        """Send a message, which `Worker.poll` yields."""
        try:
            with self._sending:
                self._pipe.send(message)
        except OSError:
            os._exit(1)  # the supervisor was killed, which is no failure of the step that notices

    def receive(self) -> object:
        """Wait for the supervisor's next message."""
        self.report_deadline(math.inf)
        message = self._inbox.get()
        self.report_deadline(clock.now())
        return message

    def report_deadline(self, deadline: float) -> None:
        """Say by when, on `clock`, the work in hand must have ended."""
        self._deadline = deadline
        if abs(deadline - self._deadline_sent) > _HEARTBEAT_SECONDS:
            self._send_heartbeat()

    def listen(self) -> NoReturn:
        """Receive messages and send heartbeats for as long as the supervisor lives."""
        try:
            while True:
                self._send_heartbeat()
                if self._pipe.poll(_HEARTBEAT_SECONDS):
                    message = self._pipe.recv()
                    if isinstance(message, Cancellation):
                        self.stop.join(message)
                    elif isinstance(message, Broadcast):
                        self.broadcasts.put(message)
                    else:
                        self._inbox.put(message)
        finally:
            os._exit(1)

    def finish(self, error: UsageError | str | None) -> None:
        """Say that the job has ended, and with what error."""
        self._send_heartbeat()
        self.send(_Finished(error))

    def _send_heartbeat(self) -> None:
        self._deadline_sent = self._deadline
        self.send(_Heartbeat(self._deadline - clock.now(), self.stop))


_channel: WorkerChannel | None = None
"""Set in a worker."""


def report_deadline(deadline: float) -> None:
    """In a worker, tell the supervisor by when the running steps must have ended."""
    if _channel:
        _channel.report_deadline(deadline)


def _forks() -> bool:
    usual = "fork" if sys.platform == "linux" else "spawn"
    return os.environ.get(_START_METHOD, usual) == "fork"


def _fork(job: Job, connection: socket.socket, unwanted: list[int]) -> int:
    supervisor = os.getpid()
    if pid := os.fork():
        return pid
    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in unwanted:  # replaced, since an object may yet close that number
            os.dup2(nowhere, descriptor, inheritable=False)
        workers_alive.clear()
        gc.freeze()  # or collecting would copy every page that is shared with the supervisor
        _work(job, Connection(connection.detach()), supervisor)
    finally:
        os._exit(1)


def _spawn(connection: socket.socket) -> int:
    connection.set_inheritable(True)
    # -P: a file in the working folder must not stand in for a module of ours.
    code = f"import {__name__} as worker; worker.main({connection.fileno()})"
    return os.posix_spawn(sys.executable, [sys.executable, "-P", "-c", code], os.environ)


def main(descriptor: int) -> NoReturn:
    """What a spawned worker runs."""
    os.set_inheritable(descriptor, False)
    pipe = Connection(descriptor)
    pipe.send(_Heartbeat(_START_SECONDS, Cancellation()))
    pickled = pipe.recv_bytes()
    _work(lambda channel: pickle.loads(pickled)(channel), pipe, os.getppid())


def _work(job: Job, pipe: Connection, supervisor: int) -> NoReturn:
    global _channel
    die_with_parent(supervisor)
    reset_signals()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    clock.watch_for_suspends()
    watch_threads()
    _channel = channel = WorkerChannel(pipe)
    error: UsageError | str | None = None
    with channel.stop.on_signals(), diverting_prints():
        Thread(target=channel.listen, daemon=True).start()
        try:
            job(channel)
        except UsageError as refusal:
            error = refusal
        except BaseException as crash:
            debug = os.environ.get("SEATRIAL_DEBUG")
            error = traceback.format_exc() if debug else f"{type(crash).__name__}: {crash}"
        channel.finish(error)
        os._exit(0)  # Python's own way out would wait for the threads of an abandoned step
