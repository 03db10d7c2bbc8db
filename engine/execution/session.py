"""A session: what the steps of one scenario share while it runs on one machine."""

import json
import secrets
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from ...clients.targets import CommandResult, Listener, Target
from ..authoring.plan import ScenarioPlan
from ..enums import Json, Kind
from ..journal.events import StepAdded
from ..journal.writer import Journal
from ..machine.environment import find_secret, make_redactor, product_environment
from ..machine.ledger import Ledger, PendingCleanup, ScenarioRecord
from ..machine.machine import Machine, TargetSpec, open_machine, remove_rehearsal, temporary_folder
from ..machine.recorded_shell import storable_settings
from ..machine.run_settings import RunSettings
from ..planning.catalog import Catalog
from ..workers.debugger import Debugger
from ..workers.run_cache import RunCache
from .secrets import ScenarioSecrets
from .services import Service
from .shared_values import SharedValues

NOT_RECORDED = "not-recorded"
"""The reason code of a step that needs something which an earlier run did not store."""


def new_token() -> str:
    """Ten random hex digits."""
    return secrets.token_hex(5)


@dataclass(frozen=True)
class SessionOptions:
    """What all the sessions of one command on one target have in common."""

    catalog: Catalog
    spec: TargetSpec
    host: Target
    """The machine that the target is on. See `machine.connect`."""
    settings: RunSettings
    journal: Journal
    ledger: Ledger | None = None
    """Without one, steps can only read."""
    run_cache: RunCache | None = None
    ends_processes: bool = True
    """Whether the final cleanup ends the processes that the scenario started."""
    keeps_output: bool = True
    """False where some secrets are not known, so that output cannot be redacted."""
    shows_prints: bool = False
    traces_expectations: bool = False
    debugger: Debugger | None = None

    @classmethod
    def outside_a_run(
        cls, catalog: Catalog, spec: TargetSpec, host: Target, settings: RunSettings
    ) -> "SessionOptions":
        """For steps that only read, and leave no record."""
        return cls(
            catalog, spec, host, settings, Journal.discarding(make_redactor(catalog, [], settings))
        )


@contextmanager
def open_session(
    options: SessionOptions,
    plan: ScenarioPlan | None = None,
    record: ScenarioRecord | None = None,
    *,
    faults: Sequence[str] = (),
    is_kept: Callable[[], bool] = lambda: False,
    command_cache: dict[object, CommandResult] | None = None,
) -> Generator["Session"]:
    """Set up the machine, with its stand-ins if it is a rehearsal, and give a session on it.

    `record` is the scenario's entry in the ledger. Without one the session leaves nothing behind,
    and a new rehearsal is removed as it closes.
    """
    catalog, spec = options.catalog, options.spec
    with ExitStack() as resources:
        if record is None:
            token = new_token()
            folder = temporary_folder(token) if spec.is_new_rehearsal else spec.folder
            if folder and spec.is_new_rehearsal:
                resources.callback(remove_rehearsal, folder)
            name, packs = (plan.id, plan.packs) if plan else ("query", catalog.packs)
            record = ScenarioRecord(name, token, list(packs), folder and str(folder), False)
        opened = open_machine(
            spec,
            options.host,
            Path(record.rehearsal_folder) if record.rehearsal_folder else None,
            catalog.packs.values(),
            [catalog.fault(name) for name in faults],
            plan.axes if plan else None,
            settings=options.settings.settings,
            suites=[suite.id for suite in plan.suites] if plan else [],
        )
        machine = replace(resources.enter_context(opened), command_cache=command_cache)
        machine.start_faults("")
        session = Session(options, machine, record, plan, is_kept)
        resources.callback(session.close)
        yield session


class Session:
    """One scenario on one machine: its variables, settings, secrets, facts and pending cleanups.

    `open_session` makes it before the scenario's first step, and closes it after the last cleanup.
    Every step's `Context` is a view of it. `clean` opens a new one from the ledger's record.
    """

    def __init__(
        self,
        options: SessionOptions,
        machine: Machine,
        record: ScenarioRecord,
        plan: ScenarioPlan | None,
        is_kept: Callable[[], bool],
    ) -> None:
        self.catalog, self.journal, self._ledger = options.catalog, options.journal, options.ledger
        self.keeps_output, self.ends_processes = options.keeps_output, options.ends_processes
        self.traces_expectations, self.debugger = options.traces_expectations, options.debugger
        self.shows_prints = options.shows_prints
        self.machine, self.record, self.is_kept = machine, record, is_kept
        self.use_settings(options.settings)
        packs, shell = self.catalog.packs, machine.target.environment
        self.packs = [packs[name] for name in record.packs if name in packs]
        self.usual_env = product_environment(
            shell, machine.user_shell, self.packs, options.settings.pass_env
        )
        self.usual_env.update(machine.environment)
        self.env = dict(self.usual_env)
        self.mark = f"{record.token}."
        self.scratch = f"{shell.get('HOME', '/tmp').rstrip('/')}/.seatrial-{record.token}"
        self.axes: Mapping[str, str] = plan.axes if plan else {}
        self.facts = {"E2E_SCENARIO": record.scenario}
        self.run_cache = options.run_cache or RunCache(self.journal.redactor)
        self.secrets = self._find_secrets(plan)
        self.shared = SharedValues(self.secrets)
        for value in (plan.profile and plan.profile.value, plan.failure) if plan else ():
            if value is not None:
                self.shared.put(value, [])
        self.has_scratch = False
        self.services: dict[Service, str] = {}
        """The background processes that steps have started, each with its program."""
        self.fixtures: dict[object, Any] = {}
        """What is known of each fixture that a step has asked for."""
        self.listeners: list[Listener] = []
        self.unrehearsed = {s.id for p in self.packs if not p.rehearsal for s in p.cleanups}
        """The steps of packs with no stand-in, for which a rehearsal is the user's own machine."""
        self.unrehearsed.update(plan.unrehearsed if plan else ())
        self._env_of_cleanup: dict[int, dict[str, str]] = {}
        self._numbers = count(len(plan.steps) + 1 if plan else 1)
        self._commands = count(1)
        self._id = new_token()[:4]  # an earlier session's daemons still carry their marks

    def _find_secrets(self, plan: ScenarioPlan | None) -> ScenarioSecrets:
        machine, redactor = self.machine, self.journal.redactor
        if machine.spec.remote:
            redactor.learn_identity(machine.target.environment)
            redactor.learn_secrets(machine.target.environment)
        for name, value in machine.secrets.items():
            redactor.secrets.add(name, value)
        shell = self._ledger and self._ledger.header.shell
        found = ScenarioSecrets(redactor, self.conceal, shell.hashes if shell else ())
        rehearsal, named = machine.spec.rehearsal, self.run_settings.secret_variables
        for name in (
            declared_secrets(plan, rehearsal, self.run_settings) if plan else self.record.secrets
        ):
            secret = self.catalog.secret(name)
            made_up = machine.secrets.get(secret.name)
            found.declare(name, made_up or find_secret(secret, machine.user_shell, named))
        return found

    def use_settings(self, run_settings: RunSettings) -> None:
        """Take these settings. Those of the machine's stand-ins override them."""
        self.run_settings = run_settings
        defaults = {setting.key: setting.default for setting in self.catalog.settings}
        self.settings = {**defaults, **run_settings.settings, **self.machine.settings}
        self.unknown_settings = run_settings.unknown_settings - self.machine.settings.keys()
        for setting in self.catalog.settings:
            value = self.settings[setting.key]
            if setting.kind in ("path", "program") and isinstance(value, str):
                self.settings[setting.key] = self.machine.expand(value)

    def close(self) -> None:
        """Give back the ports that steps listened on."""
        while self.listeners:
            self.listeners.pop().close()

    def continue_numbering(self) -> None:
        """Number new steps after all that an earlier session may have used."""
        scenario = self.journal.result.scenarios.get(self.record.scenario)
        used = [0, *self.record.pending, *(scenario.steps if scenario else ())]
        self._numbers = count(max(used) + 1)

    def conceal(self, value: str) -> None:
        """Redact a value in this worker, in the run's other workers, and in later commands."""
        self.journal.redactor.secrets.add("", value)
        if self._ledger:
            self._ledger.conceal(self.record, value)
        self.run_cache.conceal(value)

    def env_of(self, pending: PendingCleanup) -> dict[str, str]:
        """The product's environment as it was when this cleanup was recorded."""
        changed = self._env_of_cleanup.get(pending.number) or self.secrets.filled_in(pending.env)
        return self.usual_env | changed

    @property
    def changed_env(self) -> dict[str, str]:
        """The variables that steps have set."""
        return {k: v for k, v in self.env.items() if self.usual_env.get(k) != v}

    def add_step(self, step_id: str, kind: Kind, description: str, number: int = 0) -> int:
        """Journal a step that the plan does not list. Returns its number, by default the next."""
        number, scenario = number or next(self._numbers), self.record.scenario
        self.journal.append(
            StepAdded(
                scenario=scenario, number=number, id=step_id, kind=kind, description=description
            )
        )
        return number

    def defer(self, label: str, handler: str, arguments: Json) -> None:
        """Write a cleanup to the ledger."""
        assert self._ledger is not None, "only a run can make things"
        stored = json.dumps(arguments)
        self.secrets.refuse_to_store("a cleanup", stored)
        label = self.journal.redactor.redact(label)
        number = self.add_step(handler, Kind.CLEANUP, label)
        # Read back, so that the handler gets now just what it would get from `clean`.
        pending = PendingCleanup(
            number=number,
            label=label,
            handler=handler,
            arguments=json.loads(stored),
            folder=str(Path.cwd()),
            env=self.secrets.with_placeholders(self.changed_env),
            settings=storable_settings(self.run_settings.settings) if self.record.kept else None,
        )
        self._env_of_cleanup[number] = self.changed_env
        self._ledger.defer(self.record, pending)

    def complete(self, pending: PendingCleanup) -> None:
        """Take a cleanup that has passed off the ledger."""
        assert self._ledger is not None
        self._ledger.complete(self.record, pending.number)

    def command_started(self) -> str:
        """A mark for a new command. `clean` ends the commands that are on record as running."""
        mark = f"{self.mark}{self._id}-{next(self._commands)}."
        # The final cleanup ends them anyway, so this matters only if another comes before it.
        has_other_cleanups = len(self.record.pending) > 1 or self.record.kept
        if self._ledger and self.ends_processes and has_other_cleanups:
            self._ledger.command_started(self.record, mark)
        return mark

    def command_ended(self, mark: str) -> None:
        """Take the command off that record."""
        if self._ledger and mark in self.record.running:
            self._ledger.command_ended(self.record, mark)


def declared_secrets(
    plan: ScenarioPlan, is_rehearsal: bool, run_settings: RunSettings
) -> list[str]:
    """An optional secret counts only on a real target, and if the settings name its variable."""
    named = () if is_rehearsal else run_settings.secret_variables
    return [*plan.secrets, *(name for name in plan.optional_secrets if name in named)]
