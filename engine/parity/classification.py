"""Gives each assertion of a map its layer, its domain and the checks that replace it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..authoring.legacy import Area, Replaces, matches_any
from ..enums import Layer
from ..planning.catalog import Catalog
from .maps import DEFERRED, MAPPED, Assertion, LegacyScript


@dataclass(frozen=True)
class ClassifiedAssertion:
    """An assertion with its layer, domain and claims."""

    assertion: Assertion
    layer: str
    domain: str
    inferred: list[str]
    """Which of `layer` and `gap_domain` the map does not give."""
    claims: list[Replaces]

    @property
    def effective(self) -> str:
        """The status, where a deferred assertion that a check replaces counts as mapped."""
        status = self.assertion.status
        return MAPPED if self.claims and status == DEFERRED else status


class Classifier:
    """The areas and claims of the loaded packs."""

    def __init__(self, catalog: Catalog) -> None:
        declared = [pack.legacy for pack in catalog.packs.values() if pack.legacy]
        self.labelled = sorted({legacy.labelled for legacy in declared if legacy.claims} - {""})
        self._areas = [area for legacy in declared for area in legacy.areas]
        self.scenarios_of: dict[str, set[str]] = defaultdict(set)
        """The scenarios that run each step, by the step's ID."""
        for entry in catalog.entries:
            for step in entry.steps:
                self.scenarios_of[step.id].add(entry.id)
        self.idle: list[Replaces] = []
        """Claims of checks that no scenario runs. They replace nothing."""
        self._claims: dict[str, list[Replaces]] = defaultdict(list)
        for claim in (claim for legacy in declared for claim in legacy.claims):
            where = self.scenarios_of[claim.check.id]
            where = where & self.scenarios_of[claim.after.id] if claim.after else where
            runs = any(matches_any(name, [claim.scenario]) for name in where)
            (self._claims[claim.script.casefold()] if runs else self.idle).append(claim)

    def classify(self, script: LegacyScript) -> Iterator[ClassifiedAssertion]:
        """Classify each assertion of a script."""
        areas = [area for area in self._areas if matches_any(script.file_name, area.scripts)]
        for assertion in script.assertions:
            given = {key: assertion.inherited(key).casefold() for key in ("layer", "gap_domain")}
            layer, domain = _infer(assertion, areas)
            yield ClassifiedAssertion(
                assertion,
                given["layer"] or layer,
                self._wider_domain(given["gap_domain"]) or domain,
                [key for key, value in given.items() if not value],
                [
                    c
                    for c in self._claims[script.file_name]
                    if matches_any(assertion.id, c.assertions)
                ],
            )

    def _wider_domain(self, given: str) -> str:
        wider = (a.domain for a in self._areas if a.domain and matches_any(given, a.includes))
        return given and next(wider, given)


def _infer(assertion: Assertion, areas: Sequence[Area]) -> tuple[str, str]:
    bucket = assertion.inherited("bucket").casefold()
    areas = [
        a
        for a in areas
        if matches_any(bucket, a.buckets) and matches_any(assertion.id, a.assertions)
    ]
    subject = re.sub(r"^test[-_]|\.\w+$", "", assertion.script.name.casefold())
    return (
        next((area.layer for area in areas if area.layer), Layer.SUITE),
        next((area.domain for area in areas if area.domain), subject or bucket or "unclassified"),
    )
