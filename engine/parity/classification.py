"""Gives each assertion of a map its layer, its domain and the checks that replace it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..authoring.legacy import Area, Replaces, fits
from ..enums import Layer
from ..planning.catalog import Catalog
from .maps import DEFERRED, MAPPED, Assertion, LegacyScript, ParityMap


@dataclass(frozen=True)
class ClassifiedAssertion:
    assertion: Assertion
    layer: str
    domain: str
    inferred: tuple[str, ...]
    """Those of `layer` and `gap_domain` that the map does not give."""
    claims: tuple[Replaces, ...]

    @property
    def effective(self) -> str:
        status = self.assertion.status
        return MAPPED if self.claims and status == DEFERRED else status


class Classifier:
    def __init__(self, catalog: Catalog) -> None:
        said = [pack.legacy for pack in catalog.packs.values() if pack.legacy]
        self.labelled = sorted({legacy.labelled for legacy in said if legacy.claims} - {""})
        self._areas = [area for legacy in said for area in legacy.areas]
        self.scenarios_of: dict[str, list[str]] = defaultdict(list)
        """The scenarios that run each step, by its ID."""
        for entry in catalog.entries:
            for step in dict.fromkeys(step.id for step in entry.steps):
                self.scenarios_of[step].append(entry.id)
        self.idle: list[Replaces] = []
        """Claims of checks that no scenario runs. They replace nothing."""
        self._claims: dict[str, list[Replaces]] = defaultdict(list)
        for claim in (claim for legacy in said for claim in legacy.claims):
            runs = any(fits(name, [claim.scenario]) for name in self.scenarios_of[claim.check.id])
            (self._claims[claim.script.casefold()] if runs else self.idle).append(claim)

    def place(self, parity: ParityMap) -> list[ClassifiedAssertion]:
        return [placed for script in parity.scripts for placed in self.place_script(script)]

    def place_script(self, script: LegacyScript) -> Iterator[ClassifiedAssertion]:
        name = script.name.rpartition("/")[2].casefold()
        areas = [area for area in self._areas if fits(name, area.scripts)]
        for assertion in script.assertions:
            given = {key: assertion.inherited(key).casefold() for key in ("layer", "gap_domain")}
            layer, domain = _infer(assertion, areas)
            yield ClassifiedAssertion(
                assertion,
                given["layer"] or layer,
                given["gap_domain"] or domain,
                tuple(key for key, value in given.items() if not value),
                tuple(c for c in self._claims[name] if fits(assertion.id, c.assertions)),
            )


def _infer(assertion: Assertion, areas: Sequence[Area]) -> tuple[str, str]:
    bucket = assertion.inherited("bucket").casefold()
    fitting = [a for a in areas if fits(bucket, a.buckets) and fits(assertion.id, a.assertions)]
    subject = re.sub(r"^test[-_]|\.\w+$", "", assertion.script.name.casefold())
    return (
        str(next((area.layer for area in fitting if area.layer), Layer.SUITE)),
        next((area.domain for area in fitting if area.domain), subject or bucket or "unclassified"),
    )
