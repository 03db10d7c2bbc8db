"""Groups a run's failures by cause, across its checks and scenarios."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..enums import Cause, Kind, Verdict
from ..journal.known_failures import KnownFailure, matching_entry
from ..journal.results import RunResult, ScenarioResult, StepResult
from ..outcome import Outcome
from .causes import Signature, signature_of

_EARLIER_CHECK = "earlier-check"


@dataclass(frozen=True)
class Failure:
    """One failed step, with all that triage needs of it."""

    scenario: str
    id: str
    number: int
    signature: Signature
    outcome: Outcome
    is_cleanup: bool = False
    owner: str = ""
    markers: Sequence[str] = ()
    """The FAIL lines that its script printed."""
    not_run: int = 0
    """How many checks did not run because of it."""
    known: KnownFailure | None = None

    def entry_among(
        self, entries: Iterable[KnownFailure], aliases: Sequence[str]
    ) -> KnownFailure | None:
        """The first of these known failures that describes it."""
        if self.is_cleanup:
            return None
        names = [self.scenario, *aliases]
        return matching_entry(entries, names, self.id, self.outcome, self.markers)


@dataclass(frozen=True)
class FailureGroup:
    """Failures that have one cause, in the order of the plan. The first stands for them all."""

    failures: Sequence[Failure]

    @property
    def first(self) -> Failure:
        return self.failures[0]

    @property
    def summary(self) -> str:
        """The root message."""
        return self.first.signature.summary

    @property
    def known(self) -> KnownFailure | None:
        """The entry that excuses it. A group never mixes known failures with others."""
        return self.first.known

    @property
    def cause(self) -> Cause | None:
        return self.first.outcome.cause

    @property
    def owner(self) -> str:
        """The owner of its known failure, or else those of its checks."""
        if self.known and self.known.owner:
            return self.known.owner
        return ", ".join(dict.fromkeys(f.owner for f in self.failures if f.owner))

    @property
    def scenarios(self) -> list[str]:
        return list(dict.fromkeys(failure.scenario for failure in self.failures))

    @property
    def check_ids(self) -> list[str]:
        return list(dict.fromkeys(failure.id for failure in self.failures))

    @property
    def not_run(self) -> int:
        """How many checks did not run because of it."""
        return sum(failure.not_run for failure in self.failures)

    @property
    def extent(self) -> str:
        """Such as "24 failures in 3 scenarios; 40 checks not run"."""
        where = f" in {len(self.scenarios)} scenarios" if self.scenarios[1:] else ""
        not_run = f"; {count(self.not_run, 'check')} not run" if self.not_run else ""
        return f"{count(len(self.failures), 'failure')}{where}{not_run}"


def count(number: int, noun: str) -> str:
    """Such as "1 run" or "2 runs"."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def failure_groups(run: RunResult) -> list[FailureGroup]:
    """The run's failures by cause. The largest group is first, and known failures are last."""
    return group_failures(f for scenario in run.scenarios.values() for f in failures_of(scenario))


def step_of(run: RunResult, failure: Failure) -> StepResult:
    """The whole result of a step that failed in this run."""
    return run.scenarios[failure.scenario].steps[failure.number]


def failures_of(scenario: ScenarioResult) -> list[Failure]:
    """A scenario's failed steps."""
    not_run = _not_run_because_of(scenario)
    return [
        Failure(
            scenario.id,
            step.id,
            step.number,
            signature_of(scenario.id, step.id, step.outcome, step.last_error),
            step.outcome,
            step.kind is Kind.CLEANUP,
            step.owner,
            step.failed_markers,
            not_run[step.number],
            step.known,
        )
        for step in scenario.failures
    ]


def group_failures(failures: Iterable[Failure]) -> list[FailureGroup]:
    """Join the failures that have one cause, or one symptom in one check, or one filed issue."""
    failures = list(failures)
    parents = list(range(len(failures)))
    first_with: dict[tuple[str, ...], int] = {}

    def root(index: int) -> int:
        while parents[index] != index:
            index = parents[index]
        return index

    for index, failure in enumerate(failures):
        signature = failure.signature
        keys = [("cause", signature.cause), ("symptom", failure.id, signature.symptom)]
        for key in [("issue", failure.known.issue)] if failure.known else keys:
            low, high = sorted((root(first_with.setdefault(key, index)), root(index)))
            parents[high] = low
    members: dict[int, list[Failure]] = {}
    for index, failure in enumerate(failures):
        members.setdefault(root(index), []).append(failure)
    groups = map(FailureGroup, members.values())
    return sorted(groups, key=lambda group: (bool(group.known), -len(group.failures)))


def _not_run_because_of(scenario: ScenarioResult) -> Counter[int]:
    """For each failed step's number, how many checks it kept from running."""
    counts, by_id, by_suite = Counter[int](), dict[str, int](), dict[str | None, int]()
    for step in scenario.counted_steps:
        if step.verdict is Verdict.FAIL:
            by_id[step.id] = step.number
            by_suite.setdefault(step.suite, step.number)
        elif step.kind is Kind.CHECK and step.outcome.follows in by_id:
            counts[by_id[step.outcome.follows]] += 1
        elif step.outcome.reason == _EARLIER_CHECK and step.suite in by_suite:
            counts[by_suite[step.suite]] += 1
    return counts
