"""Runs a scenario on one target: its three phases, and then its cleanup."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...clients.targets import Target, TargetError, TransportError
from ...clients.targets.processes import mark_descendants
from ..authoring.faults import NOT_ALTERED
from ..authoring.plan import NO_STAND_IN, ScenarioPlan
from ..enums import Cause, Kind, Phase
from ..execution.deadline import Deadline
from ..execution.debugging import take_breakpoints
from ..execution.executor import Executor
from ..execution.session import Session, SessionOptions, declared_secrets, new_token, open_session
from ..journal import events
from ..journal.writer import Journal
from ..machine.ledger import Ledger, ScenarioRecord
from ..machine.locks import TargetBusy, claim_remote
from ..machine.machine import TargetSpec, connect, remove_rehearsal, temporary_folder
from ..outcome import UNATTENDED, Outcome
from ..planning.catalog import Catalog
from ..reports.writer import write_scenario_results
from ..workers.background_failures import wait_for_threads
from ..workers.cancellation import Cancellation
from ..workers.run_cache import RunCache
from .cleanup import defer_final_cleanup, replay, run_cleanup
from .doctor import Doctor
from .options import RunOptions
from .phases import ORCHESTRATORS, dependent_outcome
from .reuse import restore_instance, state_to_keep


@dataclass(frozen=True)
class RunState:
    """What the scenarios of one worker have in common."""

    catalog: Catalog
    options: RunOptions
    stop: Cancellation
    journal: Journal
    ledger: Ledger
    cache: RunCache

    def stopped(self) -> Outcome | None:
        """The outcome of the remaining steps, if the run is to stop."""
        return write_failure_outcome(self.journal) or self.stop.outcome()


def write_failure_outcome(journal: Journal) -> Outcome | None:
    """The outcome of the remaining steps, if the run can no longer be recorded."""
    if error := journal.write_error:
        return Outcome.not_executed(
            "cannot-record", f"the run cannot be recorded: {error.strerror}"
        )
    return None


def busy_outcome(error: TargetBusy) -> Outcome:
    """The outcome of a scenario whose target is locked by another run."""
    return Outcome.blocked("target-busy", str(error), "Wait for it to end.")


@contextmanager
def open_runner(
    run: RunState, spec: TargetSpec, *, claims: bool = True
) -> Generator["ScenarioRunner"]:
    """Connect to a target and claim it. If that fails, the runner refuses each scenario."""
    with ExitStack() as held:
        refusal, host = None, held.enter_context(connect(spec))
        try:
            holder = f"run {run.journal.result.id}"  # an earlier worker of this run may have died
            if claims:
                held.enter_context(claim_remote(spec, host, holder, dead=holder))
        except TargetBusy as error:
            refusal = busy_outcome(error)
        except TransportError as error:
            refusal = Outcome.failed(Cause.TRANSPORT, str(error))
        yield ScenarioRunner(run, spec, host, refusal)


def skip_scenario(journal: Journal, plan: ScenarioPlan, refusal: Outcome, target: str = "") -> None:
    """Record that a scenario does not run, and why."""
    journal.append(events.ScenarioStarted(scenario=plan.id, target=target))
    _finish_steps(journal, plan, refusal)
    journal.append(events.ScenarioFinished(scenario=plan.id))


def _finish_steps(journal: Journal, plan: ScenarioPlan, refusal: Outcome) -> None:
    first = plan.steps[0]
    for planned in plan.steps:
        outcome = refusal if planned is first else dependent_outcome(first, refusal)
        journal.append(
            events.StepFinished(scenario=plan.id, number=planned.number, **vars(outcome))
        )


class ScenarioRunner:
    """Runs scenarios on one target, one after another, inside a worker.

    For each it opens a record in the ledger and a session, runs the three phases, collects
    evidence, and then cleans up or keeps the instance. It lives as long as its worker.
    """

    def __init__(
        self, run: RunState, spec: TargetSpec, host: Target, refusal: Outcome | None
    ) -> None:
        self._run, self._spec = run, spec
        self._session_options = SessionOptions(
            catalog=run.catalog,
            spec=spec,
            host=host,
            settings=run.options.run_settings,
            journal=run.journal,
            ledger=run.ledger,
            run_cache=run.cache,
            shows_prints=run.options.shows_prints,
            traces_expectations=run.options.traces_expectations,
            debugger=run.options.debugger,
            ends_processes=not run.options.lasting,
        )
        self._refusal = refusal
        self.faults_asked_early: frozenset[str] | None = None
        """The faults that the stand-ins had looked up when the last scenario's suites began."""

    def can_run(self, plan: ScenarioPlan) -> bool:
        """Whether the target answers, and meets the scenario's requirements. It only reads."""
        if self._spec.remote and not self._refusal:
            try:
                self._session_options.host.script("answer", ":", timeout=30)
            except TargetError as error:
                self._refusal = Outcome.failed(Cause.TRANSPORT, f"the target was lost: {error}")
        if self._refusal:
            return False
        return not Doctor(self._session_options, self._run.stop).examine(plan).unmet

    def run(self, plan: ScenarioPlan) -> None:
        """Run the scenario and its cleanup, or record why it cannot run here."""
        unsafe = NO_STAND_IN if self._spec.rehearsal and not plan.can_be_rehearsed else None
        if refusal := unsafe or self._refusal or self._run.stopped():
            skip_scenario(self._run.journal, plan, refusal, self._spec.name)
            return
        self._run.journal.append(events.ScenarioStarted(scenario=plan.id, target=self._spec.name))
        self._run_in_session(plan)
        wait_for_threads()
        self._run.journal.append(events.ScenarioFinished(scenario=plan.id))

    def replay_cleanup(self, plan: ScenarioPlan, skipped: Iterable[int]) -> None:
        """Do the cleanup of a scenario whose worker has died."""
        records = [
            record for record in self._run.ledger.records.values() if record.scenario == plan.id
        ]
        for record in () if self._refusal else records:
            with ExitStack() as resources:
                session = self._open_session(plan, record, (), resources)
                for _ in replay(session, self._run.stop.cleanup_outcome, skipped):
                    pass

    def _run_in_session(self, plan: ScenarioPlan) -> None:
        with ExitStack() as resources:
            try:
                record = self._record_for(plan)
                session = self._open_session(plan, record, self._run.options.faults, resources)
                take_breakpoints(session)
                if record.kept:
                    restore_instance(session, record.kept)
                else:
                    defer_final_cleanup(session)
            except (Exception, SystemExit) as error:
                failure = Outcome.failed(
                    Cause.TRANSPORT, f"the target could not be set up: {error}"
                )
                _finish_steps(self._run.journal, plan, failure)
                return
            instance = set(session.record.pending)
            try:
                for phase in self._phases(plan, session):
                    if phase is not Phase.RUNTIME:
                        instance = set(session.record.pending)
                alterations = session.machine.alterations
                if alterations and not alterations.has_changed_something:
                    self._run.journal.append(events.Remarked(scenario=plan.id, text=NOT_ALTERED))
            finally:
                self._clean_up_or_keep(plan, session, instance)

    def _open_session(
        self,
        plan: ScenarioPlan,
        record: ScenarioRecord,
        faults: Sequence[str],
        resources: ExitStack,
    ) -> Session:
        resources.callback(close_record, self._run.ledger, record)
        resources.enter_context(mark_descendants(record.token))
        is_kept = partial(self._keeps, plan)
        return resources.enter_context(
            open_session(self._session_options, plan, record, faults=faults, is_kept=is_kept)
        )

    def _record_for(self, plan: ScenarioPlan) -> ScenarioRecord:
        if self._run.options.reuse:
            return next(
                s for s in self._run.ledger.records.values() if s.kept and s.scenario == plan.id
            )
        target, token = self._spec, new_token()
        temporary = target.is_new_rehearsal
        folder = temporary_folder(token) if temporary else target.folder
        record = ScenarioRecord(plan.id, token, list(plan.packs), folder and str(folder), temporary)
        record.target = target.address
        record.secrets = declared_secrets(plan, target.rehearsal, self._run.options.run_settings)
        return self._run.ledger.open_record(record)

    def _phases(self, plan: ScenarioPlan, session: Session) -> Iterator[Phase]:
        """Run each phase, and yield it when it has ended."""
        halt = None
        for phase, seconds in plan.deadlines.items():
            if phase is not Phase.ONBOARDING:
                self.faults_asked_early = session.machine.faults_asked_about()
            deadline = Deadline.after(seconds, f"the {phase} phase")
            executor = Executor(session, deadline, self._run.stopped)
            orchestrator = ORCHESTRATORS[phase](plan, session, executor, halt)
            orchestrator.run()
            halt = orchestrator.halt
            if phase is not Phase.RUNTIME:  # the supervisor writes them all when the scenario ends
                write_scenario_results(self._run.journal, plan.id, [phase])
            yield phase

    def _clean_up_or_keep(self, plan: ScenarioPlan, session: Session, instance: set[int]) -> None:
        """`instance` holds the numbers of the cleanups that undo the base and the onboarding."""
        collectors = plan.collectors if self._has_acted(plan) else []
        kept = state_to_keep(session) if self._keeps(plan) else None
        if self._run.options.has_tester:
            instance = set(session.record.pending)  # the tester needs what the suites made too
        try:
            if kept:
                self._run.ledger.keep(session.record, kept, instance)
        except OSError:
            kept = (
                kept if self._run.options.reuse else None
            )  # unrecorded, it could never be removed
        run_cleanup(session, collectors, self._run.stop.cleanup_outcome, instance if kept else ())
        if kept:
            self._run.journal.append(events.InstanceKept(scenario=plan.id, run_id=kept.runs[0]))

    def _keeps(self, plan: ScenarioPlan) -> bool:
        options = self._run.options
        if options.reuse:
            return True
        if options.has_tester:
            steps = self._run.journal.result.scenarios[plan.id].checks
            reached = (
                s.finished is None or s.outcome.reason == UNATTENDED for s in steps if s.manual
            )
            return not self._run.stopped() and any(reached)
        if self._run.stopped() or not self._has_acted(plan):
            return False
        failed = bool(self._run.journal.result.scenarios[plan.id].failures)
        return options.keep == "always" or (options.keep == "on-failure" and failed)

    def _has_acted(self, plan: ScenarioPlan) -> bool:
        steps = self._run.journal.result.scenarios[plan.id].steps.values()
        return any(step.started and step.kind is not Kind.REQUIREMENT for step in steps)


def close_record(ledger: Ledger, record: ScenarioRecord) -> None:
    """Take a scenario off the ledger, unless it still has cleanups pending."""
    if record.pending:
        return
    if record.temporary and record.rehearsal_folder:
        try:
            remove_rehearsal(Path(record.rehearsal_folder))
        except OSError:
            return  # it stays in the ledger, and the run says that cleanup is not complete
    ledger.close_record(record)
