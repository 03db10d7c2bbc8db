import json

import pytest

from seatrial.engine import Base, Legacy, Pack, Replaces, Scenario, Suite, action, check
from seatrial.engine.history.coverage import Axis, Coverage
from seatrial.engine.history.runs import RunHistory
from seatrial.engine.parity.documents import parity_document
from seatrial.engine.planning.catalog import Catalog


def results(document, axis, name):
    [item] = [each for each in document[axis] if each["id"] == name]
    return {tier: each["result"] for tier, each in item["results"].items()}


def test_what_is_only_defined_has_passed_nowhere(shop):
    found = shop.coverage()
    assert found["totals"]["plans"]["defined"] == len(found["plans"]) > 2
    assert {(t["rehearsed"], t["passed_on_real"]) for t in found["totals"].values()} == {(0, 0)}
    assert found["parity"]["map"] is None
    assert "No parity map" in found["parity"]["note"]
    assert next(s for s in found["suites"] if s["id"] == "suite.attic")["scenarios"] == []


def test_a_rehearsal_is_never_a_pass_on_a_real_product(shop):
    shop.run("town__staffed", "--target", "rehearsal")
    found = shop.coverage("--parity-map", shop.map)
    assert {total["passed_on_real"] for total in found["totals"].values()} == {0}
    assert results(found, "plans", "town__staffed") == {"rehearsal": "PASS"}
    assert found["parity"]["replaced"] == {"defined": 2, "rehearsed": 2, "passed_on_real": 0}
    shop.run()
    found = shop.coverage("--parity-map", shop.map)
    assert results(found, "plans", "town__staffed") == {"live": "PASS", "rehearsal": "PASS"}
    assert found["totals"]["plans"]["passed_on_real"] == 1
    assert found["parity"]["replaced"]["passed_on_real"] == 2


def test_each_replaced_assertion_and_each_domain_says_where_its_check_has_passed(shop):
    shop.run("town__staffed")  # which is not the scenario that the shelf's claim names
    parity = shop.coverage("--parity-map", shop.map)["parity"]
    passed = {
        each["id"].partition(".")[0] for each in parity["assertions"] if each["passed_on_real"]
    }
    assert passed == {"till"}
    assert not any(each["rehearsed"] for each in parity["assertions"])
    domains = parity["replaced_by_domain"].values()
    assert {key: sum(each[key] for each in domains) for key in parity["replaced"]} == parity[
        "replaced"
    ]


def test_a_pass_with_another_manifest_replaces_no_assertion(shop):
    journal = shop.run().folder / "events.jsonl"
    first, rest = journal.read_text().split("\n", 1)
    journal.write_text(
        json.dumps(json.loads(first) | {"options": ["--manifest", "m"]}) + "\n" + rest
    )
    assert shop.coverage("--parity-map", shop.map)["parity"]["replaced"]["passed_on_real"] == 0


def test_a_claim_about_an_install_needs_a_run_that_installed(engine, tmp_path):
    install = action("demo.install")(lambda ctx: None)
    on_path = check("demo.on-path")(lambda ctx: ctx.expect(1).equals(1))
    suite = Suite("suite.demo", [on_path])
    existing = Scenario("existing").suites(suite)
    fresh = Scenario("fresh").base(Base("new", actions=[install])).suites(suite)
    legacy = Legacy([Replaces(on_path, "t.sh", ["installed"], after=install)])
    (file := tmp_path / "map.yaml").write_text(
        "scripts: {t.sh: {assertions: [{legacy: Installed, status: deferred}]}}"
    )

    def replaced(*scenarios):
        catalog = Catalog([Pack("demo", scenarios, legacy=legacy)])
        coverage = Coverage(catalog, RunHistory.read(engine.out))
        totals = coverage.replaced_totals(parity_document(file, catalog))
        return totals["defined"], totals["passed_on_real"]

    engine.run(existing)
    assert replaced(existing) == (0, 0)
    assert replaced(existing, fresh) == (1, 0)
    engine.run(fresh)
    assert replaced(existing, fresh) == (1, 1)


def test_the_scenario_that_adds_most_is_next_and_what_has_passed_adds_nothing(shop):
    def suggested():
        return [(each["scenario"], each["adds"]) for each in shop.coverage(*only)["test_next"]]

    only = "--set", "disabled_packs=nemoclaw,hosts"
    port = "port__staffed", {"base": ["port"]}
    town = {"base": ["town"], "profile": ["staffed"], "suite": ["suite.sales", "suite.stock"]}
    assert suggested() == [("town__staffed", town), port]
    shop.run()
    assert suggested() == [port]


def test_each_axis_is_judged_by_its_own_layer(shop):
    shop.run(till="fail")
    found = shop.coverage()
    for axis, name, result in (
        ("bases", "town", "PASS"),
        ("onboarding_profiles", "staffed", "PASS"),
        ("suites", "suite.stock", "PASS"),
        ("suites", "suite.sales", "FAIL"),
        ("suite_families", "trade", "FAIL"),
        ("plans", "town__staffed", "FAIL"),
    ):
        assert results(found, axis, name) == {"live": result}
    assert results(found, "bases", "port") == {}


@pytest.mark.parametrize(
    ("state", "result"), [({"till": "fail"}, "FAIL"), ({"till": "block"}, "PASS")]
)
def test_a_later_failure_replaces_a_pass_and_a_later_block_does_not(shop, state, result):
    shop.run()
    shop.run(**state)
    assert results(shop.coverage(), "suites", "suite.sales") == {"live": result}


def test_a_part_of_a_plan_is_not_a_pass_and_hides_no_failure(shop):
    shop.run("town__staffed", "--suite", "suite.stock")
    found = shop.coverage()
    assert results(found, "plans", "town__staffed") == {"live": "PARTIAL"}
    assert results(found, "suite_families", "trade") == {"live": "PARTIAL"}
    assert found["totals"]["plans"]["passed_on_real"] == 0
    shop.run(till="fail")
    shop.run("town__staffed", "--suite", "suite.stock")
    assert results(shop.coverage(), "plans", "town__staffed") == {"live": "FAIL"}


def test_a_run_with_a_fault_or_a_damaged_journal_is_left_out(shop):
    faulty, damaged = (shop.run().folder / "events.jsonl" for _ in range(2))
    first, rest = faulty.read_text().split("\n", 1)
    faulty.write_text(json.dumps(json.loads(first) | {"faults": ["broken"]}) + "\n" + rest)
    damaged.write_text("{]\n")
    ran = shop("coverage", "--json")
    assert json.loads(ran.stdout)["runs"] == 0
    assert "a run is left out" in ran.stderr


def test_the_markdown_has_each_section_and_goes_to_the_step_summary(shop, user):
    summary = user.folder / "step.md"
    ran = shop("coverage", "--markdown", "--parity-map", shop.map, GITHUB_STEP_SUMMARY=str(summary))
    assert ran.stdout == summary.read_text()
    assert [line[3:] for line in ran.stdout.splitlines() if line.startswith("## ")] == [
        *(
            "Coverage",
            "Test next",
            "Bases",
            "Onboarding profiles",
            "Scenarios",
            "Suite families",
        ),
        *("Suites", "Parity Coverage", "Effective Parity", "Deferred by Domain"),
        *("Replaced assertions by domain", "Top Gaps"),
    ]


def test_a_pass_with_a_probe_is_listed_and_not_counted(engine):
    @check("demo.probed")
    def probed(ctx):
        ctx.qualify("probe plugin")
        ctx.expect(1).equals(1)

    scenario = Scenario("demo").suites(Suite("suite.demo", [probed]))
    engine.run(scenario)
    coverage = Coverage(Catalog([Pack("demo", [scenario])]), RunHistory.read(engine.out))
    totals = coverage.totals(Axis.PLANS)
    assert totals["passed_on_real"] == 0
    assert totals["passed_by_tier"] == {"live, probe plugin": 1}
