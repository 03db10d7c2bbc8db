"""Turns a run's result into its exit code."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from fnmatch import fnmatchcase

from ..enums import RunStatus, Tier, Verdict
from ..outcome import MISSING_SHARD
from .known_failures import KnownFailure, unexpired
from .results import RunResult, ScenarioResult, StepResult


class Exit(IntEnum):
    """The exit codes of every command."""

    PASSED = 0
    """Everything passed, apart from known failures and allowed gaps."""
    FAILED = 1
    """Something failed, or the run could not be recorded."""
    USAGE = 2
    """The command line, an input file or the plan was invalid. Nothing ran."""
    INCOMPLETE = 3
    """Nothing failed, but something was blocked or not executed."""
    INTERRUPTED = 130
    """Ctrl-C stopped the command."""
    TERMINATED = 143
    """SIGTERM or SIGHUP stopped the command."""

    @classmethod
    def of(cls, ending: str) -> "Exit":
        """For a `Verdict`, or for the `RunStatus` of a command that a signal stopped."""
        codes: dict[str, Exit] = {
            Verdict.PASS: cls.PASSED,
            Verdict.FAIL: cls.FAILED,
            RunStatus.INTERRUPTED: cls.INTERRUPTED,
            RunStatus.TERMINATED: cls.TERMINATED,
        }
        return codes.get(ending, cls.INCOMPLETE)


@dataclass(frozen=True)
class Decision:
    """An exit code."""

    code: Exit
    why: str = ""
    """Given where the verdict alone would not explain the code."""


@dataclass(frozen=True)
class ExitPolicy:
    """What the user accepts as success, beyond a plain pass."""

    allow_blocked: Sequence[str] = ()
    require_tier: Tier | None = None
    known_failures: Sequence[KnownFailure] = ()

    @classmethod
    def of(cls, run: RunResult) -> "ExitPolicy":
        """The policy with which that run was made."""
        return cls(run.allow_blocked, run.require_tier, run.known_failures)

    def decide(self, run: RunResult) -> Decision:
        """The run's exit code."""
        if run.status in (RunStatus.INTERRUPTED, RunStatus.TERMINATED):
            return Decision(Exit.of(run.status))
        scenarios = run.scenarios.values()
        failures = [(scenario, step) for scenario in scenarios for step in scenario.failures]
        if run.problem or not all(self.known_entry(run, *failure) for failure in failures):
            return Decision(Exit.FAILED, run.problem)
        passing = [s for s in scenarios if any(check.outcome.passed for check in s.checks)]
        for scenario in [*passing, *(scenario for scenario, _ in failures)]:
            if self.require_tier and scenario.qualifier:
                why = f"{scenario.id} ran with {scenario.qualifier}, which satisfies no tier."
                return Decision(Exit.INCOMPLETE, why)
            if self.require_tier and scenario.tier.weaker_than(self.require_tier):
                why = f"{scenario.id} ran at tier {scenario.tier}; {self.require_tier} is required."
                return Decision(Exit.INCOMPLETE, why)
        if run.verdict is Verdict.PASS:
            return Decision(Exit.PASSED)
        if not (self.allow_blocked or failures) or run.status is not RunStatus.FINISHED:
            return Decision(Exit.INCOMPLETE)
        unrun = (Verdict.BLOCKED, Verdict.NOT_EXECUTED)
        gaps = [(s, step) for s in scenarios for step in s.counted_steps if step.verdict in unrun]
        for scenario, step in gaps:
            if not self.allows(scenario, step):
                why = f"--allow-blocked does not cover {step.id} ({step.outcome.reason})."
                if not self.allow_blocked:
                    why = f"Every failure is known, but {step.id} is {step.verdict}."
                return Decision(Exit.INCOMPLETE, why)
        for scenario in scenarios if failures else ():
            has_gap = any(scenario is each for each, _ in gaps)
            if not has_gap and (scenario.finished is None or not scenario.checks):
                why = f"Every failure is known, but {scenario.id} ran no check or did not finish."
                return Decision(Exit.INCOMPLETE, why)
        excuses = ["Every failure is known."] * bool(failures)
        if gaps and not passing:
            return Decision(Exit.INCOMPLETE, "Every gap is allowed, but no check passed.")
        excuses += ["--allow-blocked covers every gap."] * bool(gaps)
        return Decision(Exit.PASSED if excuses else Exit.INCOMPLETE, " ".join(excuses))

    def known_entry(
        self, run: RunResult, scenario: ScenarioResult, step: StepResult
    ) -> KnownFailure | None:
        """The entry that excuses this step's failure. A failed cleanup is never excused."""
        return scenario.known_entry(step, unexpired(self.known_failures, run.started))

    def allows(self, scenario: ScenarioResult, step: StepResult) -> bool:
        """Whether the user expects this step to be blocked or not executed."""
        outcome = step.outcome
        names = [*scenario.names, step.id, outcome.reason, outcome.follows]
        if outcome.reason == MISSING_SHARD:  # it may have failed, which no allowance foresaw
            return MISSING_SHARD in map(str.casefold, self.allow_blocked)
        return any(
            fnmatchcase(name.casefold(), pattern.casefold())
            for name in filter(None, names)
            for pattern in self.allow_blocked
        )
