"""`clean`: finishes the cleanup that killed runs left, and closes their records."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..clients.targets import TransportError
from .catalog import Catalog
from .environment import make_redactor
from .errors import InputError, UsageError
from .events import RunFinished
from .history import read_run
from .journal import Journal
from .ledger import Ledger, ledger_paths
from .loading import load_packs
from .locks import TargetBusy, hold_target
from .machines import open_machine, parse_target, reach
from .outcome import Outcome
from .prints import diverting_prints
from .reports import is_newest, write_reports
from .session import Preferences, Session
from .station import leave_site
from .stop import Stop
from .teardown import tear_down
from .vocabulary import Kind, RunStatus


@dataclass(frozen=True)
class Undone:
    scenario: str
    label: str
    outcome: Outcome


def abandoned_runs(run_id: str | None, target: str | None) -> Iterator[Ledger | InputError]:
    """The ledgers of runs that are no longer alive, each held while it is the current one."""
    for path in ledger_paths():
        if run_id not in (None, path.stem):
            continue
        try:
            ledger = Ledger.take_over(path)
        except InputError as error:
            yield error
            continue
        if ledger:
            try:
                if target in (None, *ledger.targets):
                    yield ledger
            finally:
                ledger.release()


def recover(
    ledger: Ledger,
    preferences: Preferences,
    stop: Stop,
    *,
    kept: bool = False,
    target: str | None = None,
) -> list[Undone]:
    """With `kept`, also what was left up on purpose. With `target`, only what is there."""
    header = ledger.header
    # A pack that has since moved costs only its own handlers, each of which then says so.
    paths = [Path(path) for path in header.packs if Path(path).exists()]
    try:
        catalog = Catalog(load_packs(paths))
    except UsageError:
        catalog = Catalog(load_packs())
    journal = _continue_journal(Path(header.run_folder), catalog, header.secret_variables)
    undone: list[Undone] = []
    trouble: list[TargetBusy | TransportError] = []
    try:
        if journal.result.id and journal.result.status is RunStatus.UNFINISHED:
            journal.append(RunFinished(status=RunStatus.KILLED))
        for address in [target] if target else ledger.targets:
            try:
                with diverting_prints():
                    undone += _recover_on(
                        address, catalog, journal, ledger, preferences, stop, kept
                    )
            except (TargetBusy, TransportError) as error:
                trouble.append(error)  # one lost target of a pool must not keep the others dirty
        if journal.folder:
            write_reports(journal, newest=is_newest(journal))
        ledger.delete_if_settled()
    finally:
        journal.close()
    if trouble:
        raise trouble[0]
    return undone


def _recover_on(
    address: str,
    catalog: Catalog,
    journal: Journal,
    ledger: Ledger,
    preferences: Preferences,
    stop: Stop,
    kept: bool,
) -> Iterator[Undone]:
    spec, run_id = parse_target(address), ledger.header.run_id
    sites = ledger.sites.values() if kept else ledger.owed
    with (
        reach(spec) as host,
        hold_target(spec, f"the cleanup of {run_id}", host, dead=f"run {run_id}"),
    ):
        for site in [site for site in sites if ledger.target_of(site) == address]:
            if site.kept and kept:
                ledger.keep(site, None)  # half removed, it would be of no use
            folder = Path(site.rehearsal_folder) if site.rehearsal_folder else None
            with open_machine(spec, host, folder, catalog.packs.values()) as machine:
                session = Session(catalog, machine, journal, site, ledger, preferences)
                yield from _recover_site(session, ledger.header.secret_variables, stop)
            leave_site(ledger, site)


class _LostJournal(Journal):
    """For a run whose folder is gone or unreadable. Its cleanup is owed all the same."""

    def append(self, event: object) -> None:
        pass


def _continue_journal(folder: Path, catalog: Catalog, variables: list[str]) -> Journal:
    redactor = make_redactor(catalog, variables)
    try:
        return Journal(folder, redactor, result=read_run(folder))
    except (InputError, OSError):
        return _LostJournal(None, redactor)


def _recover_site(session: Session, secret_variables: list[str], stop: Stop) -> Iterator[Undone]:
    site, redact = session.site, session.journal.redactor.redact
    # First the commands that were under way, or they would go on making things.
    for mark in site.running:
        session.machine.target.stop_marked(mark)
    session.continue_numbering()
    session.keeps_output = all(os.environ.get(name) for name in secret_variables)
    for deferred in site.pending.values():
        if deferred.number not in site.spared:
            session.announce(deferred.number, deferred.handler, Kind.CLEANUP, deferred.label)
    for deferred, outcome in tear_down(session, [], stop.outcome, site.spared):
        shown = Outcome(outcome.verdict, redact(outcome.message), observed=redact(outcome.observed))
        yield Undone(site.scenario, deferred.label, shown)
