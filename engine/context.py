"""The `ctx` that every step is given."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, TypeVar, cast

from ..clients.targets import Effect, Process, Target
from .access import GuardedTarget
from .events import BuildRecorded, MarkersRead, Remarked, StateCaptured, TierLowered
from .evidence import WIRE_SUFFIX
from .expectations import Expectation, is_cut
from .outcome import Outcome
from .results import QUALIFIER
from .session import NOT_RECORDED, Session
from .steps import Step, valid_id
from .tally import Tally
from .trying import Trying
from .vocabulary import Cause, Json, Tier, Verdict

T = TypeVar("T")

COMMAND_CLEANUP = "cleanup.command"


class Context(Trying):
    def __init__(self, session: Session, tally: Tally) -> None:
        super().__init__(session, tally)
        self.target: Target = GuardedTarget(session, tally)

    # Verdicts

    def expect(self, value: object, what: str = "") -> Expectation:
        """Begin an expectation. `what` names the value in a failure's message."""
        return Expectation(self._tally, value, what)

    def fail(
        self, message: str, *, cause: Cause = Cause.PRODUCT, expected: str = "", observed: str = ""
    ) -> NoReturn:
        self._tally.end(Outcome.failed(Cause(cause), message, expected, observed))

    def block(self, reason: str, remedy: str, *, code: str = "") -> NoReturn:
        """End as BLOCKED. The reason code is `code`, or else is made from `reason`."""
        words = re.findall(
            r"[a-z0-9_.]+", self._session.journal.redactor.redact(code or reason).lower()
        )
        slug = "-".join(words[:8]).strip(".") or "blocked"
        self._tally.end(Outcome.blocked(slug, reason, remedy))

    def note(self, title: str, body: str = "") -> None:
        """Add text to this step's evidence."""
        self.target.record(title, body)

    def remark(self, text: str) -> None:
        """Add a sentence to the scenario's reports, for what a reader of its verdict must know."""
        self._tally.require_access()
        self._session.journal.append(Remarked(scenario=self._scenario, text=text))

    def save_capture(self, name: str, document: Json) -> None:
        """Store a record of the product's state as JSON, to which `result.yaml` points."""
        self._tally.require_access()
        path = f"{self._scenario}/captures/{valid_id('a capture', name)}.json"
        files = self._tally.evidence.attach(path, document)
        self._session.journal.append(
            StateCaptured(scenario=self._scenario, id=name, evidence=files)
        )

    def record_markers(self, markers: Sequence[tuple[Verdict, str]]) -> None:
        """List a wrapped script's own results under this step. They decide no verdict."""
        self._tally.require_access()
        number, pairs = self._tally.number, [[verdict, text] for verdict, text in markers]
        event = MarkersRead(scenario=self._scenario, number=number, markers=pairs)
        self._session.journal.append(event)

    # Secrets

    def secret(self, name: str) -> str:
        found = self._own_session.secrets.get(name)
        if found is None:
            self._tally.misuse(f'{name} is not declared; add .secrets("{name}") to the scenario')
        if isinstance(found, Outcome):
            self._tally.end(found)
        return found

    def plant_secret(self, name: str, value: str) -> None:
        """Declare a secret that the run made up, so that it is redacted and searched for."""
        self._session.plant(name, value)

    def is_declared(self, name: str) -> bool:
        """False for an optional secret for which the settings name no variable."""
        return name in self._own_session.secrets

    def is_planted(self, name: str) -> bool:
        return name in self._session.planted

    def conceal(self, value: str) -> None:
        """Redact a secret that the product made for itself. Do it before anything prints it."""
        self._session.conceal(value)

    def redacted(self, text: str) -> str:
        """For text that is to be stored. Whatever a step notes or expects is redacted anyway."""
        return self._session.journal.redactor.redact(text)

    @property
    def secrets(self) -> Mapping[str, str]:
        """Every secret that this scenario has declared or planted."""
        return {k: v for k, v in self._own_session.secrets.items() if isinstance(v, str)}

    def secrets_in(self, dump: str) -> list[str]:
        """The names of this scenario's secrets that `dump` holds, in any encoding."""
        self._require_secrets()
        if self._tally.in_cut_output and is_cut(dump):
            return sorted(self._tally.in_cut_output)
        self._tally.require_whole(dump)
        if not (names := self._session.credentials.names_in(dump)):
            self._tally.outputs.claim_absence(dump, "the search for secrets")
        return names

    def secrets_printed(self) -> dict[str, list[str]]:
        """Each command of this scenario that has printed a secret into its evidence, and which."""
        self._require_secrets()
        return dict(self._session.printed_secrets)

    def _require_secrets(self) -> None:
        if not self.secrets:
            self._tally.misuse("this scenario has no secret, so a search for one cannot fail")

    # What steps pass on

    @property
    def axes(self) -> Mapping[str, str]:
        """The scenario's place in the matrix, such as its platform."""
        return self._own_session.axes

    @property
    def facts(self) -> Mapping[str, str]:
        """The content of `context.env`, so far."""
        return dict(self._own_session.facts)

    @property
    def is_kept(self) -> bool:
        """Whether the instance would be left up if the scenario ended now."""
        return self._session.is_kept()

    def export(self, **facts: object) -> None:
        self._tally.require_access()
        for name, value in facts.items():
            if "\n" in str(value) or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                self._tally.misuse(f"the fact {name} does not fit on a NAME=value line")
            self._session.facts[name] = str(value)

    def share(self, value: object, *, cite: bool = False, lasting: bool = False) -> None:
        """Keep a value for later steps, which ask for it by its type.

        With `cite`, each step that takes it lists this step's evidence beside its own.
        A `lasting` one, a dataclass of plain data, is also there for a run with --reuse.
        """
        self._tally.require_access()
        if lasting:
            self._session.make_lasting(value)
        self._own_session.shared[type(value)] = (value, self._tally.evidence.paths if cite else [])

    def shared(self, kind: type[T]) -> T:
        if (value := self.shared_if_any(kind)) is None:
            self._tally.misuse(f"no earlier step of this scenario shared a {kind.__name__}")
        return value

    def shared_if_any(self, kind: type[T]) -> T | None:
        value, evidence = self._own_session.shared_value(kind)
        self._tally.cited += evidence
        return cast(T | None, value)

    def once(self, key: str, work: Callable[[], T]) -> T:
        """What `work` gave the first scenario of this run to ask, such as a moving ref's commit."""
        return self._session.known_to_run.get(key, work)

    def record_build(self, **facts: object) -> None:
        """Say what is being tested: a commit, a version, a digest."""
        self._tally.require_access()
        self._tally.build.update(facts)
        self._session.journal.append(BuildRecorded(scenario=self._scenario, build=facts))

    def lower_tier(self, tier: Tier) -> None:
        """Say that something scripted stands in for a real service in this run."""
        self._tally.require_access()
        self._session.journal.append(TierLowered(scenario=self._scenario, tier=Tier(tier)))

    def qualify(self, words: str) -> None:
        """Name what of ours is tested in place of the operator's. It is shown with the tier."""
        self.record_build(**{QUALIFIER: words})

    def record_wire(self, document: Json) -> None:
        """Keep what passed between the product and an endpoint of ours: evidence, and --dump."""
        self._tally.require_access()
        name = f"{self._tally.number:02}-{self._tally.step.id}{WIRE_SUFFIX}"
        self._tally.evidence.attach(f"{self._scenario}/evidence/{name}", document)

    # The machine

    @property
    def is_rehearsal(self) -> bool:
        return self._session.machine.spec.rehearsal

    @property
    def faults(self) -> list[str]:
        """The faults asked for, which a pack that is not `rehearsed` plays in its actions."""
        return list(self._session.journal.result.faults)

    def setting(self, key: str) -> Any:
        if key not in self._session.settings:
            self._tally.misuse(f"no pack declares the setting {key}")
        if key in self._session.unknown_settings:
            message = f"The run's value of {key} was not stored. Give it with --set {key}=VALUE."
            self._tally.end(Outcome.not_executed(NOT_RECORDED, message))
        return self._session.settings[key]

    @property
    def disposable(self) -> bool:
        """Whether the operator allows this target's own install to be replaced."""
        spec = self._session.machine.spec
        is_unprotected = spec.rehearsal and self._tally.step.id in self._session.unrehearsed
        return spec.disposable and not is_unprotected

    @property
    def target_name(self) -> str:
        """As the operator wrote it, for a remedy that names an option."""
        return self._session.machine.spec.name

    @property
    def is_remote(self) -> bool:
        return self._session.machine.spec.remote is not None

    @property
    def is_container(self) -> bool:
        """Whether the target is a docker:// container."""
        return (self._session.machine.spec.remote or "").startswith("docker://")

    @property
    def seconds_left(self) -> float:
        """How long a command may still take, by this step's deadline and its phase's."""
        return self._tally.deadline.budget(float("inf"))

    @property
    def token(self) -> str:
        """Ten hex digits unique to this scenario's run, for naming what it makes."""
        return self._session.site.token

    def scratch(self) -> str:
        """A private folder on the target, removed after all other cleanup."""
        self._tally.permit(Effect.MUTATE, "scratch")
        folder = self._session.scratch
        self.target.run(["mkdir", "-p", "-m", "700", folder]).succeeded()
        return folder

    def set_env(self, **variables: str) -> None:
        """Give these variables to every later command of the scenario."""
        self._tally.permit(Effect.MUTATE, "set_env")
        self._session.env = {**self._session.env, **variables}

    def own_processes(self) -> list[Process]:
        """The live processes that this scenario started, however far they detached."""
        return [p for p in self.target.processes() if p.mark.startswith(self._session.mark)]

    def stop_own_processes(self) -> None:
        survivors = self.target.stop_marked(self._session.mark)
        self.expect([p.pid for p in survivors], "the processes that outlived SIGKILL").is_empty()

    def defer(
        self, label: str, undo: Sequence[str | os.PathLike[str]] | Step, /, **arguments: object
    ) -> None:
        """Record a cleanup, before making what it removes: a command, or a `@cleanup` handler."""
        self._tally.require_access()
        if isinstance(undo, Step):
            if self._session.catalog.cleanups.get(undo.id) is not undo:
                self._tally.misuse(f"list {undo.id} in Pack(cleanups=...), so `clean` can find it")
            self._session.defer(label, undo.id, arguments)
        elif isinstance(undo, str) or not undo or arguments:
            self._tally.misuse('a cleanup command is a list of words, such as ["rm", "-f", path]')
        else:
            self._session.defer(
                label, COMMAND_CLEANUP, {"argv": [os.fspath(word) for word in undo]}
            )

    @property
    def _own_session(self) -> Session:
        """For what differs between scenarios, so that `doctor` asks this step again for each."""
        self._tally.is_scenario_specific = True
        return self._session

    @property
    def _scenario(self) -> str:
        return self._session.site.scenario
