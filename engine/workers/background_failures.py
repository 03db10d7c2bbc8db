"""Catches the failures that Python would drop: in threads, futures and coroutines of a step.

A worker calls `watch_threads` once. From then on, each thread and future belongs to the step that
started it, and an exception in one fails that step unless the step itself has read it.
"""

import gc
import logging
import sys
import threading
import time
import warnings
import weakref
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import wraps
from multiprocessing.pool import ApplyResult
from typing import TYPE_CHECKING, Any

from ..enums import Cause
from ..outcome import Outcome

if TYPE_CHECKING:
    from ..execution.step_state import StepState

Pending = Future[Any] | ApplyResult[Any]

LONGEST_WAIT = 5.0
"""Seconds that a scenario waits, after its cleanup, for the threads that its steps left."""
_LIBRARIES = ("seatrial.", "concurrent.", "multiprocessing.", "asyncio.")
"""Their threads are idle or are ended by us. What a pool runs is watched through its futures."""

_this_thread = threading.local()
_running: set["StepState"] = set()
_threads: dict[threading.Thread, "StepState"] = {}
_unread: dict[Pending, "StepState"] = {}
_contexts: weakref.WeakValueDictionary["StepState", Any] = weakref.WeakValueDictionary()


def current_step() -> "StepState | None":
    """The step that this thread runs, or whose code started this thread."""
    return getattr(_this_thread, "step", None) or _threads.get(threading.current_thread())


def step_began(step: "StepState", context: object) -> None:
    """Call in the step's own thread."""
    _this_thread.step = step
    _contexts[step] = context
    _running.add(step)


@contextmanager
def acting_as(step: "StepState") -> Generator[None]:
    """Let this be the thread's step while the block lasts."""
    before, _this_thread.step = current_step(), step
    try:
        yield
    finally:
        _this_thread.step = before


def step_returned(step: "StepState") -> None:
    """Charge the step with each failure in its finished futures that it has not read."""
    _running.discard(step)
    for pending, owner in list(_unread.items()):
        if owner is step and _is_done(pending):
            _read_result(pending, step)


def wait_for_threads() -> None:
    """At the end of a scenario, fail each step whose work is still going on in the background."""
    if "asyncio" in sys.modules or any(thread.is_alive() for thread in list(_threads)):
        gc.collect()  # frees the contexts that no thread holds, and makes asyncio report its tasks
    give_up = time.monotonic() + LONGEST_WAIT
    while (left := _steps_still_working()) and time.monotonic() < give_up:
        time.sleep(0.02)
    for step in left:
        message = "a thread or a task that it started was still running when the scenario ended"
        step.fail_in_background(Outcome.failed(Cause.HARNESS, f"{message}; wait for it to finish"))
    for pending, step in list(_unread.items()):
        if _is_done(pending):
            _read_result(pending, step)
    _unread.clear()
    _threads.clear()


def _steps_still_working() -> set["StepState"]:
    # A daemon thread without the step's context, such as a small server, can fail no check.
    threads = (
        step
        for thread, step in list(_threads.items())
        if thread.is_alive() and (not thread.daemon or step in _contexts)
    )
    futures = (step for pending, step in list(_unread.items()) if not _is_done(pending))
    return {step for step in (*threads, *futures) if step.has_passed}


def _is_done(pending: Pending) -> bool:
    return pending.done() if isinstance(pending, Future) else pending.ready()


def _read_result(pending: Pending, step: "StepState") -> None:
    _unread.pop(pending, None)
    try:
        if not isinstance(pending, Future):
            pending.get()
        elif not pending.cancelled():
            pending.result()
    except BaseException as error:
        step.crashed_in_background(error, "a task whose result was never read")


def _fail_step(error: BaseException, what: str, step: "StepState | None") -> None:
    """If it is not known whose failure this is, each step that is running fails."""
    for each in [step] if step else list(_running):
        each.crashed_in_background(error, what)


def watch_threads() -> None:
    """Install the hooks, for the rest of this process's life."""
    if threading.excepthook is _thread_crashed:
        return  # this worker was forked from another
    threading.excepthook = _thread_crashed
    sys.unraisablehook = _finalizer_failed
    warnings.filterwarnings("error", "coroutine .* was never awaited", RuntimeWarning)
    logging.getLogger("asyncio").addFilter(_task_failed)
    _before(threading.Thread, "start", _thread_started)
    for kind, readers in ((Future, ("result", "exception")), (ApplyResult, ("get", "successful"))):
        _before(kind, "__init__", _future_made)
        for name in readers:
            _when_done(kind, name)


def _before(kind: type, name: str, hook: Callable[[Any], None]) -> None:
    method = getattr(kind, name)

    @wraps(method)
    def hooked(self: object, *arguments: object, **options: object) -> object:
        hook(self)
        return method(self, *arguments, **options)

    setattr(kind, name, hooked)


def _when_done(kind: type, name: str) -> None:
    """A read that timed out has not seen how the task ended."""
    method = getattr(kind, name)

    @wraps(method)
    def hooked(self: Pending, *arguments: object, **options: object) -> object:
        try:
            return method(self, *arguments, **options)
        finally:
            if _is_done(self):
                _unread.pop(self, None)

    setattr(kind, name, hooked)


def _thread_started(thread: threading.Thread) -> None:
    starter = sys._getframe(2).f_globals.get("__name__", "")  # pyright: ignore[reportPrivateUsage]
    if (step := current_step()) and not starter.startswith(_LIBRARIES):
        _threads[thread] = step


def _future_made(pending: Pending) -> None:
    if step := current_step():
        _unread[pending] = step


def _thread_crashed(crash: threading.ExceptHookArgs) -> None:
    if crash.exc_value:
        _fail_step(crash.exc_value, "a thread", current_step())


def _finalizer_failed(failure: "sys.UnraisableHookArgs") -> None:
    if isinstance(failure.exc_value, RuntimeWarning):
        _fail_step(failure.exc_value, "a coroutine", current_step())


def _task_failed(record: logging.LogRecord) -> bool:
    if record.exc_info and record.exc_info[1] and "never retrieved" in record.getMessage():
        _fail_step(record.exc_info[1], "a task whose result was never read", current_step())
    return True
