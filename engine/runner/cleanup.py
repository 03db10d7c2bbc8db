"""Runs a scenario's cleanups, newest first. Both a run and `clean` use this."""

import re
import shlex
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ...clients.targets import Command, CommandResult
from ..authoring.retry import FailureClass, Idempotence, RetryPolicy
from ..authoring.steps import Step, cleanup
from ..enums import Cause, Kind, Stage
from ..execution.context import COMMAND_CLEANUP, Context
from ..execution.deadline import Deadline
from ..execution.executor import Executor
from ..execution.services import stop_service
from ..execution.session import NOT_RECORDED, Session
from ..journal.events import StageStarted
from ..machine.ledger import PendingCleanup
from ..outcome import Outcome

_COLLECTION_SECONDS = 180
_REMOVE_FOLDER = '[ ! -d "$1" ] || { chmod -R u+rwx "$1" 2>/dev/null; rm -rf -- "$1"; }'
_FOLDER_REMOVAL = RetryPolicy(
    id="filesystem-cleanup",
    operation="Removing the run's scratch folder",
    owner="host-filesystem",
    signature="The folder is busy, or not empty",
    basis="removing a folder that is already gone changes nothing",
    idempotence=Idempotence.IDEMPOTENT,
    attempts=4,
    delay=0.05,
    disposition="Bounded retry; a failure is a cleanup failure",
)


@cleanup(COMMAND_CLEANUP, timeout=300)
def _run_command(ctx: Context, argv: list[str]) -> None:
    result = ctx.target.run(argv)
    if result.exit_code != 0:
        ctx.fail(f"`{shlex.join(argv)}` failed", expected="exit 0", observed=result.summary())


@cleanup("cleanup.leftovers", timeout=300, policies=[_FOLDER_REMOVAL])
def _final_cleanup(ctx: Context, scratch: str, processes: bool = True) -> None:
    def classify(result: CommandResult) -> FailureClass | None:
        if result.exit_code == 0:
            return None
        busy = re.search("not empty|busy", result.stderr)
        return FailureClass.TRANSIENT_EXTERNAL if busy else FailureClass.CLEANUP

    if processes:
        ctx.stop_own_processes()
    argv = ("/bin/sh", "-c", _REMOVE_FOLDER, "sh", scratch)
    env = {**ctx.target.environment, "LC_ALL": "C"}
    remove = Command(argv, env, timeout=240, title=f"remove {scratch}")
    ctx.retry(
        _FOLDER_REMOVAL,
        lambda: ctx.target.execute(remove),
        classify,
        describe=CommandResult.summary,
    )


BUILT_IN = {step.id: step for step in (_run_command, _final_cleanup, stop_service)}


def defer_final_cleanup(session: Session) -> None:
    """Record the cleanup that ends processes and removes the scratch folder. It runs last."""
    label = "stop the run's processes and remove its scratch folder"
    label = label if session.ends_processes else "remove the run's scratch folder"
    arguments = {"scratch": session.scratch, "processes": session.ends_processes}
    session.defer(label, _final_cleanup.id, arguments)


def run_cleanup(
    session: Session,
    collectors: Sequence[Step],
    stopped: Callable[[], Outcome | None],
    retained: Iterable[int] = (),
) -> None:
    """Collect evidence, and then run each of the scenario's cleanups that is not retained."""
    session.journal.append(StageStarted(scenario=session.record.scenario, stage=Stage.CLEANUP))
    Executor(session, Deadline.after(_COLLECTION_SECONDS, "evidence collection"), stopped).run(
        [(session.add_step(step.id, Kind.COLLECTOR, step.description), step) for step in collectors]
    )
    for _ in _run_pending(session, stopped, retained):
        pass


def replay(
    session: Session,
    stopped: Callable[[], Outcome | None],
    skipped: Iterable[int],
    before: Callable[[PendingCleanup], None] = lambda _: None,
) -> Iterator[tuple[PendingCleanup, Outcome]]:
    """Run the cleanups that another process recorded, and yield how each has ended."""
    record, scenario = session.record, session.record.scenario
    for mark in list(record.running):  # first, or those commands would go on making things
        session.machine.target.stop_marked(mark)
    session.continue_numbering()
    for pending in record.pending.values():
        if pending.number not in record.retained:
            session.add_step(pending.handler, Kind.CLEANUP, pending.label, pending.number)
    session.journal.append(StageStarted(scenario=scenario, stage=Stage.CLEANUP))
    yield from _run_pending(session, stopped, {*record.retained, *skipped}, before)


def _run_pending(
    session: Session,
    stopped: Callable[[], Outcome | None],
    retained: Iterable[int],
    before: Callable[[PendingCleanup], None] = lambda _: None,
) -> Iterator[tuple[PendingCleanup, Outcome]]:
    deadline = Deadline.after(session.run_settings.cleanup_deadline, "cleanup")
    tried = set(retained)
    # Asked afresh each time, since a cleanup may defer another.
    while left := session.record.pending.keys() - tried:
        pending = session.record.pending[max(left)]
        tried.add(pending.number)
        before(pending)
        is_final = pending.handler == _final_cleanup.id
        # The final cleanup ends stray processes, so it runs however long the others took.
        limit = Deadline.after(_final_cleanup.timeout, "cleanup") if is_final else deadline
        outcome = _run_one(session, pending, Executor(session, limit, stopped))
        # It stays pending while another does, since trying that one again starts processes.
        if outcome.passed and not (is_final and len(session.record.pending) > 1):
            session.complete(pending)
        yield pending, outcome
        if outcome.reason == NOT_RECORDED:
            return  # it will be run later, and may need what the older ones remove


def _run_one(session: Session, pending: PendingCleanup, executor: Executor) -> Outcome:
    number = pending.number
    handler = BUILT_IN.get(pending.handler) or session.catalog.cleanups.get(pending.handler)
    if handler is None:
        message = f"no loaded pack has the cleanup handler {pending.handler}"
        return executor.skip(number, Outcome.failed(Cause.HARNESS, message))

    def call(ctx: Context) -> object:
        return handler.function(ctx, **pending.arguments)

    session.env = session.env_of(pending)
    with _working_in(pending.folder):
        return executor.run([(number, replace(handler, function=call))])[number]


@contextmanager
def _working_in(folder: str) -> Generator[None]:
    """A relative path must never be resolved against wherever `clean` happens to be run."""
    with ExitStack() as stack:
        if not Path(folder).is_dir():
            folder = stack.enter_context(TemporaryDirectory())
        stack.enter_context(chdir(folder))
        yield
