"""Runs a plan, on one target or a pool, and keeps its record."""

import os
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

from . import events
from .catalog import Catalog
from .environment import make_redactor, variables_of
from .errors import UsageError
from .journal import Journal, Listener
from .known import Known
from .ledger import Header, Ledger, ledger_path
from .machines import TargetSpec, check_rehearsal_folder
from .outcome import Outcome
from .plan import Plan
from .prints import diverting_prints
from .reports import create_run_folder, is_newest, write_reports
from .results import RunResult
from .run_options import RunOptions
from .session import Preferences, new_token
from .station import Ongoing, open_station, refuse
from .steps import valid_id
from .stop import Stop
from .vocabulary import RunStatus, Tier, Verdict

__all__ = ["Run", "RunOptions", "new_run_id", "run_plan"]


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
    for rehearsal in filter(None, (target.folder for target in options.targets)):
        check_rehearsal_folder(rehearsal)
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
            create_run_folder(options.out, run_id)
            journal = Journal(folder.resolve(), redactor, listener)
        except OSError as error:
            place = error.filename or options.out
            raise UsageError(f"Cannot write to {place}: {error.strerror}.") from None
        resources.callback(journal.close)
        resources.enter_context(diverting_prints())
        known = resources.enter_context(closing(Known()))
        _run(Ongoing(catalog, options, stop or Stop(), journal, ledger, known), plan, run_id)
    return Run(
        journal.result, folder, journal.write_error, bool(ledger.owed) or ledger.is_unreadable
    )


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


def _secret_variables(catalog: Catalog, plan: Plan, preferences: Preferences) -> list[str]:
    """The variables of this shell that hold a secret of any scenario."""
    secrets = {catalog.secret(n) for s in plan.scenarios for n in (*s.secrets, *s.optional_secrets)}
    names = {name for s in secrets for name in variables_of(s, preferences.secret_variables)}
    return sorted(name for name in names if os.environ.get(name))


def _run(run: Ongoing, plan: Plan, run_id: str) -> None:
    journal, options = run.journal, run.options
    rehearsal = options.target.rehearsal
    journal.append(
        events.RunStarted(
            run_id=run_id,
            seatrial=version("seatrial"),
            target=", ".join(target.name for target in options.targets),
            faults=list(options.faults),
            options=list(options.rerun_options),
            tiers={s.id: Tier.REHEARSAL if rehearsal else s.tier for s in plan.scenarios},
            plan=plan.document(),
            shard=options.shard,
            rerun=options.rerun,
        )
    )
    for failure in options.failed_before:
        journal.append(failure)
    # Written now too, so that a killed run never leaves an older PASS as the newest report.
    write_reports(journal, newest=True, parity=options.parity, page=False)
    try:
        if len(places := _places(plan, options)) > 1:
            _run_side_by_side(run, plan, places)
        else:
            _run_in_turn(run, plan)
        journal.append(events.RunFinished(status=run.stop.status or RunStatus.FINISHED))
    finally:
        write_reports(journal, newest=is_newest(journal), page=options.page)


def _places(plan: Plan, options: RunOptions) -> list[TargetSpec]:
    """A target for each worker."""
    if options.target.is_new_rehearsal and not (options.more_targets or options.reuse):
        return [options.target] * min(options.jobs, len(plan.scenarios))
    return options.targets


def _run_in_turn(run: Ongoing, plan: Plan) -> None:
    with open_station(run, run.options.target) as station:
        for scenario in plan.scenarios:
            if refusal := _halted(run):
                refuse(run.journal, scenario, refusal)
            else:
                station.run(scenario)


def _run_side_by_side(run: Ongoing, plan: Plan, places: list[TargetSpec]) -> None:
    from .pool import Pool

    run.known.share()
    try:
        Pool(run, plan, partial(_halted, run)).run(places)
    finally:
        run.ledger.read_again()


def _halted(run: Ongoing) -> Outcome | None:
    """Why no more scenarios may start."""
    for scenario in run.journal.result.scenarios.values() if run.options.fail_fast else ():
        if scenario.verdict is Verdict.FAIL:
            return Outcome.not_executed("fail-fast", f"{scenario.id} failed, and --fail-fast is on")
    return run.stopped()
