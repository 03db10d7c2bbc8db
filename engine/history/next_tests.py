"""Which scenarios would add the most coverage of the real product."""

from dataclasses import dataclass

from ..enums import Json
from .coverage import Axis, Coverage

_PARTS = {Axis.BASES: "base", Axis.PROFILES: "profile", Axis.SUITES: "suite"}
MOST_NEXT = 10


@dataclass(frozen=True)
class NextTest:
    """A scenario, and what a pass of it would add to those before it."""

    scenario: str
    adds: dict[str, list[str]]
    """The IDs of the bases, profiles and suites, by their kind."""

    @property
    def gain(self) -> str:
        """Such as "1 base, 4 suites"."""
        return ", ".join(
            f"{len(ids)} {kind}{'s' * (len(ids) > 1)}" for kind, ids in self.adds.items()
        )

    def document(self) -> Json:
        """What `coverage --json` prints of it."""
        return {"scenario": self.scenario, "adds": self.adds}


def next_tests(coverage: Coverage, limit: int = MOST_NEXT) -> list[NextTest]:
    """Each in turn has the most parts that have not passed on a real product, or in one before."""
    untested: dict[str, set[tuple[str, str]]] = {name: set() for name in coverage.items[Axis.PLANS]}
    for axis, kind in _PARTS.items():
        for item in coverage.items[axis].values():
            for name in () if item.passed(real=True) else item.scenarios:
                untested[name].add((kind, item.id))
    found: list[NextTest] = []
    while len(found) < limit and (untested := {k: v for k, v in untested.items() if v}):
        best = max(untested, key=lambda name: len(untested[name]))
        parts = untested[best]
        adds = {kind: sorted(name for k, name in parts if k == kind) for kind in _PARTS.values()}
        found.append(NextTest(best, {kind: ids for kind, ids in adds.items() if ids}))
        untested = {name: own - parts for name, own in untested.items()}
    return found
