"""The little of each run that questions about many runs need."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from ..enums import RunStatus, Verdict
from ..journal.events import Origin
from ..journal.known_failures import KnownFailure
from ..journal.results import RunResult, ScenarioResult
from .comparison import steps_by_id
from .groups import Failure, failures_of

_LETTERS = dict(zip(Verdict, "FBNP", strict=True))
_VERDICTS = {letter: verdict for verdict, letter in _LETTERS.items()}
_GENERATED_NAME = re.compile(r"[0-9a-f]{6,}|\d{4,}")


@dataclass(frozen=True, slots=True)
class ScenarioSummary:
    """One scenario of one run."""

    id: str
    aliases: Sequence[str]
    verdict: Verdict
    tier: str
    """With its qualifier."""
    started: float | None
    seconds: float
    commit: str
    """That of the product, if the scenario recorded one as the build fact `commit`."""
    build: str
    """Its build facts as JSON, which takes less memory than a dictionary."""
    places: Mapping[str, int]
    """The place of each step in `letters`. Runs that have the same plan share it."""
    letters: str
    """A letter for each step's verdict."""
    failures: Sequence[Failure]

    def verdict_of(self, step_id: str) -> Verdict | None:
        """None if the scenario had no such step. A pass that was inherited is NOT_EXECUTED."""
        place = self.places.get(step_id)
        return None if place is None else _VERDICTS[self.letters[place]]


@dataclass(frozen=True)
class RunSummary:
    """One run."""

    id: str
    folder: Path
    started: float
    status: RunStatus
    verdict: Verdict
    problem: str
    target: str
    faults: Sequence[str]
    options: Sequence[str]
    origin: Origin
    known_failures: Sequence[KnownFailure]
    scenarios: Mapping[str, ScenarioSummary] = field(repr=False)

    def values_of(self, option: str) -> list[str]:
        """What the run was given for an option, such as `--set`."""
        return [value for name, value in pairwise(self.options) if name == option]

    def is_comparable_to(self, later: "RunSummary") -> bool:
        """Whether it used the same targets and manifest, and no fault that the later run lacks."""
        return self.conditions == later.conditions and set(self.faults) <= set(later.faults)

    @property
    def conditions(self) -> tuple[str, ...]:
        """Its targets and manifest. CI often gives a container or a host a new name in each job."""
        targets = sorted(_GENERATED_NAME.sub("", self.target).split(", "))
        return *targets, *self.values_of("--manifest")


def summarise(run: RunResult, folder: Path) -> RunSummary:
    """The summary of the run in this folder."""
    return RunSummary(
        run.id,
        folder,
        run.started or 0,
        run.status,
        run.verdict,
        run.problem,
        run.target,
        run.faults,
        run.options,
        run.origin,
        run.known_failures,
        {scenario.id: _scenario(scenario) for scenario in run.scenarios.values()},
    )


def _scenario(scenario: ScenarioResult) -> ScenarioSummary:
    verdicts = {
        name: Verdict.NOT_EXECUTED if step.inherited and step.outcome.passed else step.verdict
        for name, step in steps_by_id(scenario).items()
    }
    return ScenarioSummary(
        scenario.id,
        scenario.plan["aliases"],
        scenario.verdict,
        scenario.tier_label,
        scenario.started,
        scenario.seconds,
        str(scenario.build.get("commit") or ""),
        json.dumps(scenario.build),
        {name: place for place, name in enumerate(verdicts)},
        "".join(_LETTERS[verdict] for verdict in verdicts.values()),
        failures_of(scenario),
    )
