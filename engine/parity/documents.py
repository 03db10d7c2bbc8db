"""`parity-report.json`: the counts of a parity map, with and without the packs' claims.

- `declared`, `by_layer` and `by_domain` count the map's `mapped`, `deferred` and `retired`
  assertions.
- `effective`, `effective_by_layer` and `effective_by_domain` are the same counts, with the claimed
  assertions counted as mapped.
- `mapped_without_check` and `mapped_without_check_by_layer` count the mapped assertions that have
  no check in a loaded pack.
- `other_statuses` and `other_layers` count unknown values, and `inferred` counts the layers and
  domains that the map did not give. `errors` and `warnings` count the map's problems.
- `gaps` lists the assertions that are still deferred, by layer and domain, largest group first.
  Each group has its `runners`, `secrets`, `owners` and `scripts`. `gap-report.json` and
  `gap-report.md` list the same gaps.
- `assertions` has the `line`, `id`, `inferred` fields and `replaced_by` checks of each assertion.

Without a map, these reports have `map: null` and a note.
"""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ..enums import Json
from ..iterables import group_by
from ..planning.catalog import Catalog
from ..redaction.escaping import one_line
from .classification import ClassifiedAssertion, Classifier
from .maps import DEFERRED, LAYERS, MAPPED, RETIRED, STATUSES, count_statuses, read_map
from .validation import check_map

SCHEMA_VERSION = 1


def parity_document(path: Path, catalog: Catalog) -> Json:
    """Read the map at `path`, and count its assertions."""
    parity, classifier = read_map(path), Classifier(catalog)
    found = [each for script in parity.scripts for each in classifier.classify(script)]
    problems = check_map(parity)
    layers: dict[str, list[ClassifiedAssertion]] = {name: [] for name in LAYERS if name != RETIRED}
    layers |= group_by(found, lambda each: each.layer if each.layer in LAYERS else "other")
    domains = dict(sorted(group_by(found, lambda each: one_line(each.domain)).items()))

    def count_without_check(group: Iterable[ClassifiedAssertion]) -> int:
        unclaimed = [e.assertion for e in group if e.assertion.status == MAPPED and not e.claims]
        return sum(not classifier.scenarios_of[each.word("id")] for each in unclaimed)

    return {
        "schema_version": SCHEMA_VERSION,
        "map": one_line(path.name),
        "scripts": sum(bool(script.name) for script in parity.scripts),
        "total": len(found),
        "declared": _declared(found),
        "effective": _effective(found),
        "labelled": classifier.labelled,
        "mapped_without_check": count_without_check(found),
        "mapped_without_check_by_layer": {k: count_without_check(v) for k, v in layers.items()},
        "by_layer": {name: _declared(group) for name, group in layers.items()},
        "effective_by_layer": {name: _effective(group) for name, group in layers.items()},
        "by_domain": {name: _declared(group) for name, group in domains.items()},
        "effective_by_domain": {name: _effective(group) for name, group in domains.items()},
        "other_statuses": _count(a.status for a in parity.assertions if a.status not in STATUSES),
        "other_layers": _count(each.layer for each in layers.get("other", ())),
        "inferred": {key: sum(key in e.inferred for e in found) for key in ("layer", "gap_domain")},
        "errors": sum(problem.is_error for problem in problems),
        "warnings": sum(not problem.is_error for problem in problems),
        "idle_claims": sorted({claim.check.id for claim in classifier.idle}),
        "gaps": _gaps(each for each in found if each.effective == DEFERRED),
        "assertions": [_assertion(each) for each in found],
    }


def _declared(group: Iterable[ClassifiedAssertion]) -> dict[str, int]:
    return count_statuses(each.assertion.status for each in group)


def _effective(group: Iterable[ClassifiedAssertion]) -> dict[str, int]:
    return count_statuses(each.effective for each in group)


def _count(words: Iterable[str]) -> dict[str, int]:
    return dict(Counter(map(one_line, filter(None, words))).most_common())


def _gaps(deferred: Iterable[ClassifiedAssertion]) -> list[Json]:
    gaps: list[Json] = [
        {
            "layer": one_line(layer),
            "domain": one_line(domain),
            "deferred": len(group),
            "inferred": any(each.inferred for each in group),
            "runners": _count(each.assertion.inherited("runner_requirement") for each in group),
            "secrets": _count(each.assertion.inherited("secret_requirement") for each in group),
            "owners": _count(each.assertion.inherited("owner") for each in group),
            "scripts": _count(each.assertion.script.name for each in group),
        }
        for (layer, domain), group in group_by(deferred, lambda e: (e.layer, e.domain)).items()
    ]
    return sorted(gaps, key=lambda gap: (-gap["deferred"], gap["layer"], gap["domain"]))


def _assertion(classified: ClassifiedAssertion) -> Json:
    assertion = classified.assertion
    texts = {
        "script": assertion.script.name,
        "id": assertion.id,
        "legacy": assertion.message,
        "status": assertion.status,
        "effective": classified.effective,
        "layer": classified.layer,
        "gap_domain": classified.domain,
        "runner_requirement": assertion.inherited("runner_requirement"),
        "secret_requirement": assertion.inherited("secret_requirement"),
        "mapped_to": assertion.text("id"),
    }
    return {
        **{key: one_line(text) for key, text in texts.items()},
        "line": assertion.line,
        "inferred": classified.inferred,
        "replaced_by": [
            {"check": c.check.id, "scenario": c.scenario}
            | ({"after": c.after.id} if c.after else {})
            for c in classified.claims
        ],
    }
