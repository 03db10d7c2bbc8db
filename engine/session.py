"""What the steps of one scenario share while it runs on one machine."""

import json
import secrets
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from ..clients.targets import Listener
from .catalog import Catalog
from .environment import find_secret, product_environment
from .events import StepAdded
from .journal import Journal
from .known import Known
from .ledger import Deferred, Ledger, Site
from .machines import Machine
from .outcome import Outcome
from .plan import ScenarioPlan
from .secrets import SecretSet
from .vocabulary import Json, Kind


def new_token() -> str:
    return secrets.token_hex(5)


@dataclass(frozen=True, kw_only=True)
class Preferences:
    """What the operator's settings say about how steps run."""

    settings: Mapping[str, object] = field(default_factory=dict[str, object])
    pass_env: Sequence[str] = ()
    secret_variables: Mapping[str, str] = field(default_factory=dict[str, str])
    cleanup_deadline: float = 900


class Session:
    def __init__(
        self,
        catalog: Catalog,
        machine: Machine,
        journal: Journal,
        site: Site,
        ledger: Ledger | None,
        preferences: Preferences,
    ) -> None:
        self.catalog = catalog
        self.machine = machine
        self.journal = journal
        self.site = site
        self.preferences = preferences
        self.settings = {
            **{setting.key: setting.default for setting in catalog.settings},
            **preferences.settings,
            **machine.settings,
        }
        for setting in catalog.settings:
            value = self.settings[setting.key]
            if setting.kind in ("path", "program") and isinstance(value, str):
                self.settings[setting.key] = machine.expand(value)
        shell = machine.target.environment
        if machine.spec.remote:
            journal.redactor.learn_identity(shell)
            journal.redactor.learn_secrets(shell)
        packs = [catalog.packs[name] for name in site.packs if name in catalog.packs]
        self.usual_env = product_environment(
            shell, machine.operator_shell, packs, preferences.pass_env
        )
        self.usual_env.update(machine.environment)
        self.env = dict(self.usual_env)
        self.mark = f"{site.token}."
        self.scratch = f"{shell.get('HOME', '/tmp').rstrip('/')}/.seatrial-{site.token}"
        self.axes: Mapping[str, str] = {}
        self.facts = {"E2E_SCENARIO": site.scenario}
        self.is_kept: Callable[[], bool] = lambda: False
        self.shared: dict[type, tuple[object, list[str]]] = {}
        """Each shared value by its type, with the evidence of the step that shared it."""
        self.lasting: Json = {}
        """Those that a later run can take up, as plain data, by their type's name."""
        self.known_to_run = Known()
        self.secrets: dict[str, str | Outcome] = {}
        self.planted: dict[str, str] = {}
        self.credentials = SecretSet()
        """The secrets that the product is given, as opposed to all that are redacted."""
        self.printed_secrets: dict[str, list[str]] = {}
        self.keeps_output = True
        self.ends_processes = True
        self.listeners: list[Listener] = []
        self._ledger = ledger
        self._numbers = count(1)
        self._commands = count(1)
        self._visit = new_token()[:4]  # an earlier visit's daemons still carry their marks
        for name, value in machine.secrets.items():
            journal.redactor.secrets.add(name, value)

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
        named = self.preferences.secret_variables
        for name in (*plan.secrets, *plan.optional_secrets):
            secret = self.catalog.secret(name)
            if name not in plan.secrets and (self.machine.spec.rehearsal or name not in named):
                continue
            found = self.machine.secrets.get(secret.name) or find_secret(
                secret, self.machine.operator_shell, named
            )
            self.secrets[name] = found
            if isinstance(found, str):
                self.add_credential(name, found)

    def continue_numbering(self) -> None:
        """Number new steps after all that an earlier visit may have used."""
        scenario = self.journal.result.scenarios.get(self.site.scenario)
        used = [0, *self.site.pending, *(scenario.steps if scenario else ())]
        self._numbers = count(max(used) + 1)

    def add_credential(self, name: str, value: str) -> None:
        self.credentials.add(name, value)
        self.journal.redactor.secrets.add(name, value)

    def plant(self, name: str, value: str) -> None:
        self.secrets[name] = self.planted[name] = value
        self.add_credential(name, value)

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
        scenario = self.site.scenario
        self.journal.append(
            StepAdded(
                scenario=scenario, number=number, id=step_id, kind=kind, description=description
            )
        )

    def defer(self, label: str, handler: str, arguments: Json) -> None:
        assert self._ledger is not None, "only a run can make things"
        changed = self.changed_env
        stored = json.dumps([arguments, changed])
        if names := self.credentials.names_in(stored):
            raise ValueError(f"a cleanup is stored on disk, so it cannot hold {names[0]}")
        label = self.journal.redactor.redact(label)
        number = self.add_step(handler, Kind.CLEANUP, label)
        # Read back, so that the handler gets now just what it would get from `clean`.
        deferred = Deferred(
            number=number,
            label=label,
            handler=handler,
            arguments=json.loads(stored)[0],
            folder=str(Path.cwd()),
            env=changed,
        )
        self._ledger.defer(self.site, deferred)

    def settle(self, deferred: Deferred) -> None:
        assert self._ledger is not None
        self._ledger.settle(self.site, deferred.number)

    @contextmanager
    def command_mark(self) -> Generator[str]:
        """A mark for one command, on record for as long as the command runs."""
        mark = f"{self.mark}{self._visit}-{next(self._commands)}."
        if self._ledger and self.ends_processes:
            self._ledger.command_started(self.site, mark)
        try:
            yield mark
        finally:
            if self._ledger:
                self._ledger.command_ended(self.site, mark)


def _name_of(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"
