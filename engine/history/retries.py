"""Finds the steps that passed only on retry."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..journal.results import RunResult


@dataclass
class PassedOnRetry:
    """How often one step passed, and in which runs (`late_in`) it needed a retry."""

    scenario: str
    id: str
    tier: str
    passes: int = 0
    late_in: list[str] = field(default_factory=list[str])


def passes_on_retry(runs: Sequence[RunResult]) -> list[PassedOnRetry]:
    """The steps that needed a retry to pass, most often first."""
    found: dict[tuple[str, str, str], PassedOnRetry] = {}
    for run, scenario in ((r, each) for r in runs for each in r.scenarios.values()):
        tier = scenario.tier_label + (", with a fault" if run.faults else "")
        for step in scenario.counted_steps:
            if step.outcome.passed and not step.inherited:
                key = scenario.id, step.id, tier
                counts = found.setdefault(key, PassedOnRetry(*key))
                counts.passes += 1
                counts.late_in += [run.id] if step.passed_on_retry else []
    return sorted((each for each in found.values() if each.late_in), key=lambda x: -len(x.late_in))
