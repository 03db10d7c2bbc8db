"""Every way in which the rehearsal can be broken, and where each must be caught."""

from collections.abc import Iterator, Sequence

from .....engine import Alteration, Fault, Scenario, Suite
from . import (
    bases,
    captures,
    health,
    inference,
    lifecycle,
    messaging,
    onboarding,
    security,
    smoke,
    state,
)
from . import troubleshooting as support
from .builders import altered

_AREAS = (
    bases,
    onboarding,
    state,
    smoke,
    health,
    inference,
    messaging,
    security,
    lifecycle,
    captures,
    support,
)


def all_faults(scenarios: Sequence[Scenario], suites: Sequence[Suite]) -> list[Fault]:
    return [*(fault for area in _AREAS for fault in area.FAULTS), *_aftermaths(scenarios, suites)]


def _aftermaths(scenarios: Sequence[Scenario], suites: Sequence[Suite]) -> Iterator[Fault]:
    """For each suite after which the expected state is probed again."""
    broken = Alteration("sandbox list", '"Ready"', '"Error"')
    for suite in suites:
        users = [scenario.id for scenario in scenarios if suite.id in scenario.suite_refs]
        if users and not (suite.irreversible or all(step.read_only for step in suite.checks)):
            short = suite.id.removeprefix("suite.").replace(".", "-")
            about = f"The sandbox is in phase Error once {suite.id} has run."
            begins = f"{suite.id}.state-intact"
            yield altered(
                f"sandbox-broken-after-{short}", about, users[0], suite.id, broken, begins=begins
            )
