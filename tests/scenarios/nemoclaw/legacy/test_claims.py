import pytest

from seatrial.engine.authoring.legacy import matches_any
from seatrial.engine.parity.documents import parity_document
from seatrial.engine.planning.catalog import Catalog
from seatrial.scenarios.nemoclaw import pack
from support import SHARED, needs_shared

CLOSED_DOMAINS = [
    *("baseline-onboarding", "onboarding-lifecycle", "sandbox-lifecycle", "messaging", "shields"),
    *("sandbox-survival", "credential-sanitization", "inference-routing"),
]


@pytest.fixture(scope="module")
def catalog():
    return Catalog([pack])


@pytest.fixture(scope="module")
def upstream(catalog):
    return parity_document(SHARED / "upstream/parity-map.yaml", catalog)


def test_every_claim_names_a_check_that_one_of_its_scenarios_runs(catalog):
    runs = {entry.id: {step.id for step in entry.steps} for entry in catalog.entries}
    idle = [
        (claim.check.id, claim.scenario)
        for claim in pack.legacy.claims
        if not any(
            matches_any(name, [claim.scenario]) and claim.check.id in runs[name] for name in runs
        )
    ]
    assert pack.legacy.claims
    assert idle == []


@needs_shared
def test_upstreams_map_is_counted_as_it_declares_itself(upstream):
    declared = {"mapped": 165, "deferred": 1642, "retired": 125}
    assert upstream["declared"] == declared
    assert upstream["errors"] == 0
    assert upstream["warnings"] == 0
    for key, total in (("by_layer", declared), ("effective_by_layer", upstream["effective"])):
        assert {s: sum(row[s] for row in upstream[key].values()) for s in declared} == total
    assert sum(gap["deferred"] for gap in upstream["gaps"]) == upstream["effective"]["deferred"]
    assert all(gap["runners"] or gap["secrets"] for gap in upstream["gaps"])


@needs_shared
def test_at_most_900_assertions_stay_deferred(upstream):
    assert upstream["effective"]["deferred"] <= 900
    assert upstream["idle_claims"] == []


@needs_shared
@pytest.mark.parametrize("domain", CLOSED_DOMAINS)
def test_fewer_assertions_stay_deferred(upstream, domain):
    effective = upstream["effective_by_domain"][domain]["deferred"]
    assert effective < upstream["by_domain"][domain]["deferred"]


@needs_shared
def test_every_glob_names_an_assertion_and_no_claim_is_repeated(upstream):
    ids = {}
    for each in upstream["assertions"]:
        ids.setdefault(each["script"], []).append(each["id"])
    unused = [
        (claim.script, glob)
        for claim in pack.legacy.claims
        for glob in claim.assertions
        if not any(matches_any(name, [glob]) for name in ids[claim.script])
    ]
    assert unused == []
    claims = [[str(claim) for claim in each["replaced_by"]] for each in upstream["assertions"]]
    assert [each for each in claims if len(set(each)) < len(each)] == []


def test_the_messaging_domains_of_a_later_map_are_one_gap(catalog, tmp_path):
    rows = "".join(
        f"  test-{name}.sh:\n    gap_domain: {name}\n"
        "    assertions: [{legacy: It works, status: deferred}]\n"
        for name in ("messaging-provider", "messaging-lifecycle", "web-search")
    )
    (file := tmp_path / "map.yaml").write_text(f"scripts:\n{rows}")
    gaps = parity_document(file, catalog)["gaps"]
    assert {gap["domain"]: gap["deferred"] for gap in gaps} == {"messaging": 2, "web-search": 1}
