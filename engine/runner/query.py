"""A read-only query of a target, outside any run. It leaves no record on either machine."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import TypeVar

from ...clients.targets import TransportError
from ..authoring.steps import requirement
from ..enums import Cause
from ..errors import UsageError
from ..execution.context import Context
from ..execution.deadline import Deadline
from ..execution.executor import Executor
from ..execution.session import Session, SessionOptions, open_session
from ..machine.locks import TargetBusy, hold_target
from ..machine.machine import (
    TargetSpec,
    check_rehearsal_folder,
    connect,
)
from ..machine.run_settings import RunSettings
from ..outcome import Outcome
from ..planning.catalog import Catalog
from ..workers.cancellation import Cancellation
from ..workers.stdio import diverting_prints

T = TypeVar("T")

_SECONDS = 900


class QueryFailed(Exception):
    """The query was blocked, failed or was stopped."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.message)
        self.outcome = outcome


def query(
    catalog: Catalog,
    spec: TargetSpec,
    run_settings: RunSettings,
    stop: Cancellation,
    question: Callable[[Context], T],
    search_path: Callable[[Mapping[str, str]], str],
) -> T:
    """Run `question` as a read-only step, and return its answer. Raises `QueryFailed`.

    A `UsageError` from `question` passes through. `search_path` makes the step's PATH from the
    target's variables.
    """
    answers: list[T] = []
    refusals: list[UsageError] = []

    @requirement("query", timeout=_SECONDS)
    def ask(ctx: Context) -> None:
        try:
            answers.append(question(ctx))
        except UsageError as error:
            refusals.append(error)

    try:
        with ExitStack() as resources:
            resources.enter_context(diverting_prints())
            session = _open_session(catalog, spec, run_settings, resources)
            session.env = {**session.env, "PATH": search_path(session.env)}
            deadline = Deadline.after(2 * _SECONDS, "the query")
            outcome = Executor(session, deadline, stop.outcome).run([(1, ask)])[1]
    except TargetBusy as busy:
        outcome = Outcome.blocked("target-busy", str(busy), "Wait for it to end.")
    except TransportError as error:
        outcome = Outcome.failed(Cause.TRANSPORT, str(error))
    if refusals:
        raise refusals[0]
    if not outcome.passed:
        raise QueryFailed(outcome)
    return answers[0]


def _open_session(
    catalog: Catalog, spec: TargetSpec, run_settings: RunSettings, resources: ExitStack
) -> Session:
    if folder := spec.folder:
        check_rehearsal_folder(folder)
        if folder.exists() and any(folder.iterdir()):
            # Only one process at a time can run its stand-ins. A real target needs no such lock.
            resources.enter_context(hold_target(spec, "a query of its state"))
        else:
            spec = replace(spec, folder=None)  # a new rehearsal is just as empty
    host = resources.enter_context(connect(spec))
    options = SessionOptions.outside_a_run(catalog, spec, host, run_settings)
    return resources.enter_context(open_session(options))
