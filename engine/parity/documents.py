"""What a parity map and the packs' claims come to, as plain data."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ..enums import Json
from ..planning.catalog import Catalog
from ..redaction.escaping import one_line
from .classification import ClassifiedAssertion, Classifier
from .maps import DEFERRED, LAYERS, MAPPED, RETIRED, STATUSES, read_map
from .validation import check_map

SCHEMA_VERSION = 1
OTHER_LAYERS = "other"


def parity_document(path: Path, catalog: Catalog) -> Json:
    parity, placer = read_map(path), Classifier(catalog)
    placed = placer.place(parity)
    problems = check_map(parity)
    layers = _grouped(placed, _layer_row, [layer for layer in LAYERS if layer != RETIRED])
    domains = dict(sorted(_grouped(placed, lambda each: one_line(each.domain)).items()))
    unbacked = [
        each
        for each in placed
        if each.assertion.status == MAPPED
        and not (each.claims or placer.scenarios_of.get(each.assertion.record.word("id")))
    ]
    return {
        "schema_version": SCHEMA_VERSION,
        "map": one_line(path.name),
        "scripts": sum(bool(script.name) for script in parity.scripts),
        "total": len(placed),
        "declared": _declared(placed),
        "effective": _effective(placed),
        "labelled": placer.labelled,
        "mapped_without_check": len(unbacked),
        "by_layer": {name: _declared(group) for name, group in layers.items()},
        "effective_by_layer": {name: _effective(group) for name, group in layers.items()},
        "by_domain": {name: _declared(group) for name, group in domains.items()},
        "effective_by_domain": {name: _effective(group) for name, group in domains.items()},
        "other_statuses": _others((each.assertion.status for each in placed), STATUSES),
        "other_layers": _others((each.layer for each in placed), LAYERS),
        "inferred": {
            key: sum(key in each.inferred for each in placed) for key in ("layer", "gap_domain")
        },
        "errors": sum(problem.is_error for problem in problems),
        "warnings": sum(not problem.is_error for problem in problems),
        "idle_claims": sorted({claim.check.id for claim in placer.idle}),
        "gaps": _gaps([each for each in placed if each.effective == DEFERRED]),
        "assertions": [_assertion(each) for each in placed],
    }


def _layer_row(placed: ClassifiedAssertion) -> str:
    return placed.layer if placed.layer in LAYERS else OTHER_LAYERS


def _grouped(
    placed: Iterable[ClassifiedAssertion],
    key: Callable[[ClassifiedAssertion], str],
    first: Sequence[str] = (),
) -> dict[str, list[ClassifiedAssertion]]:
    groups: dict[str, list[ClassifiedAssertion]] = defaultdict(list, {name: [] for name in first})
    for each in placed:
        groups[key(each)].append(each)
    return groups


def _declared(placed: Iterable[ClassifiedAssertion]) -> dict[str, int]:
    counts = Counter(each.assertion.status for each in placed)
    return {status: counts[status] for status in STATUSES}


def _effective(placed: Iterable[ClassifiedAssertion]) -> dict[str, int]:
    counts = Counter(each.effective for each in placed)
    return {status: counts[status] for status in STATUSES}


def _others(words: Iterable[str], listed: Sequence[str]) -> dict[str, int]:
    return _tally(word for word in words if word not in listed)


def _tally(words: Iterable[str]) -> dict[str, int]:
    return dict(Counter(map(one_line, filter(None, words))).most_common())


def _gaps(deferred: Iterable[ClassifiedAssertion]) -> list[Json]:
    """The largest first."""
    gaps: list[Json] = [
        {
            "layer": one_line(layer),
            "domain": one_line(domain),
            "deferred": len(group),
            "inferred": any(each.inferred for each in group),
            "runners": _tally(each.assertion.inherited("runner_requirement") for each in group),
            "secrets": _tally(each.assertion.inherited("secret_requirement") for each in group),
            "owners": _tally(each.assertion.inherited("owner") for each in group),
            "scripts": _tally(each.assertion.script.name for each in group),
        }
        for layer, of_layer in _grouped(deferred, lambda each: each.layer).items()
        for domain, group in _grouped(of_layer, lambda each: each.domain).items()
    ]
    return sorted(gaps, key=lambda gap: (-gap["deferred"], gap["layer"], gap["domain"]))


def _assertion(placed: ClassifiedAssertion) -> Json:
    assertion = placed.assertion
    texts = {
        "script": assertion.script.name,
        "id": assertion.id,
        "legacy": assertion.text,
        "status": assertion.status,
        "effective": placed.effective,
        "layer": placed.layer,
        "gap_domain": placed.domain,
        "runner_requirement": assertion.inherited("runner_requirement"),
        "secret_requirement": assertion.inherited("secret_requirement"),
        "mapped_to": assertion.record.text("id"),
    }
    return {
        **{key: one_line(text) for key, text in texts.items()},
        "line": assertion.record.line,
        "inferred": list(placed.inferred),
        "replaced_by": [{"check": c.check.id, "scenario": c.scenario} for c in placed.claims],
    }
