import json

import pytest

from seatrial.engine import Pack, Scenario, Suite, check
from seatrial.engine.history.coverage import Axis, Coverage
from seatrial.engine.history.runs import RunHistory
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
        *("Suites", "Parity Coverage", "Effective Parity", "Deferred by Domain", "Top Gaps"),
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
