"""Turns a run's result into its exit code."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from fnmatch import fnmatchcase

from ..enums import RunStatus, Tier, Verdict
from ..outcome import MISSING_SHARD
from .results import RunResult, ScenarioResult, StepResult


class Exit(IntEnum):
    """The exit codes of every command."""

    PASSED = 0
    FAILED = 1
    USAGE = 2
    INCOMPLETE = 3
    INTERRUPTED = 130
    TERMINATED = 143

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

    @classmethod
    def of(cls, run: RunResult) -> "ExitPolicy":
        """The policy with which that run was made."""
        return cls(run.allow_blocked, run.require_tier)

    def decide(self, run: RunResult) -> Decision:
        """The run's exit code."""
        if run.status in (RunStatus.INTERRUPTED, RunStatus.TERMINATED):
            return Decision(Exit.of(run.status))
        if run.verdict is Verdict.FAIL:
            return Decision(Exit.FAILED, run.problem)
        scenarios = run.scenarios.values()
        passing = [s for s in scenarios if any(check.outcome.passed for check in s.checks)]
        for scenario in passing:
            if self.require_tier and scenario.qualifier:
                why = f"{scenario.id} ran with {scenario.qualifier}, which satisfies no tier."
                return Decision(Exit.INCOMPLETE, why)
            if self.require_tier and scenario.tier.weaker_than(self.require_tier):
                why = f"{scenario.id} ran at tier {scenario.tier}; {self.require_tier} is required."
                return Decision(Exit.INCOMPLETE, why)
        if run.verdict is Verdict.PASS:
            return Decision(Exit.PASSED)
        if not self.allow_blocked or run.status is not RunStatus.FINISHED:
            return Decision(Exit.INCOMPLETE)
        for scenario in scenarios:
            for step in scenario.counted_steps:
                if not step.outcome.passed and not self.allows(scenario, step):
                    why = f"--allow-blocked does not cover {step.id} ({step.outcome.reason})."
                    return Decision(Exit.INCOMPLETE, why)
        if not passing:
            return Decision(Exit.INCOMPLETE, "Every gap is allowed, but no check passed.")
        return Decision(Exit.PASSED, "--allow-blocked covers every gap.")

    def allows(self, scenario: ScenarioResult, step: StepResult) -> bool:
        """Whether the user expects this step to be blocked or not executed."""
        outcome = step.outcome
        names = [scenario.id, *scenario.plan["aliases"], step.id, outcome.reason, outcome.follows]
        if outcome.reason == MISSING_SHARD:  # it may have failed, which no allowance foresaw
            return MISSING_SHARD in map(str.casefold, self.allow_blocked)
        return any(
            fnmatchcase(name.casefold(), pattern.casefold())
            for name in filter(None, names)
            for pattern in self.allow_blocked
        )
