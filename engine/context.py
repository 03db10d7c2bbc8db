"""The `ctx` that every step is given."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, NoReturn, TypeVar, cast

from ..clients.targets import Cancelled, Effect, Process, Target
from .access import GuardedTarget
from .events import BuildRecorded, Remarked, RetryScheduled, TierLowered
from .expectations import Expectation
from .outcome import Outcome
from .polling import PollPolicy, poll
from .retry import FailureClass, Idempotence, RetryLog, RetryOutcome, RetryPolicy
from .session import Session
from .steps import Policy, Step
from .tally import Tally
from .vocabulary import Cause, Tier

T = TypeVar("T")

COMMAND_CLEANUP = "cleanup.command"


class Context:
    def __init__(self, session: Session, tally: Tally) -> None:
        self._session = session
        self._tally = tally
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

    # Secrets

    def secret(self, name: str) -> str:
        found = self._session.secrets.get(name)
        if found is None:
            self._tally.misuse(f'{name} is not declared; add .secrets("{name}") to the scenario')
        if isinstance(found, Outcome):
            self._tally.end(found)
        return found

    def plant_secret(self, name: str, value: str) -> None:
        """Declare a secret that the run made up, so that it is redacted and searched for."""
        self._session.secrets[name] = value
        self._session.add_credential(name, value)

    def conceal(self, value: str) -> None:
        """Redact a secret that the product made for itself. Do it before anything prints it."""
        self._session.journal.redactor.secrets.add("", value)

    @property
    def secrets(self) -> Mapping[str, str]:
        """Every secret that this scenario has declared or planted."""
        return {k: v for k, v in self._session.secrets.items() if isinstance(v, str)}

    def secrets_in(self, dump: str) -> list[str]:
        """The names of this scenario's secrets that `dump` holds, in any encoding."""
        self._tally.require_whole(dump)
        self._require_secrets()
        return self._session.credentials.names_in(dump)

    def secrets_printed(self) -> dict[str, list[str]]:
        """Each command of this scenario that has printed a secret into its evidence, and which."""
        self._require_secrets()
        return dict(self._session.printed_secrets)

    def _require_secrets(self) -> None:
        if not self.secrets:
            self._tally.misuse("this scenario has no secret, so a search for one cannot fail")

    # What steps pass on

    @property
    def facts(self) -> Mapping[str, str]:
        """The content of `context.env`, so far."""
        return dict(self._session.facts)

    def export(self, **facts: object) -> None:
        self._tally.require_access()
        for name, value in facts.items():
            if "\n" in str(value) or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                self._tally.misuse(f"the fact {name} does not fit on a NAME=value line")
            self._session.facts[name] = str(value)

    def share(self, value: object, *, cite: bool = False) -> None:
        """Keep a value for later steps, which ask for it by its type.

        With `cite`, each step that takes it lists this step's evidence beside its own.
        """
        self._tally.require_access()
        self._session.shared[type(value)] = (value, self._tally.evidence.paths if cite else [])

    def shared(self, kind: type[T]) -> T:
        if (value := self.shared_if_any(kind)) is None:
            self._tally.misuse(f"no earlier step of this scenario shared a {kind.__name__}")
        return value

    def shared_if_any(self, kind: type[T]) -> T | None:
        value, evidence = self._session.shared.get(kind, (None, list[str]()))
        self._tally.cited += evidence
        return cast(T | None, value)

    def record_build(self, **facts: object) -> None:
        """Say what is being tested: a commit, a version, a digest."""
        self._tally.require_access()
        self._session.journal.append(BuildRecorded(scenario=self._scenario, build=facts))

    def lower_tier(self, tier: Tier) -> None:
        """Say that something scripted stands in for a real service in this run."""
        self._tally.require_access()
        self._session.journal.append(TierLowered(scenario=self._scenario, tier=Tier(tier)))

    # The machine

    def setting(self, key: str) -> Any:
        if key not in self._session.settings:
            self._tally.misuse(f"no pack declares the setting {key}")
        return self._session.settings[key]

    @property
    def disposable(self) -> bool:
        """Whether the operator allows this target's own install to be replaced."""
        return self._session.machine.spec.disposable

    @property
    def target_name(self) -> str:
        """As the operator wrote it, for a remedy that names an option."""
        return self._session.machine.spec.name

    @property
    def is_remote(self) -> bool:
        return self._session.machine.spec.remote is not None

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

    # Trying again, and waiting

    def retry(
        self,
        policy: RetryPolicy,
        attempt: Callable[[], T],
        classify: Callable[[T], FailureClass | None],
        *,
        reconcile: Callable[[], bool] | None = None,
        describe: Callable[[T], str] = str,
    ) -> T:
        """The first value that `classify` finds no failure in. With none, the step fails."""
        self._require_declared(policy)
        log = RetryLog(policy)
        read_only = policy.idempotence is Idempotence.READ_ONLY
        try:
            while True:
                try:
                    with self._tally.only_reading() if read_only else nullcontext():
                        value = attempt()
                    failure = classify(value)
                    failure = None if failure is None else FailureClass(failure)
                except BaseException:
                    log.add(FailureClass.DETERMINISTIC)
                    raise
                if not log.add(failure, reconcile):
                    break
                self._back_off(policy, len(log.attempts))
        finally:
            self._tally.retries.append(log.record())
        if failure is None:
            return value
        external = failure is FailureClass.TRANSIENT_EXTERNAL
        tries = (
            f" after {len(log.attempts)} attempts" if log.outcome is RetryOutcome.EXHAUSTED else ""
        )
        self.fail(
            f"{policy.id} ended {log.outcome}{tries}: {failure}",
            cause=Cause.EXTERNAL if external else Cause.PRODUCT,
            expected=f"{policy.operation} succeeds",
            observed=describe(value),
        )

    def poll(
        self,
        policy: PollPolicy,
        probe: Callable[[], T],
        ready: Callable[[T], bool],
        *,
        terminal: Callable[[T], bool] | None = None,
    ) -> T:
        """The first observation that is ready. With none inside the bound, the step fails."""
        self._require_declared(policy)
        with self._tally.only_reading():
            polled = poll(policy, probe, ready, terminal, self._sleep)
        if polled.ended != "ready":
            self.fail(
                f"{policy.id} ended {polled.ended} at probe {polled.probes}",
                expected=policy.operation,
                observed=str(polled.value),
            )
        return polled.value

    def _require_declared(self, policy: Policy) -> None:
        if policy not in self._tally.step.policies:
            self._tally.misuse(f"{policy.id} is not among this step's declared policies")

    def _back_off(self, policy: RetryPolicy, attempt: int) -> None:
        delay = policy.delay_after(attempt)
        self.note(f"{policy.id}: attempt {attempt} met a transient failure")
        self._session.journal.append(
            RetryScheduled(
                scenario=self._scenario,
                number=self._tally.number,
                operation=policy.id,
                attempt=attempt + 1,
                attempts=policy.attempts,
                delay=delay * self._session.machine.pace,
            )
        )
        self._sleep(delay)

    def _sleep(self, seconds: float) -> None:
        if self._tally.revoked.wait(seconds * self._session.machine.pace):
            raise Cancelled

    @property
    def _scenario(self) -> str:
        return self._session.site.scenario
