"""The faults of the NemoClaw pack, by area, each with the layer or suite that must catch it."""

from collections.abc import Iterator, Sequence

from .....engine import Alteration, Fault, Scenario, Suite
from . import (
    backup,
    bases,
    diagnostics,
    exploration,
    health,
    inference,
    latency,
    lifecycle,
    mcp,
    messaging,
    onboarding,
    security,
    state,
    tunnels,
)
from .builders import FaultGroup

_AREAS = (
    bases,
    onboarding,
    state,
    health,
    inference,
    messaging,
    security,
    lifecycle,
    backup,
    mcp,
    tunnels,
    latency,
    diagnostics,
    exploration,
)


def all_faults(scenarios: Sequence[Scenario], suites: Sequence[Suite]) -> list[Fault]:
    """The listed faults, and one for each suite after which the state is probed again."""
    return [*(fault for area in _AREAS for fault in area.FAULTS), *_after_suites(scenarios, suites)]


def _after_suites(scenarios: Sequence[Scenario], suites: Sequence[Suite]) -> Iterator[Fault]:
    for suite in suites:
        users = [scenario.id for scenario in scenarios if suite.id in scenario.suite_refs]
        if users and not (suite.irreversible or all(step.read_only for step in suite.checks)):
            yield FaultGroup(users[0], suite.id).altered(
                f"sandbox-broken-after-{suite.id.removeprefix('suite.').replace('.', '-')}",
                f"The sandbox is in phase Error once {suite.id} has run.",
                Alteration("sandbox list", '"Ready"', '"Error"'),
                begins=f"{suite.id}.state-intact",
            )
