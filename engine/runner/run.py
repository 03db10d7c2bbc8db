"""Runs a plan under a supervisor, and writes its journal and reports."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from ...clients.targets import Process
from ..authoring.plan import Plan
from ..authoring.steps import valid_id
from ..enums import Json, RunStatus, Tier, Verdict
from ..errors import UsageError
from ..execution.session import new_token
from ..journal import events
from ..journal.results import RunResult
from ..journal.writer import Journal, Listener
from ..machine.environment import passed_variables, run_redactor, secret_variables
from ..machine.ledger import Header, Ledger, ledger_path
from ..machine.machine import check_rehearsal_folder
from ..machine.recorded_shell import RecordedShell
from ..planning.catalog import Catalog
from ..redaction.redactor import Redactor
from ..reports.folders import create_run_folder
from ..reports.writer import is_newest, write_reports
from ..workers.cancellation import Cancellation, reset_signals
from ..workers.descendants import Descendants
from ..workers.stdio import diverting_prints
from .options import RunOptions
from .supervisor import Supervisor


@dataclass(frozen=True)
class CompletedRun:
    """A run that has ended."""

    result: RunResult
    folder: Path
    write_error: OSError | None
    """Set if part of the record could not be stored. The run then stopped early."""
    has_pending_cleanup: bool
    faults_asked_early: frozenset[str] | None = None
    """The faults that the stand-ins had looked up when the last scenario's suites began."""


def new_run_id() -> str:
    """The time in UTC, and four random digits."""
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{new_token()[:4]}"


def run_plan(
    catalog: Catalog,
    plan: Plan,
    options: RunOptions,
    stop: Cancellation | None = None,
    listener: Listener | None = None,
    *,
    descendants: Descendants | None = None,
    export: Callable[[RunResult, Path], None] | None = None,
) -> CompletedRun:
    """Run the plan and write its reports. Call it from the main thread.

    Make `descendants` before loading the packs, and what they start as they load is ended too.
    `export` writes a further file of the result. A `UsageError` from it fails the run.
    """
    reset_signals()
    descendants, stop = descendants or Descendants(), stop or Cancellation()
    for rehearsal in filter(None, (target.folder for target in options.targets)):
        check_rehearsal_folder(rehearsal)
    run_id = valid_id("a run", options.run_id or new_run_id())
    folder = options.out / "runs" / run_id
    redactor = run_redactor(catalog, plan, options.run_settings)
    with ExitStack() as resources:
        try:
            if options.reuse:
                ledger = _kept_ledger(options.reuse)
            else:
                ledger = Ledger.create(_header(catalog, plan, options, folder, redactor))
            resources.callback(ledger.release)
            resources.callback(ledger.delete_if_complete)
            _require_same_secrets(catalog, plan, options, ledger)
            create_run_folder(options.out, run_id)
            journal = Journal(folder.resolve(), redactor, listener)
        except OSError as error:
            place = error.filename or options.out
            raise UsageError(f"Cannot write to {place}: {error.strerror}.") from None
        resources.callback(journal.close)
        resources.enter_context(diverting_prints())
        for value in ledger.concealed:
            redactor.secrets.add("", value)
        _record_start(catalog, plan, options, journal, run_id)
        supervisor = Supervisor(catalog, plan, options, journal, ledger, stop)
        try:
            supervisor.run(descendants)
            survivors = [] if options.lasting else _stop_leftover_processes(descendants, ledger)
            problem = _run_problem(journal, ledger, survivors, export)
            is_waiting = options.has_tester and any(r.kept for r in ledger.records.values())
            status = RunStatus.PAUSED if is_waiting else stop.status or RunStatus.FINISHED
            journal.append(events.RunFinished(status=status, problem=problem))
        finally:
            write_reports(journal, newest=is_newest(journal), page=options.page)
        journal.notice_removal()
        if journal.write_error and not journal.result.problem:
            # The reports that could be written must not be green beside exit 1.
            journal.append(events.RunFinished(status=status, problem=_write_problem(journal)))
            write_reports(journal, newest=is_newest(journal), page=options.page)
    has_pending_cleanup = bool(ledger.pending_records) or ledger.is_unreadable
    return CompletedRun(
        journal.result,
        folder,
        journal.write_error,
        has_pending_cleanup,
        supervisor.faults_asked_early,
    )


def _header(
    catalog: Catalog, plan: Plan, options: RunOptions, folder: Path, redactor: Redactor
) -> Header:
    variables = secret_variables(catalog, plan, options.run_settings)
    return Header(
        run_id=folder.name,
        run_folder=str(folder.resolve()),
        target=options.target.address,
        packs=[str(path.resolve()) for path in options.pack_paths],
        secret_variables=variables,
        choices=options.choices,
        shell=RecordedShell.of_this_process(options.run_settings, variables, redactor),
    )


def _kept_ledger(run_id: str) -> Ledger:
    if (ledger := Ledger.take_over(ledger_path(run_id))) is None:
        raise UsageError(f"Another run is using the instance of {run_id}. Wait for it to end.")
    if ledger.pending_records:
        ledger.release()
        raise UsageError(
            f"An earlier run changed the instance of {run_id}, and its cleanup has not finished. "
            "Run `seatrial clean`, which leaves the instance up."
        )
    return ledger


def _require_same_secrets(
    catalog: Catalog, plan: Plan, options: RunOptions, ledger: Ledger
) -> None:
    """Refuse to reuse with another value of a secret variable, which may name another instance."""
    if not (options.reuse and (shell := ledger.header.shell)):
        return
    packs = [catalog.packs[name] for scenario in plan.scenarios for name in scenario.packs]
    passed = passed_variables(packs, options.run_settings.pass_env)
    missing = shell.missing([*options.trusted_variables, *ledger.header.secret_variables])
    if names := [n for n in missing if n in passed and n not in ledger.header.secret_variables]:
        raise UsageError(
            f"The run {options.reuse} passed on {names[0]}, which is secret and so was not stored. "
            f"Export the same value, or add --set pass_env={','.join(names)} to use another."
        )


def _record_start(
    catalog: Catalog, plan: Plan, options: RunOptions, journal: Journal, run_id: str
) -> None:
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
            walked=options.has_tester,
            shard=options.shard,
            rerun=options.rerun,
            scope=list(options.scope),
            settings=_pack_settings(catalog, plan, options),
            allow_blocked=list(options.exit_policy.allow_blocked),
            require_tier=options.exit_policy.require_tier,
            known_failures=[entry.stored() for entry in options.exit_policy.known_failures],
            origin=options.origin,
        )
    )
    for failure in options.failed_before:
        journal.append(replace(failure))
    # Written now too, so that a killed run never leaves an older PASS as the newest report.
    write_reports(journal, newest=True, parity=options.parity, page=False)


def _pack_settings(catalog: Catalog, plan: Plan, options: RunOptions) -> Json:
    """The settings of the plan's packs. Paths become relative, to be the same on any runner."""
    here, values = f"{Path.cwd()}/", options.run_settings.settings
    packs = {name for scenario in plan.scenarios for name in scenario.packs}
    settings = [setting for name in sorted(packs) for setting in catalog.packs[name].settings]
    found = {setting.key: values.get(setting.key, setting.default) for setting in settings}
    found |= {"install": options.choices.get("install"), "pass_env": options.run_settings.pass_env}
    return {k: v.removeprefix(here) if isinstance(v, str) else v for k, v in found.items()}


def _stop_leftover_processes(descendants: Descendants, ledger: Ledger) -> list[Process]:
    """End the processes that no cleanup has ended, except those of instances that are kept."""
    tokens = tuple(ledger.records)
    return descendants.stop(lambda p: bool(tokens) and (not p.mark or p.mark.startswith(tokens)))


def _run_problem(
    journal: Journal,
    ledger: Ledger,
    survivors: list[Process],
    export: Callable[[RunResult, Path], None] | None,
) -> str:
    """Why the run fails, if no step says so."""
    assert journal.folder is not None
    try:
        if export:
            export(journal.result, journal.folder)
    except UsageError as error:
        return str(error)
    if journal.write_error:
        return _write_problem(journal)
    if survivors:
        return f"The run's process {survivors[0].pid} could not be ended."
    passed = all(scenario.verdict is Verdict.PASS for scenario in journal.result.scenarios.values())
    return (
        "Cleanup is not complete."
        if passed and (ledger.pending_records or ledger.is_unreadable)
        else ""
    )


def _write_problem(journal: Journal) -> str:
    assert journal.write_error is not None
    return f"The record of the run is incomplete: {journal.write_error.strerror}."
