"""The `ctx` that every step is given."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, TypeVar, cast

from ...clients.targets import Effect, Process, Target
from ...clients.targets.models import Word, words_of
from ...clients.targets.output import is_cut
from ..authoring.steps import Step, valid_id
from ..enums import Cause, Json, Tier, Verdict
from ..journal.events import (
    BuildRecorded,
    MarkersRead,
    Remarked,
    StateCaptured,
    TierLowered,
)
from ..journal.results import QUALIFIER, WARNING
from ..journal.writer import WIRE_SUFFIX
from ..outcome import Outcome
from ..workers.background_failures import current_step
from .expecting.expectations import Expectation
from .guarded_target import GuardedTarget
from .repeating import Repeating
from .services import Readiness, Service, last_lines, start_service, stop_service
from .session import NOT_RECORDED, Session
from .step_state import StepState

T = TypeVar("T")

COMMAND_CLEANUP = "cleanup.command"


class Context(Repeating):
    """What a step is given, as `ctx`: the target, expectations, secrets, cleanup and retries.

    Each step gets a new one, whose `target` is a `Target`. It is valid until the step returns,
    fails or passes its deadline. After that, using it raises, and fails a step that had passed.

    An exception in a thread or a future that the step started fails the step, even after it has
    ended. So does a coroutine that is never awaited. A scenario waits 5 s after its cleanup for
    threads that are left, and then fails their steps. Only a daemon thread that does not hold `ctx`
    may keep running.
    """

    def __init__(self, session: Session, state: StepState) -> None:
        super().__init__(session, state)
        self.target: Target = GuardedTarget(session, state)

    # Verdicts

    def expect(self, value: object, what: str = "") -> Expectation:
        """Begin an expectation. `what` names the value in a failure's message."""
        return Expectation(self._state, value, what)

    def fail(
        self, message: str, *, cause: Cause = Cause.PRODUCT, expected: str = "", observed: str = ""
    ) -> NoReturn:
        """End the step as FAIL."""
        self._state.fail(Cause(cause), message, expected, observed)

    def block(self, reason: str, remedy: str, *, code: str = "") -> NoReturn:
        """End as BLOCKED. The reason code is `code`, or else is made from `reason`."""
        words = re.findall(
            r"[a-z0-9_.]+", self._session.journal.redactor.redact(code or reason).lower()
        )
        slug = "-".join(words[:8]).strip(".") or "blocked"
        self._state.end(Outcome.blocked(slug, reason, remedy))

    def note(self, title: str, body: str = "") -> None:
        """Add text to this step's evidence."""
        self.target.record(title, body)

    def remark(self, text: str) -> None:
        """Add a sentence to the scenario's reports, for something that their reader must know."""
        self._state.require_access()
        self._session.journal.append(Remarked(scenario=self._scenario, text=text))

    def warn(self, text: str) -> None:
        """Remark on something that is wrong, but does not fail the check."""
        self.remark(WARNING + text)

    def save_capture(self, name: str, document: Json) -> None:
        """Store a record of the product's state as JSON, to which `result.yaml` points."""
        self._state.require_access()
        path = f"{self._scenario}/captures/{valid_id('a capture', name)}.json"
        files = self._state.evidence.attach(path, document)
        self._session.journal.append(
            StateCaptured(scenario=self._scenario, id=name, evidence=files)
        )

    def record_markers(self, markers: Sequence[tuple[Verdict, str]]) -> None:
        """List a wrapped script's own results under this step. They decide no verdict."""
        self._state.require_access()
        number, pairs = self._state.number, [[verdict, text] for verdict, text in markers]
        event = MarkersRead(scenario=self._scenario, number=number, markers=pairs)
        self._session.journal.append(event)

    # Secrets

    def secret(self, name: str) -> str:
        """The value of a declared secret. The step is BLOCKED if the secret is not set."""
        found = self._own_session.secrets.by_name.get(name)
        if found is None:
            self._state.misuse(f'{name} is not declared; add .secrets("{name}") to the scenario')
        if isinstance(found, Outcome):
            self._state.end(found)
        return found

    def plant_secret(self, name: str, value: str) -> None:
        """Declare a secret that the run made up, so that it is redacted and searched for."""
        self._session.secrets.plant(name, value)

    def is_declared(self, name: str) -> bool:
        """Whether the scenario has this secret. An optional one must be named in the settings."""
        return name in self._own_session.secrets.by_name

    def is_planted(self, name: str) -> bool:
        """Whether the run made this secret up."""
        return name in self._session.secrets.planted

    def conceal(self, value: str) -> None:
        """Redact a secret that the product made for itself. Do it before anything prints it."""
        self._session.conceal(value)

    def redacted(self, text: str) -> str:
        """The text as it may be stored. Notes and expectations are redacted without this."""
        return self._session.journal.redactor.redact(text)

    @property
    def secrets(self) -> Mapping[str, str]:
        """Every secret that this scenario has declared or planted."""
        found = self._own_session.secrets.by_name
        return {k: v for k, v in found.items() if isinstance(v, str)}

    def secrets_in(self, dump: str) -> list[str]:
        """The names of this scenario's secrets that `dump` holds, in any encoding."""
        self._require_secrets()
        if self._state.in_cut_output and is_cut(dump):
            return sorted(self._state.in_cut_output)
        self._state.require_whole(dump)
        if not (names := self._session.secrets.credentials.names_in(dump)):
            self._state.outputs.claim_absence(dump, "the search for secrets")
        return names

    def secrets_printed(self) -> dict[str, list[str]]:
        """The commands of this scenario that have printed secrets, each with the secrets' names."""
        self._require_secrets()
        return dict(self._session.secrets.printed)

    def _require_secrets(self) -> None:
        if not self.secrets:
            self._state.misuse("this scenario has no secret, so a search for one cannot fail")

    # What steps pass on

    @property
    def axes(self) -> Mapping[str, str]:
        """The scenario's place in the matrix, such as its platform."""
        return self._own_session.axes

    @property
    def facts(self) -> Mapping[str, str]:
        """What steps have exported so far, each as text."""
        return dict(self._own_session.facts)

    @property
    def is_kept(self) -> bool:
        """Whether the instance would be left up if the scenario ended now."""
        return self._session.is_kept()

    def export(self, **facts: object) -> None:
        """Give later steps these facts, as text in `ctx.facts`. `context.env` records them."""
        self._state.require_access()
        for name, value in facts.items():
            if "\n" in str(value) or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                self._state.misuse(f"the fact {name} needs a plain name and a value of one line")
            self._session.facts[name] = str(value)

    def share(self, value: object, *, cite: bool = False, lasting: bool = False) -> None:
        """Keep a value for later steps, which ask for it by its type.

        With `cite`, each step that takes it lists this step's evidence beside its own.
        A `lasting` one, a dataclass of plain data, is also there for a run with --reuse. It is
        stored under its top package and its name. If you rename it, set the class variable
        `stored_name` to the old name.
        """
        self._state.require_access()
        evidence = self._state.evidence.paths if cite else []
        self._own_session.shared.put(value, evidence, lasting=lasting)

    def shared(self, kind: type[T]) -> T:
        """The value of this type that an earlier step shared. The step fails if there is none."""
        if (value := self.shared_if_any(kind)) is None:
            self._state.misuse(f"no earlier step of this scenario shared a {kind.__name__}")
        return value

    def shared_if_any(self, kind: type[T]) -> T | None:
        """The value of this type that an earlier step shared, or None."""
        value, evidence = self._own_session.shared.get(kind)
        self._state.cited += evidence
        return cast(T | None, value)

    def once(self, key: str, work: Callable[[], T]) -> T:
        """The result of `work`, computed once for the whole run, such as a branch's commit.

        Parallel scenarios may each call `work`, and all get the first result.
        """
        return self._session.run_cache.get(key, work)

    def record_build(self, **facts: object) -> None:
        """Say what is being tested: a commit, a version, a digest."""
        self._state.require_access()
        self._state.build.update(facts)
        self._session.journal.append(BuildRecorded(scenario=self._scenario, build=facts))

    def lower_tier(self, tier: Tier) -> None:
        """Say that something scripted stands in for a real service in this run."""
        self._state.require_access()
        self._session.journal.append(TierLowered(scenario=self._scenario, tier=Tier(tier)))

    def qualify(self, words: str) -> None:
        """Name what was tested in place of the user's own, such as a probe plugin.

        It is shown with the tier, and stored as `tested_with`.
        """
        self.record_build(**{QUALIFIER: words})

    def record_wire(self, document: Json) -> None:
        """Store the traffic between the product and a recording endpoint, also for --dump."""
        self._state.require_access()
        name = f"{self._state.number:02}-{self._state.step.id}{WIRE_SUFFIX}"
        self._state.evidence.attach(f"{self._scenario}/evidence/{name}", document)

    # The machine

    @property
    def is_rehearsal(self) -> bool:
        """Whether the product is a stand-in."""
        return self._session.machine.spec.rehearsal

    @property
    def faults(self) -> list[str]:
        """The names given with --fault, for a pack that injects its faults in its own actions."""
        return list(self._session.journal.result.faults)

    def setting(self, key: str) -> Any:
        """The value of a setting that a pack declares."""
        if key not in self._session.settings:
            self._state.misuse(f"no pack declares the setting {key}")
        if key in self._session.unknown_settings:
            message = f"The run's value of {key} was not stored. Give it with --set {key}=VALUE."
            self._state.end(Outcome.not_executed(NOT_RECORDED, message))
        return self._session.settings[key]

    @property
    def disposable(self) -> bool:
        """Whether the user allows this target's own install to be replaced."""
        spec = self._session.machine.spec
        is_unprotected = spec.rehearsal and self._state.step.id in self._session.unrehearsed
        return spec.disposable and not is_unprotected

    @property
    def target_name(self) -> str:
        """The target as the user wrote it, for use in a remedy."""
        return self._session.machine.spec.name

    @property
    def is_remote(self) -> bool:
        """Whether the target is an ssh:// or a docker:// one."""
        return self._session.machine.spec.remote is not None

    @property
    def is_container(self) -> bool:
        """Whether the target is a docker:// container."""
        return (self._session.machine.spec.remote or "").startswith("docker://")

    @property
    def seconds_left(self) -> float:
        """How long a command may still take, by this step's deadline and its phase's."""
        return self._state.deadline.budget(float("inf"))

    @property
    def token(self) -> str:
        """Ten hex digits unique to this scenario's run, for naming what it makes."""
        return self._session.record.token

    def scratch(self) -> str:
        """The scenario's private folder on the target, which is removed after all other cleanup."""
        self._state.permit(Effect.MUTATE, "scratch")
        folder = self._session.scratch
        if not self._session.has_scratch:
            self.target.run(["mkdir", "-p", "-m", "700", folder]).succeeded()
            self._session.has_scratch = True
        return folder

    def set_env(self, **variables: str | int) -> None:
        """Give these variables to every later command of the scenario."""
        self._state.permit(Effect.MUTATE, "set_env")
        self._session.env = self._session.env | {k: str(v) for k, v in variables.items()}

    def free_port(self) -> int:
        """A loopback port of the target on which nothing listens, and which no other run has."""
        return self.target.free_ports(1)[0]

    def start(
        self,
        argv: Sequence[Word],
        *,
        ready: Readiness = None,
        timeout: float = 30,
        env: Mapping[str, str | int] | None = None,
        cwd: str | None = None,
    ) -> Service:
        """Start a program in the background on the target, and wait until it is ready.

        `ready` is a port that it opens, a text that it prints, or a function that becomes true.
        The step fails if the program exits first, or is not ready after `timeout` seconds.
        It is stopped when the scenario ends. The end of its output is added to the evidence of each
        step that fails, so keep it in the foreground. One that detaches is still stopped. A program
        that is not installed, or a `ready` port that is taken, makes the step BLOCKED.
        """
        session, state = self._session, self._state

        def target() -> Target:
            return GuardedTarget(session, current_step() or state)

        service, is_ready = start_service(self, target, argv, ready, env or {}, cwd)
        session.services[service] = words_of(argv)[0]
        failure = f"{words_of(argv)[0]} was not ready"
        self._wait(is_ready, timeout, failure, lambda: last_lines(service))
        return service

    def own_processes(self) -> list[Process]:
        """The live processes that this scenario started, however far they detached."""
        return [p for p in self.target.processes() if p.mark.startswith(self._session.mark)]

    def stop_own_processes(self) -> None:
        """End the processes that this scenario started. The step fails if one survives."""
        survivors = self.target.stop_marked(self._session.mark)
        self.expect([p.pid for p in survivors], "the processes that outlived SIGKILL").is_empty()

    def defer(self, label: str, undo: Sequence[Word] | Step, /, **arguments: object) -> None:
        """Record a cleanup, before making what it removes: a command, or a `@cleanup` handler.

        Cleanups run newest first, even after a kill. Let each succeed if the thing is absent.
        """
        self._state.require_access()
        if isinstance(undo, Step):
            if self._session.catalog.cleanups.get(undo.id, stop_service) is not undo:
                self._state.misuse(f"list {undo.id} in Pack(cleanups=...), so `clean` can find it")
            self._session.defer(label, undo.id, arguments)
        elif isinstance(undo, str) or not undo or arguments:
            self._state.misuse('a cleanup command is a list of words, such as ["rm", "-f", path]')
        else:
            self._session.defer(label, COMMAND_CLEANUP, {"argv": list(words_of(undo))})

    @property
    def _own_session(self) -> Session:
        """The session, for what differs between scenarios. `doctor` then caches no result."""
        self._state.is_scenario_specific = True
        return self._session

    @property
    def _scenario(self) -> str:
        return self._session.record.scenario
