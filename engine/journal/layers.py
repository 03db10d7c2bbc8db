"""The steps of a result by layer, and a layer's verdict."""

from collections import Counter
from collections.abc import Sequence

from ..enums import Kind, Layer, Verdict
from .results import ScenarioResult, StepResult

BASE = (Layer.BASE,)
ONBOARDING = (Layer.ONBOARDING, Layer.NEGATIVE)
STATE = (Layer.STATE,)
SUITES = (Layer.SUITE,)


def steps_in(scenario: ScenarioResult, layers: Sequence[Layer]) -> list[StepResult]:
    """The steps in these layers that count towards the verdict."""
    return [step for step in scenario.counted_steps if step.layer in layers]


def verdict_of(steps: Sequence[StepResult]) -> Verdict | None:
    """None where nothing was planned. Met requirements alone do not make a layer pass."""
    counted = [s for s in steps if not (s.kind is Kind.REQUIREMENT and s.outcome.passed)]
    return Verdict.of(step.verdict for step in counted) if counted else None


def count_checks(steps: Sequence[StepResult]) -> dict[str, int]:
    """How many checks have each verdict."""
    counts = Counter(step.verdict for step in steps if step.kind is Kind.CHECK)
    return {verdict.value: counts[verdict] for verdict in Verdict}
