"""What the steps of one scenario share while it runs on one machine."""

import json
import os
import re
import secrets
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from pathlib import Path

from ...clients.targets import Listener
from ..authoring.plan import ScenarioPlan
from ..enums import Json, Kind
from ..journal.events import StepAdded
from ..journal.writer import Journal
from ..machine.environment import find_secret, product_environment
from ..machine.ledger import Ledger, PendingCleanup, ScenarioRecord
from ..machine.machine import Machine
from ..machine.recorded_shell import storable_settings
from ..machine.run_settings import RunSettings
from ..outcome import Outcome
from ..planning.catalog import Catalog
from ..redaction.secrets import SHORTEST_SECRET, SecretSet
from ..workers.run_cache import RunCache

NOT_RECORDED = "not-recorded"
"""The reason code of a step that needs something which an earlier run did not store."""
_PLACEHOLDER = re.compile("\0([^\0]+)\0")


def new_token() -> str:
    return secrets.token_hex(5)


class Session:
    def __init__(
        self,
        catalog: Catalog,
        machine: Machine,
        journal: Journal,
        record: ScenarioRecord,
        ledger: Ledger | None,
        run_settings: RunSettings,
    ) -> None:
        self.catalog = catalog
        self.machine = machine
        self.journal = journal
        self.record = record
        self.use(run_settings)
        shell = machine.target.environment
        if machine.spec.remote:
            journal.redactor.learn_identity(shell)
            journal.redactor.learn_secrets(shell)
        self.packs = [catalog.packs[name] for name in record.packs if name in catalog.packs]
        self.usual_env = product_environment(
            shell, machine.user_shell, self.packs, run_settings.pass_env
        )
        self.usual_env.update(machine.environment)
        self.env = dict(self.usual_env)
        self.mark = f"{record.token}."
        self.scratch = f"{shell.get('HOME', '/tmp').rstrip('/')}/.seatrial-{record.token}"
        self.axes: Mapping[str, str] = {}
        self.facts = {"E2E_SCENARIO": record.scenario}
        self.is_kept: Callable[[], bool] = lambda: False
        self.shared: dict[type, tuple[object, list[str]]] = {}
        """Each shared value by its type, with the evidence of the step that shared it."""
        self.lasting: Json = {}
        """Those that a later run can take up, as plain data, by their type's name."""
        self.run_cache = RunCache(journal.redactor)
        self.secrets: dict[str, str | Outcome] = {}
        self.planted: dict[str, str] = {}
        self.credentials = SecretSet()
        """The secrets that the product is given, as opposed to all that are redacted."""
        self.printed_secrets: dict[str, list[str]] = {}
        self.keeps_output = True
        self.ends_processes = True
        self.listeners: list[Listener] = []
        self.unrehearsed = {s.id for p in self.packs if not p.rehearsal for s in p.cleanups}
        """The steps of packs with no stand-in, for which a rehearsal is the user's own machine."""
        self._ledger = ledger
        self._env_of_cleanup: dict[int, dict[str, str]] = {}
        self._numbers = count(1)
        self._commands = count(1)
        self._visit = new_token()[:4]  # an earlier visit's daemons still carry their marks
        for name, value in machine.secrets.items():
            journal.redactor.secrets.add(name, value)

    def use(self, run_settings: RunSettings) -> None:
        """Take these settings, under those of the machine's stand-ins."""
        self.run_settings = run_settings
        defaults = {setting.key: setting.default for setting in self.catalog.settings}
        self.settings = {**defaults, **run_settings.settings, **self.machine.settings}
        self.unknown_settings = run_settings.unknown_settings - self.machine.settings.keys()
        for setting in self.catalog.settings:
            value = self.settings[setting.key]
            if setting.kind in ("path", "program") and isinstance(value, str):
                self.settings[setting.key] = self.machine.expand(value)

    def close(self) -> None:
        while self.listeners:
            self.listeners.pop().close()

    def adopt(self, plan: ScenarioPlan) -> None:
        """Take on what a plan brings: its manifest, its expected failure and its secrets."""
        self._numbers = count(len(plan.steps) + 1)
        self.axes = plan.axes
        for value in (plan.profile and plan.profile.value, plan.failure):
            if value is not None:
                self.shared[type(value)] = (value, [])
        self.unrehearsed |= plan.unrehearsed
        self.find_secrets(declared_secrets(plan, self.machine.spec.rehearsal, self.run_settings))

    def find_secrets(self, names: Iterable[str]) -> None:
        """Look up the scenario's secrets. One that is missing blocks the step that asks for it."""
        named = self.run_settings.secret_variables
        for name in names:
            secret = self.catalog.secret(name)
            found = self.machine.secrets.get(secret.name) or find_secret(
                secret, self.machine.user_shell, named
            )
            self.secrets[name] = found
            if isinstance(found, str):
                self.add_credential(name, found)

    def continue_numbering(self) -> None:
        """Number new steps after all that an earlier visit may have used."""
        scenario = self.journal.result.scenarios.get(self.record.scenario)
        used = [0, *self.record.pending, *(scenario.steps if scenario else ())]
        self._numbers = count(max(used) + 1)

    def add_credential(self, name: str, value: str) -> None:
        self.credentials.add(name, value)
        self.journal.redactor.secrets.add(name, value)

    def plant(self, name: str, value: str) -> None:
        self.secrets[name] = self.planted[name] = value
        self.add_credential(name, value)
        self.conceal(value)

    def conceal(self, value: str) -> None:
        """Redact a value in this worker, in the run's other workers, and in later commands."""
        self.journal.redactor.secrets.add("", value)
        if self._ledger:
            self._ledger.conceal(self.record, value)
        self.run_cache.conceal(value)

    def without_secrets(self, values: Mapping[str, str]) -> dict[str, str]:
        """For the ledger, with a placeholder for each of the user's secrets.

        A value that holds one in some encoding is left out.
        """
        for name, secret in self._users_secrets().items():
            values = {key: value.replace(secret, f"\0{name}\0") for key, value in values.items()}
        held = self.credentials.names_in
        return {key: value for key, value in values.items() if {*held(value)} <= {*self.planted}}

    def with_secrets(self, values: Mapping[str, str]) -> dict[str, str]:
        """The reverse of `without_secrets`. A value whose secret is not at hand is left out."""
        for name, secret in self._users_secrets().items():
            values = {key: value.replace(f"\0{name}\0", secret) for key, value in values.items()}
        return {key: value for key, value in values.items() if "\0" not in value}

    def unfilled_secrets(self, values: Mapping[str, str]) -> list[str]:
        """The secrets that `with_secrets` would need for these values, and does not have."""
        wanted = {name for value in values.values() for name in _PLACEHOLDER.findall(value)}
        return sorted(wanted - self._users_secrets().keys())

    def _users_secrets(self) -> dict[str, str]:
        shell = self._ledger and self._ledger.header.shell
        variables = {name: os.environ.get(name, "") for name in (shell.hashes if shell else ())}
        declared = {name: value for name, value in self.secrets.items() if name not in self.planted}
        found = {**declared, **{k: v for k, v in variables.items() if k not in declared}}
        return {k: v for k, v in found.items() if isinstance(v, str) and len(v) >= SHORTEST_SECRET}

    def env_of(self, deferred: PendingCleanup) -> dict[str, str]:
        """The product's environment as it was when this cleanup was recorded."""
        changed = self._env_of_cleanup.get(deferred.number) or self.with_secrets(deferred.env)
        return self.usual_env | changed

    @property
    def changed_env(self) -> dict[str, str]:
        return {k: v for k, v in self.env.items() if self.usual_env.get(k) != v}

    def make_lasting(self, value: object) -> None:
        from pydantic import TypeAdapter

        data = TypeAdapter(type(value)).dump_python(value, mode="json")
        if names := self.credentials.names_in(json.dumps(data)):
            raise ValueError(f"a lasting value is stored on disk, so it cannot hold {names[0]}")
        self.lasting[_name_of(type(value))] = data

    def shared_value(self, kind: type) -> tuple[object, list[str]]:
        if kind not in self.shared and _name_of(kind) in self.lasting:
            from pydantic import TypeAdapter

            stored = self.lasting[_name_of(kind)]
            self.shared[kind] = (TypeAdapter[object](kind).validate_python(stored), [])
        return self.shared.get(kind, (None, []))

    def add_step(self, step_id: str, kind: Kind, description: str) -> int:
        number = next(self._numbers)
        self.announce(number, step_id, kind, description)
        return number

    def announce(self, number: int, step_id: str, kind: Kind, description: str) -> None:
        scenario = self.record.scenario
        self.journal.append(
            StepAdded(
                scenario=scenario, number=number, id=step_id, kind=kind, description=description
            )
        )

    def defer(self, label: str, handler: str, arguments: Json) -> None:
        assert self._ledger is not None, "only a run can make things"
        stored = json.dumps(arguments)
        if names := self.credentials.names_in(stored):
            raise ValueError(f"a cleanup is stored on disk, so it cannot hold {names[0]}")
        label = self.journal.redactor.redact(label)
        number = self.add_step(handler, Kind.CLEANUP, label)
        # Read back, so that the handler gets now just what it would get from `clean`.
        deferred = PendingCleanup(
            number=number,
            label=label,
            handler=handler,
            arguments=json.loads(stored),
            folder=str(Path.cwd()),
            env=self.without_secrets(self.changed_env),
            settings=storable_settings(self.run_settings.settings) if self.record.kept else None,
        )
        self._env_of_cleanup[number] = self.changed_env
        self._ledger.defer(self.record, deferred)

    def settle(self, deferred: PendingCleanup) -> None:
        assert self._ledger is not None
        self._ledger.settle(self.record, deferred.number)

    def command_started(self) -> str:
        """A mark for a new command. `clean` ends the commands that are on record as running."""
        mark = f"{self.mark}{self._visit}-{next(self._commands)}."
        # The final cleanup ends them anyway, so this matters only if another comes before it.
        if (
            self._ledger
            and self.ends_processes
            and (len(self.record.pending) > 1 or self.record.kept)
        ):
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


def _name_of(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"
