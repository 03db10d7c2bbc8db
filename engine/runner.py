"""Runs a plan: orders the phases, passes each one's result on, and always cleans up."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from ..clients.targets import Target, TransportError
from . import events
from .catalog import Catalog
from .deadline import Deadline
from .environment import variables_of
from .errors import UsageError
from .executor import Executor
from .journal import Journal, Listener
from .keeping import state_to_keep, take_up
from .ledger import Header, Ledger, Site, ledger_path
from .locks import TargetBusy, hold_target
from .machines import (
    TargetSpec,
    check_rehearsal_folder,
    open_machine,
    reach,
    remove_rehearsal,
    temporary_folder,
)
from .outcome import Outcome
from .phases import ORCHESTRATORS
from .phases.orchestrator import consequence
from .plan import Plan, ScenarioPlan
from .prints import diverting_prints
from .redaction import Redactor
from .reports import is_newest, write_reports, write_scenario_results
from .results import RunResult
from .session import Preferences, Session, new_token
from .steps import valid_id
from .stop import Stop
from .teardown import defer_sweep, tear_down
from .vocabulary import Cause, Json, Kind, Phase, RunStatus, Tier, Verdict


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    out: Path
    target: TargetSpec
    faults: Sequence[str] = ()
    fail_fast: bool = False
    preferences: Preferences = field(default_factory=Preferences)
    pack_paths: Sequence[Path] = ()
    rerun_options: Sequence[str] = ()
    run_id: str | None = None
    keep: Literal["never", "on-failure", "always"] = "never"
    reuse: str | None = None
    """The run whose instances are used. They stay up."""
    choices: Json = field(default_factory=Json)
    rerun: str = ""
    """The command that repeats it, where that is not `seatrial run`."""
    lasting: bool = False
    """What it starts is the operator's: neither the run nor `clean` ends those processes."""
    failed_before: Sequence[events.FailedBefore] = ()
    parity: Json | None = None
    page: bool = True
    """Whether report.html is written in full."""


@dataclass(frozen=True)
class Run:
    result: RunResult
    folder: Path
    write_error: OSError | None
    """Set if part of the record could not be stored. The run then stopped early."""
    cleanup_owed: bool


def new_run_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{new_token()[:4]}"


def run_plan(
    catalog: Catalog,
    plan: Plan,
    options: RunOptions,
    stop: Stop | None = None,
    listener: Listener | None = None,
) -> Run:
    if options.target.folder:
        check_rehearsal_folder(options.target.folder)
    run_id = valid_id("a run", options.run_id or new_run_id())
    folder = options.out / "runs" / run_id
    variables = _secret_variables(catalog, plan, options.preferences)
    redactor = make_redactor(catalog, variables)
    for scenario in plan.scenarios:
        for endpoint in scenario.profile.private if scenario.profile else ():
            redactor.hide(endpoint, "[private-endpoint]")
    header = Header(
        run_id=run_id,
        run_folder=str(folder.resolve()),
        target=options.target.address,
        packs=[str(path.resolve()) for path in options.pack_paths],
        secret_variables=variables,
        choices=options.choices,
    )
    with ExitStack() as resources:
        try:
            ledger = _kept_ledger(options.reuse) if options.reuse else Ledger.create(header)
            resources.callback(ledger.release)
            resources.callback(ledger.delete_if_settled)
            folder.mkdir(parents=True)
            (options.out / "reports").mkdir(exist_ok=True)
            journal = Journal(folder.resolve(), redactor, listener)
        except OSError as error:
            place = error.filename or options.out
            raise UsageError(f"Cannot write to {place}: {error.strerror}.") from None
        resources.callback(journal.close)
        resources.enter_context(diverting_prints())
        _Runner(catalog, options, stop or Stop(), journal, ledger).run(plan, run_id)
    return Run(journal.result, folder, journal.write_error, bool(ledger.owed))


def _kept_ledger(run_id: str) -> Ledger:
    if (ledger := Ledger.take_over(ledger_path(run_id))) is None:
        raise UsageError(f"Another run is using the instance of {run_id}. Wait for it to end.")
    if ledger.owed:
        ledger.release()
        raise UsageError(
            f"What an earlier run changed in the instance of {run_id} has not been undone. "
            "Run `seatrial clean`, which leaves the instance up."
        )
    return ledger


def make_redactor(catalog: Catalog, variables: Sequence[str]) -> Redactor:
    redactor = Redactor(host for pack in catalog.packs.values() for host in pack.public_hosts)
    for name in variables:
        redactor.secrets.add(name, os.environ.get(name, "").strip())
    redactor.learn_secrets(os.environ)
    redactor.learn_identity(os.environ)
    return redactor


def _secret_variables(catalog: Catalog, plan: Plan, preferences: Preferences) -> list[str]:
    """The variables of this shell that hold a secret of any scenario."""
    secrets = {catalog.secret(n) for s in plan.scenarios for n in (*s.secrets, *s.optional_secrets)}
    names = {name for s in secrets for name in variables_of(s, preferences.secret_variables)}
    return sorted(name for name in names if os.environ.get(name))


class _Runner:
    def __init__(
        self, catalog: Catalog, options: RunOptions, stop: Stop, journal: Journal, ledger: Ledger
    ) -> None:
        self._catalog = catalog
        self._options = options
        self._stop = stop
        self._journal = journal
        self._ledger = ledger
        self._known: dict[str, object] = {}

    def run(self, plan: Plan, run_id: str) -> None:
        journal, target = self._journal, self._options.target
        journal.append(
            events.RunStarted(
                run_id=run_id,
                seatrial=version("seatrial"),
                target=target.name,
                faults=list(self._options.faults),
                options=list(self._options.rerun_options),
                rerun=self._options.rerun,
                tiers={
                    s.id: Tier.REHEARSAL if target.rehearsal else s.tier for s in plan.scenarios
                },
                plan=plan.document(),
            )
        )
        for failure in self._options.failed_before:
            journal.append(failure)
        # Written now too, so that a killed run never leaves an older PASS as the newest report.
        write_reports(journal, newest=True, parity=self._options.parity, page=False)
        try:
            with ExitStack() as held:
                refusal, host = None, held.enter_context(reach(target))
                try:
                    held.enter_context(hold_target(target, f"run {run_id}", host))
                except TargetBusy as busy:
                    refusal = Outcome.blocked("target-busy", str(busy), "Wait for it to end.")
                except TransportError as error:
                    refusal = Outcome.failed(Cause.TRANSPORT, str(error))
                for scenario in plan.scenarios:
                    self._run_scenario(scenario, host, refusal or self._stopped())
                    refusal = refusal or self._fail_fast(scenario)
            journal.append(events.RunFinished(status=self._stop.status or RunStatus.FINISHED))
        finally:
            write_reports(journal, newest=is_newest(journal), page=self._options.page)

    def _stopped(self) -> Outcome | None:
        if error := self._journal.write_error:
            return Outcome.not_executed("cannot-record", f"the record is failing: {error.strerror}")
        return self._stop.outcome()

    def _fail_fast(self, scenario: ScenarioPlan) -> Outcome | None:
        if not self._options.fail_fast:
            return None
        if self._journal.result.scenarios[scenario.id].verdict is not Verdict.FAIL:
            return None
        return Outcome.not_executed("fail-fast", f"{scenario.id} failed, and --fail-fast is on")

    def _run_scenario(self, plan: ScenarioPlan, host: Target, refusal: Outcome | None) -> None:
        self._journal.append(events.ScenarioStarted(scenario=plan.id))
        if refusal:
            self._refuse(plan, refusal)
        else:
            self._visit_machine(plan, host)
        self._journal.append(events.ScenarioFinished(scenario=plan.id))

    def _refuse(self, plan: ScenarioPlan, refusal: Outcome) -> None:
        first = plan.steps[0]
        for planned in plan.steps:
            outcome = refusal if planned is first else consequence(first, refusal)
            self._journal.append(
                events.StepFinished(scenario=plan.id, number=planned.number, **vars(outcome))
            )

    def _visit_machine(self, plan: ScenarioPlan, host: Target) -> None:
        with ExitStack() as visit:
            try:
                session = self._open_session(plan, host, visit)
            except (Exception, SystemExit) as error:
                failure = Outcome.failed(Cause.TRANSPORT, f"the target did not open: {error}")
                self._refuse(plan, failure)
                return
            instance = set(session.site.pending)
            try:
                for phase in self._phases(plan, session):
                    if phase is not Phase.RUNTIME:
                        instance = set(session.site.pending)
            finally:
                self._leave(plan, session, instance)

    def _open_session(self, plan: ScenarioPlan, host: Target, visit: ExitStack) -> Session:
        catalog, options, site = self._catalog, self._options, self._site(plan)
        visit.callback(leave_site, self._ledger, site)
        folder = Path(site.rehearsal_folder) if site.rehearsal_folder else None
        faults = [catalog.fault(name) for name in options.faults]
        machine = visit.enter_context(
            open_machine(options.target, host, folder, catalog.packs.values(), faults, plan.axes)
        )
        machine.begin("")
        session = Session(catalog, machine, self._journal, site, self._ledger, options.preferences)
        visit.callback(session.close)
        session.known_to_run = self._known
        session.ends_processes = not options.lasting
        session.adopt(plan)
        session.is_kept = lambda: self._keeps(plan)
        if site.kept:
            take_up(session, site.kept)
        else:
            defer_sweep(session)
        return session

    def _site(self, plan: ScenarioPlan) -> Site:
        if self._options.reuse:
            return next(s for s in self._ledger.sites.values() if s.kept and s.scenario == plan.id)
        target, token = self._options.target, new_token()
        temporary = target.rehearsal and target.folder is None
        folder = temporary_folder(token) if temporary else target.folder
        site = Site(plan.id, token, list(plan.packs), folder and str(folder), temporary)
        return self._ledger.open_site(site)

    def _phases(self, plan: ScenarioPlan, session: Session) -> Iterator[Phase]:
        """Runs each, and then yields it."""
        halt = None
        for phase, seconds in plan.deadlines.items():
            deadline = Deadline.after(seconds, f"the {phase} phase")
            executor = Executor(session, deadline, self._stopped)
            orchestrator = ORCHESTRATORS[phase](plan, session, executor, halt)
            orchestrator.run()
            halt = orchestrator.halt
            write_scenario_results(self._journal, plan.id)
            yield phase

    def _leave(self, plan: ScenarioPlan, session: Session, instance: set[int]) -> None:
        """`instance` holds the cleanups that undo the environment and the onboarding."""
        collectors = plan.collectors if self._acted(plan) else []
        kept = state_to_keep(session) if self._keeps(plan) else None
        try:
            if kept:
                self._ledger.keep(session.site, kept, instance)
        except OSError:
            kept = kept if self._options.reuse else None  # unrecorded, it could never be removed
        tear_down(session, collectors, self._stop.cleanup_outcome, instance if kept else ())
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


def leave_site(ledger: Ledger, site: Site) -> None:
    """Close the site's account, unless something is still owed there."""
    if site.pending:
        return
    if site.temporary and site.rehearsal_folder:
        try:
            remove_rehearsal(Path(site.rehearsal_folder))
        except OSError:
            return  # it stays in the ledger, and the run says that cleanup is owed
    ledger.close_site(site)
