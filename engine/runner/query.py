"""One read-only look at a target, outside any run. It leaves no record, there or here."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import TypeVar

from ...clients.targets import TransportError
from ..authoring.steps import requirement
from ..enums import Cause
from ..errors import UsageError
from ..execution.context import Context
from ..execution.deadline import Deadline
from ..execution.executor import Executor
from ..execution.session import Session, new_token
from ..journal.writer import Journal
from ..machine.environment import make_redactor
from ..machine.ledger import ScenarioRecord
from ..machine.locks import TargetBusy, hold_target
from ..machine.machine import (
    TargetSpec,
    check_rehearsal_folder,
    open_machine,
    reach,
    remove_rehearsal,
    temporary_folder,
)
from ..machine.run_settings import RunSettings
from ..outcome import Outcome
from ..planning.catalog import Catalog
from ..workers.cancellation import Cancellation
from ..workers.stdio import diverting_prints

T = TypeVar("T")

_SECONDS = 900


class QueryFailed(Exception):
    """The look was blocked, failed or was stopped."""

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
    """`question` runs as a step that may only read. A `UsageError` of its own passes through.

    `search_path` makes its PATH from the target's variables.
    """
    answers: list[T] = []
    refusals: list[UsageError] = []

    @requirement("look", timeout=_SECONDS)
    def ask(ctx: Context) -> None:
        try:
            answers.append(question(ctx))
        except UsageError as error:
            refusals.append(error)

    try:
        with ExitStack() as visit:
            visit.enter_context(diverting_prints())
            session = _open_session(catalog, spec, run_settings, visit)
            session.env = {**session.env, "PATH": search_path(session.env)}
            deadline = Deadline.after(2 * _SECONDS, "the look")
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
    catalog: Catalog, spec: TargetSpec, run_settings: RunSettings, visit: ExitStack
) -> Session:
    folder = spec.folder
    if folder:
        check_rehearsal_folder(folder)
    if folder and folder.exists() and any(folder.iterdir()):
        # Only one process at a time can play its services. A real target needs no such lock.
        visit.enter_context(hold_target(spec, "a look at its state"))
    elif spec.rehearsal:
        folder = temporary_folder(new_token())  # as empty as the one that is not there yet
        visit.callback(remove_rehearsal, folder)
    host = visit.enter_context(reach(spec))
    machine = visit.enter_context(open_machine(spec, host, folder, catalog.packs.values()))
    record = ScenarioRecord("look", new_token(), list(catalog.packs), None, temporary=False)
    journal = Journal.discarding(make_redactor(catalog, [], run_settings))
    return Session(catalog, machine, journal, record, None, run_settings)
