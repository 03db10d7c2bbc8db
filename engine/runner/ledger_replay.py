"""`clean`: replays the cleanups that killed runs left in their ledgers.

It takes its folder, its variables and its settings from the ledger. If the ledger lacks
something that a cleanup may depend on, that cleanup is refused with a message on what to pass.
"""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...clients.targets import TransportError
from ..enums import Cause, RunStatus
from ..errors import InputError, UsageError
from ..execution.session import NOT_RECORDED, Session, SessionOptions, open_session
from ..journal.events import RunFinished
from ..journal.reader import read_run
from ..journal.writer import Journal
from ..machine.environment import FIXED, make_redactor, passed_variables
from ..machine.ledger import Ledger, PendingCleanup, ledger_paths
from ..machine.locks import TargetBusy, claim_remote, hold_target
from ..machine.machine import connect, parse_target
from ..machine.recorded_shell import with_settings
from ..machine.run_settings import RunSettings
from ..outcome import Outcome
from ..planning.catalog import Catalog, load_catalog
from ..reports.writer import is_newest, write_reports
from ..workers.cancellation import Cancellation
from ..workers.worker import Worker, WorkerChannel, follow
from .cleanup import replay
from .scenario_runner import close_record

ReadOverrides = Callable[[Catalog, Sequence[str]], RunSettings]
"""Turns `--set` options into just the settings that they give."""

_VARIABLE_USE = re.compile(r"\$\{?([A-Z_][A-Z0-9_]*)")
_SET_BY_THE_SHELL = ("HOME", "PATH", "PWD", "PPID", "IFS", "USER", "UID")


@dataclass(frozen=True)
class CleanupResult:
    """How one cleanup, or the attempt to reach its target, has ended."""

    label: str
    outcome: Outcome


@dataclass(frozen=True)
class _CleanupStarted:
    place: tuple[str, int]
    label: str


def abandoned_runs(run_id: str | None, target: str | None) -> Iterator[Ledger | InputError]:
    """The ledgers of the runs that have ended. Each is locked until the next is asked for."""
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


def clean_run(
    ledger: Ledger,
    stop: Cancellation,
    *,
    overrides: Sequence[str] = (),
    read_overrides: ReadOverrides | None = None,
    kept: bool = False,
    target: str | None = None,
) -> Iterator[CleanupResult]:
    """Replay a ledger in a worker, and yield each cleanup's result.

    With `kept`, a kept instance is removed too. With `target`, only that target is cleaned.
    A cleanup that ends its worker fails, and the others still run.
    """
    job = _CleanJob(ledger.path, tuple(overrides), read_overrides, kept, target)
    while True:
        worker, running = Worker(job, [ledger.descriptor]), None
        for message in follow(worker, stop):
            if isinstance(message, _CleanupStarted):
                running = message
                job = replace(job, tried=job.tried | {message.place})
            elif isinstance(message, CleanupResult):
                running = None
                yield message
        if worker.failure:
            died = Outcome.failed(Cause.HARNESS, f"the worker process {worker.failure}")
            yield CleanupResult(running.label if running else "replay the ledger", died)
        if not (worker.failure and running):
            break
    ledger.read_again()
    ledger.delete_if_complete()


@dataclass(frozen=True)
class _CleanJob:
    ledger: Path
    overrides: tuple[str, ...]
    read_overrides: ReadOverrides | None
    kept: bool
    target: str | None
    tried: frozenset[tuple[str, int]] = frozenset()
    """The cleanups that an earlier worker of this command has begun."""

    def __call__(self, channel: WorkerChannel) -> None:
        _Cleaner(self, channel).run()


class _Cleaner:
    def __init__(self, job: _CleanJob, channel: WorkerChannel) -> None:
        self._job, self._channel = job, channel
        self._ledger = Ledger.join(job.ledger)
        header, shell = self._ledger.header, self._ledger.header.shell
        self._trusted = trusted = _trusted_variables(job.overrides)
        if shell:
            self._missing = shell.missing(trusted)
            shell.restore([name for name in trusted if name in shell.hashes])
        else:
            self._missing = [name for name in header.secret_variables if not os.environ.get(name)]
        self._catalog = _load_catalog(
            header.packs
        )  # only now, since a pack may read variables as it loads
        self._given = self._parse_overrides(job.overrides)
        self._run_settings = (
            shell.run_settings(self._given) if shell else self._version_1_settings()
        )
        redactor = make_redactor(self._catalog, header.secret_variables, self._run_settings)
        for value in self._ledger.concealed:
            redactor.secrets.add("", value)
        try:
            folder = Path(header.run_folder)
            self._journal = Journal(folder, redactor, result=read_run(folder))
        except (InputError, OSError):  # its cleanup must be done all the same
            self._journal = Journal.discarding(redactor)

    def run(self) -> None:
        journal = self._journal
        if journal.result.id and journal.result.status is RunStatus.UNFINISHED:
            journal.append(RunFinished(status=RunStatus.KILLED))
        for address in [self._job.target] if self._job.target else self._ledger.targets:
            try:
                self._clean_target(address)
            except TargetBusy as busy:
                self._report(
                    f"{busy} Try again when it has ended.", Outcome.failed(Cause.HARNESS, "")
                )
            except TransportError as error:  # one lost target must not keep the others dirty
                self._report(f"{error}.", Outcome.failed(Cause.TRANSPORT, ""))
        if journal.folder:
            write_reports(journal, newest=is_newest(journal))

    def _clean_target(self, address: str) -> None:
        ledger, spec = self._ledger, parse_target(address)
        run_id, records = ledger.header.run_id, ledger.records.values()
        records = [
            s
            for s in (records if self._job.kept else ledger.pending_records)
            if ledger.target_of(s) == address
        ]
        holder = f"the cleanup of {run_id}"
        with (
            connect(spec) as host,
            hold_target(spec, holder),
            claim_remote(spec, host, holder, dead=f"run {run_id}"),
        ):
            unredactable = {*self._missing} & {*ledger.header.secret_variables}
            knows_secrets = not (unredactable or self._run_settings.unknown_settings)
            keeps_output = ledger.header.shell is not None and knows_secrets
            options = SessionOptions(
                self._catalog,
                spec,
                host,
                self._run_settings,
                self._journal,
                ledger,
                keeps_output=keeps_output,
            )
            for record in records:
                with open_session(options, record=record) as session:
                    self._clean_record(session)
                close_record(ledger, record)

    def _clean_record(self, session: Session) -> None:
        record = session.record
        if self._ledger.header.shell is None:
            _restore_home(session)
        for pending in record.pending.values():
            is_wanted = self._job.kept or pending.number not in record.retained
            if is_wanted and (problem := self._missing_input(session, pending)):
                self._report(pending.label, Outcome.not_executed(NOT_RECORDED, problem))
                return
        if record.kept and self._job.kept:
            self._ledger.keep(record, None)  # half removed, it would be of no use

        def before(pending: PendingCleanup) -> None:
            self._channel.send(_CleanupStarted((record.token, pending.number), pending.label))
            run_settings = self._run_settings
            if pending.settings:
                run_settings = with_settings(run_settings, pending.settings, self._given.settings)
            session.use_settings(run_settings)

        tried = {number for token, number in self._job.tried if token == record.token}
        for pending, outcome in replay(session, self._channel.stop.outcome, tried, before):
            self._report(pending.label, outcome)

    def _missing_input(self, session: Session, pending: PendingCleanup) -> str:
        """What the user must supply before this cleanup is safe to run."""
        if names := session.secrets.missing_for(pending.env):
            return f"It needs the secret {names[0]}. Export it with the value that the run had."
        if pending.handler == "cleanup.leftovers":
            return ""
        if self._ledger.header.shell:
            passed = passed_variables(session.packs, self._run_settings.pass_env)
            declared = self._ledger.header.secret_variables
            if names := [n for n in self._missing if n in passed and n not in declared]:
                return (
                    f"The run passed on {names[0]}, which is secret and so was not stored. Export "
                    f"the same value, or add --set pass_env={','.join(names)} to use another."
                )
        elif names := self._unrecorded_variables(session, pending):
            return (
                f"An older seatrial wrote this ledger, without the value of {', '.join(names)}. "
                f"Set each as it was in the run, and add --set pass_env={','.join(names)}."
            )
        return ""

    def _unrecorded_variables(self, session: Session, pending: PendingCleanup) -> list[str]:
        """For a ledger of version 1, which holds no variables."""
        text = json.dumps(pending.arguments)
        named = {name for name in _VARIABLE_USE.findall(text) if f"{name}=" not in text}
        passed = {n for pack in session.packs if pack.cleanups_need_pass_env for n in pack.pass_env}
        known = {*pending.env, *FIXED, *(name for pack in session.packs for name in pack.env)}
        return sorted((named | passed) - known - {*_SET_BY_THE_SHELL, *self._trusted})

    def _version_1_settings(self) -> RunSettings:
        """For a ledger of version 1, which holds only the settings that `--set` gave."""
        folders = (
            d.folder for record in self._ledger.records.values() for d in record.pending.values()
        )
        if folder := next((folder for folder in folders if Path(folder).is_dir()), None):
            os.chdir(folder)  # for a relative path among them
        earlier = self._parse_overrides(self._ledger.header.choices.get("overrides", []))
        settings = {**earlier.settings, **self._given.settings}
        unknown = {setting.key for setting in self._catalog.settings} - settings.keys()
        return replace(self._given, settings=settings, unknown_settings=frozenset(unknown))

    def _parse_overrides(self, overrides: Sequence[str]) -> RunSettings:
        read = self._job.read_overrides
        return read(self._catalog, overrides) if read else RunSettings()

    def _report(self, label: str, outcome: Outcome) -> None:
        redact = self._journal.redactor.redact
        shown = Outcome(outcome.verdict, redact(outcome.message), observed=redact(outcome.observed))
        self._channel.send(CleanupResult(label, shown))


def _trusted_variables(overrides: Sequence[str]) -> list[str]:
    """The variables that `--set pass_env=...` takes from the caller's shell on purpose."""
    pairs = (text.partition("=") for text in overrides)
    lists = (value for key, _, value in pairs if key.strip().replace("-", "_") == "pass_env")
    return [name.strip() for names in lists for name in names.split(",")]


def _load_catalog(packs: Sequence[str]) -> Catalog:
    """If a pack has since moved or broken, only the cleanups that need its handlers fail."""
    try:
        return load_catalog([Path(path) for path in packs if Path(path).exists()])
    except UsageError:
        return load_catalog([])


def _restore_home(session: Session) -> None:
    """A ledger of version 1 has the run's home only in the path of its scratch folder."""
    for pending in session.record.pending.values():
        if pending.handler == "cleanup.leftovers":
            session.usual_env["HOME"] = str(Path(pending.arguments["scratch"]).parent)
