"""Runs scenarios on one target: orders the phases, passes each one's result on, and cleans up."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ...clients.targets import Target, TargetError, TransportError
from ...clients.targets.local.processes import marking_descendants
from ..authoring.plan import NO_STAND_IN, ScenarioPlan
from ..enums import Cause, Kind, Phase
from ..execution.deadline import Deadline
from ..execution.executor import Executor
from ..execution.session import Session, declared_secrets, new_token
from ..journal import events
from ..journal.writer import Journal
from ..machine.ledger import Ledger, ScenarioRecord
from ..machine.locks import TargetBusy, claim_remote
from ..machine.machine import TargetSpec, open_machine, reach, remove_rehearsal, temporary_folder
from ..outcome import Outcome
from ..planning.catalog import Catalog
from ..reports import write_scenario_results
from ..workers.background_failures import wait_for_threads
from ..workers.cancellation import Cancellation
from ..workers.run_cache import RunCache
from .cleanup import defer_final_cleanup, replay, run_cleanup
from .doctor import Examiner
from .options import RunOptions
from .phases import ORCHESTRATORS, consequence
from .reuse import restore_instance, state_to_keep


@dataclass(frozen=True)
class RunState:
    """What all the targets of a run have in common."""

    catalog: Catalog
    options: RunOptions
    stop: Cancellation
    journal: Journal
    ledger: Ledger
    known: RunCache

    def stopped(self) -> Outcome | None:
        return write_failure(self.journal) or self.stop.outcome()


def write_failure(journal: Journal) -> Outcome | None:
    """What becomes of the steps that are left, once the run cannot be recorded."""
    if error := journal.write_error:
        return Outcome.not_executed("cannot-record", f"the record is failing: {error.strerror}")
    return None


def busy(error: TargetBusy) -> Outcome:
    """What becomes of a scenario whose target another run holds."""
    return Outcome.blocked("target-busy", str(error), "Wait for it to end.")


@contextmanager
def open_runner(run: RunState, spec: TargetSpec) -> Generator["ScenarioRunner"]:
    with ExitStack() as held:
        refusal, host = None, held.enter_context(reach(spec))
        try:
            holder = f"run {run.journal.result.id}"  # an earlier worker of this run may have died
            held.enter_context(claim_remote(spec, host, holder, dead=holder))
        except TargetBusy as error:
            refusal = busy(error)
        except TransportError as error:
            refusal = Outcome.failed(Cause.TRANSPORT, str(error))
        yield ScenarioRunner(run, spec, host, refusal)


def refuse(journal: Journal, plan: ScenarioPlan, refusal: Outcome, target: str = "") -> None:
    journal.append(events.ScenarioStarted(scenario=plan.id, target=target))
    _settle_all(journal, plan, refusal)
    journal.append(events.ScenarioFinished(scenario=plan.id))


def _settle_all(journal: Journal, plan: ScenarioPlan, refusal: Outcome) -> None:
    first = plan.steps[0]
    for planned in plan.steps:
        outcome = refusal if planned is first else consequence(first, refusal)
        journal.append(
            events.StepFinished(scenario=plan.id, number=planned.number, **vars(outcome))
        )


class ScenarioRunner:
    def __init__(
        self, run: RunState, spec: TargetSpec, host: Target, refusal: Outcome | None
    ) -> None:
        self._catalog, self._options, self._stop = run.catalog, run.options, run.stop
        self._journal, self._ledger, self._known = run.journal, run.ledger, run.known
        self._stopped = run.stopped
        self._spec = spec
        self._host = host
        self._refusal = refusal
        self.faults_asked_early: frozenset[str] | None = None
        """The faults that the stand-ins had looked up when the last scenario's suites began."""

    def can_run(self, plan: ScenarioPlan) -> bool:
        """Whether the target answers, and meets the scenario's requirements. It only reads."""
        if self._spec.remote and not self._refusal:
            try:
                self._host.script("answer", ":", timeout=30)
            except TargetError as error:
                self._refusal = Outcome.failed(Cause.TRANSPORT, f"the target was lost: {error}")
        if self._refusal:
            return False
        run_settings = self._options.run_settings
        examiner = Examiner(self._catalog, self._spec, self._host, run_settings, self._stop)
        return not examiner.examine(plan).unmet

    def run(self, plan: ScenarioPlan) -> None:
        """Run the scenario and its cleanup, or record why it cannot run here."""
        unsafe = NO_STAND_IN if self._spec.rehearsal and not plan.can_be_rehearsed else None
        if refusal := unsafe or self._refusal or self._stopped():
            refuse(self._journal, plan, refusal, self._spec.name)
            return
        self._journal.append(events.ScenarioStarted(scenario=plan.id, target=self._spec.name))
        self._visit_machine(plan)
        wait_for_threads()
        self._journal.append(events.ScenarioFinished(scenario=plan.id))

    def replay_cleanup(self, plan: ScenarioPlan, skipped: Iterable[int]) -> None:
        """Do the cleanup of a scenario whose worker has died."""
        records = [record for record in self._ledger.records.values() if record.scenario == plan.id]
        for record in () if self._refusal else records:
            with ExitStack() as visit:
                session = self._open_session(plan, record, (), visit)
                for _ in replay(session, self._stop.cleanup_outcome, skipped):
                    pass

    def _visit_machine(self, plan: ScenarioPlan) -> None:
        with ExitStack() as visit:
            try:
                record = self._record_for(plan)
                session = self._open_session(plan, record, self._options.faults, visit)
                if record.kept:
                    restore_instance(session, record.kept)
                else:
                    defer_final_cleanup(session)
            except (Exception, SystemExit) as error:
                failure = Outcome.failed(Cause.TRANSPORT, f"the target did not open: {error}")
                _settle_all(self._journal, plan, failure)
                return
            instance = set(session.record.pending)
            try:
                for phase in self._phases(plan, session):
                    if phase is not Phase.RUNTIME:
                        instance = set(session.record.pending)
            finally:
                self._leave(plan, session, instance)

    def _open_session(
        self,
        plan: ScenarioPlan,
        record: ScenarioRecord,
        fault_names: Iterable[str],
        visit: ExitStack,
    ) -> Session:
        catalog, options = self._catalog, self._options
        visit.callback(close_record, self._ledger, record)
        visit.enter_context(marking_descendants(record.token))
        folder = Path(record.rehearsal_folder) if record.rehearsal_folder else None
        faults = [catalog.fault(name) for name in fault_names]
        machine = visit.enter_context(
            open_machine(self._spec, self._host, folder, catalog.packs.values(), faults, plan.axes)
        )
        machine.begin("")
        session = Session(
            catalog, machine, self._journal, record, self._ledger, options.run_settings
        )
        visit.callback(session.close)
        session.run_cache = self._known
        session.ends_processes = not options.lasting
        session.adopt(plan)
        session.is_kept = lambda: self._keeps(plan)
        return session

    def _record_for(self, plan: ScenarioPlan) -> ScenarioRecord:
        if self._options.reuse:
            return next(
                s for s in self._ledger.records.values() if s.kept and s.scenario == plan.id
            )
        target, token = self._spec, new_token()
        temporary = target.is_new_rehearsal
        folder = temporary_folder(token) if temporary else target.folder
        record = ScenarioRecord(plan.id, token, list(plan.packs), folder and str(folder), temporary)
        record.target = target.address
        record.secrets = declared_secrets(plan, target.rehearsal, self._options.run_settings)
        return self._ledger.open_record(record)

    def _phases(self, plan: ScenarioPlan, session: Session) -> Iterator[Phase]:
        """Runs each, and then yields it."""
        halt = None
        for phase, seconds in plan.deadlines.items():
            if phase is not Phase.ONBOARDING:
                self.faults_asked_early = session.machine.faults_asked_about()
            deadline = Deadline.after(seconds, f"the {phase} phase")
            executor = Executor(session, deadline, self._stopped)
            orchestrator = ORCHESTRATORS[phase](plan, session, executor, halt)
            orchestrator.run()
            halt = orchestrator.halt
            if phase is not Phase.RUNTIME:  # the supervisor writes them all when the scenario ends
                write_scenario_results(self._journal, plan.id, [phase])
            yield phase

    def _leave(self, plan: ScenarioPlan, session: Session, instance: set[int]) -> None:
        """`instance` holds the cleanups that undo the environment and the onboarding."""
        collectors = plan.collectors if self._acted(plan) else []
        kept = state_to_keep(session) if self._keeps(plan) else None
        try:
            if kept:
                self._ledger.keep(session.record, kept, instance)
        except OSError:
            kept = kept if self._options.reuse else None  # unrecorded, it could never be removed
        run_cleanup(session, collectors, self._stop.cleanup_outcome, instance if kept else ())
        if kept:
            self._journal.append(events.InstanceKept(scenario=plan.id, run_id=kept.runs[0]))

    def _keeps(self, plan: ScenarioPlan) -> bool:
        options = self._options
        if options.reuse:
            return True
        if self._stopped() or not self._acted(plan):
            return False
        failed = bool(self._journal.result.scenarios[plan.id].failures)
        return options.keep == "always" or (options.keep == "on-failure" and failed)

    def _acted(self, plan: ScenarioPlan) -> bool:
        steps = self._journal.result.scenarios[plan.id].steps.values()
        return any(step.started and step.kind is not Kind.REQUIREMENT for step in steps)


def close_record(ledger: Ledger, record: ScenarioRecord) -> None:
    """Close the site's account, unless something is still owed there."""
    if record.pending:
        return
    if record.temporary and record.rehearsal_folder:
        try:
            remove_rehearsal(Path(record.rehearsal_folder))
        except OSError:
            return  # it stays in the ledger, and the run says that cleanup is owed
    ledger.close_record(record)
