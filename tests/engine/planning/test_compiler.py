import dataclasses
import json
import sys

import pytest

from seatrial import engine
from seatrial.engine import (
    OPTIONAL,
    Base,
    ExpectedFailure,
    ExpectedState,
    Group,
    Onboarding,
    Pack,
    Phase,
    PlanError,
    Scenario,
    Suite,
    UsageError,
    action,
    check,
    probe,
)
from seatrial.engine.planning.catalog import Catalog
from seatrial.engine.planning.compiler import PlanOptions, compile_plan
from seatrial.engine.planning.selection import select


def never(ctx):
    raise AssertionError("planning ran a step")


one = check("demo.one")(never)
health = probe("gateway.health")(never)
install = action("demo.install", phase=Phase.ENVIRONMENT)(never)
GROUP = Group("gateway-created", [one])
PARTS = [
    Base("ubuntu", axes={"platform": "ubuntu"}, runner=["docker"], secrets=["KEY"]),
    Base("no-docker", negative=True, secrets=["KEY"]),
    Onboarding("cloud", axes={"agent": "hermes"}, secrets=["KEY"]),
    Onboarding("gpu", runner=["gpu"]),
    Onboarding("brave", secrets=["BRAVE_KEY"]),
    ExpectedState("ready", {health: "healthy"}),
    ExpectedState("maybe", {health: OPTIONAL, probe("cli")(never): True}),
    GROUP,
    Suite("suite.smoke", [one], aliases=["smoke"], requires_state={"gateway.health": "healthy"}),
]
GOOD = Scenario("demo__a").base("ubuntu").onboarding("cloud").expects("ready").suites("smoke")


def plan(scenario, rules=(), **options):
    catalog = Catalog([Pack("demo", [scenario], parts=PARTS, rules=rules)])
    return compile_plan(catalog, catalog.entries, PlanOptions(**options))


@pytest.mark.parametrize(
    ("scenario", "culprit", "fix"),
    [
        (GOOD.base("ubunto"), "the base 'ubunto'", "Did you mean ubuntu?"),
        (GOOD.onboarding("clowd"), "the onboarding profile 'clowd'", "Did you mean cloud?"),
        (GOOD.expects("redy"), "the expected state 'redy'", "Did you mean ready?"),
        (GOOD.asserts("gateway-create"), "group 'gateway-create'", "Did you mean gateway-created?"),
        (GOOD.suites("suite.smok"), "the suite 'suite.smok'", "Did you mean suite.smoke?"),
        (
            GOOD.expects("maybe"),
            "gateway.health = healthy, but the expected state maybe has optional",
            "Drop the suite",
        ),
        (GOOD.onboarding("gpu"), "gpu needs a runner with gpu", "Choose a base"),
        (GOOD.onboarding("brave"), "brave needs the secret BRAVE_KEY", '.secrets("BRAVE_KEY")'),
        (GOOD.base("no-docker"), "no-docker is negative", "declares the failure"),
        (GOOD.suites(Suite("s", [install])), "s holds the action demo.install", "Move it"),
        (
            GOOD.onboarding(Onboarding("o", actions=[install])),
            "belongs to the environment phase",
            "Move it",
        ),
        (
            GOOD.asserts(Group("g", [one], phase=Phase.RUNTIME)),
            "g is set for the runtime",
            "Make it a Suite",
        ),
        (GOOD.suites(Suite("s", [never])), "s holds never", "@check"),
        (GOOD.suites(Suite("s", [])), "s has no checks", "Give it one"),
        (
            GOOD.suites(Suite("s", [check("demo.one")(lambda ctx: None)])),
            "Two steps are called demo.one",
            "Rename",
        ),
        (GOOD.suites([one]), "was given a list as its suite", "Give a Suite"),
        (Scenario("demo__a"), "nothing to check", "Give it a suite"),
    ],
)
def test_a_bad_plan_names_its_scenario_its_culprit_and_the_fix(scenario, culprit, fix):
    with pytest.raises(PlanError) as refusal:
        plan(scenario)
    assert "demo__a" in str(refusal.value)
    assert culprit in str(refusal.value)
    assert fix in str(refusal.value)


def test_a_packs_own_rule_can_refuse_a_plan():
    with pytest.raises(PlanError, match="hermes will not do"):
        plan(GOOD, rules=[lambda planned: f"{planned.axes['agent']} will not do"])


def test_an_expected_failure_brings_its_assertions_and_may_need_no_secret():
    failure = ExpectedFailure(
        step="x", reason="y", message="z", groups=[GROUP], reads_secrets=False
    )
    state = ExpectedState("absent", {health: "none"}, failure=failure)
    [planned] = plan(Scenario("n").base("no-docker").onboarding("cloud").expects(state)).scenarios
    assert [(s.step.id, s.layer) for s in planned.steps] == [
        ("demo.one", "negative-failure-mode"),
        ("state.gateway.health", "expected-state"),
    ]


def test_a_plan_is_serialisable_and_has_its_sections():
    [scenario] = json.loads(json.dumps(plan(GOOD.asserts(GROUP)).document()))["scenarios"]
    assert [scenario[key]["id"] for key in ("base", "onboarding", "expected_state")] == [
        "ubuntu",
        "cloud",
        "ready",
    ]
    assert scenario["onboarding_assertions"][0]["checks"] == ["demo.one"]
    assert scenario["suites"][0]["checks"] == ["demo.one"]
    assert [phase["id"] for phase in scenario["phases"]] == list(Phase)
    assert scenario["secrets"] == ["KEY"]
    assert scenario["runner"] == ["docker"]


def test_builders_and_parts_are_immutable():
    checks = [one]
    suite, start = Suite("s", checks), Scenario("a")
    checks.clear()
    assert suite.checks == (one,)
    assert start.suites(suite).alias("b").suite_refs == (suite,)
    assert start.suite_refs == ()
    assert start.aliases == ()
    with pytest.raises(dataclasses.FrozenInstanceError):
        start.id = "c"


@pytest.mark.parametrize("name", ["../up", "a b", "", "-x", "a\n"])
def test_an_id_cannot_be_a_path_or_an_option(name):
    with pytest.raises(PlanError, match="cannot be the ID"):
        Scenario(name)


@pytest.mark.parametrize("name", ["summary.md", "events.jsonl", "Result.YAML"])
def test_a_scenario_cannot_have_the_name_of_a_runs_file(name):
    with pytest.raises(engine.PlanError, match="cannot be called"):
        Catalog([Pack("demo", [Scenario(name)])])


def test_two_scenarios_cannot_share_a_name():
    with pytest.raises(PlanError, match="Two scenarios are called 'a'"):
        Catalog([Pack("one", [Scenario("a")]), Pack("two", [Scenario("b").alias("A")])])


CATALOG = Catalog(
    [
        Pack(
            "demo", [GOOD.alias("old-a"), Scenario("demo__b").axes(agent="openclaw")], parts=PARTS
        ),
        Pack("other", [Scenario("other__c").suites("suite.smoke")]),
    ]
)


@pytest.mark.parametrize(
    ("names", "where", "expected"),
    [
        ([], [], "abc"),
        (["OLD-A", "demo__a"], [], "a"),
        (["other__c", "demo*"], [], "cab"),
        ([], ["suite=smoke"], "ac"),
        ([], ["pack=demo", "Agent=HERMES"], "a"),
        ([], ["agent=hermes,open*"], "ab"),
        ([], ["base=ubuntu"], "a"),
        ([], ["agent!=hermes"], "bc"),
        ([], ["agent != *"], "c"),
    ],
)
def test_selection(names, where, expected):
    assert "".join(entry.id[-1] for entry in select(CATALOG, names, where)) == expected


@pytest.mark.parametrize(
    ("names", "where", "words"),
    [
        (["demo__a", "old-aa"], [], "Did you mean old-a?"),
        ([], ["agnt=hermes"], "Did you mean agent?"),
        ([], ["agent=hermez"], "Did you mean hermes?"),
        (["other__c"], ["agent=hermes"], "None of them has"),
        ([], ["agent"], "KEY=VALUE"),
        ([], ["agnt!=hermes"], "Did you mean agent?"),
        ([], ["pack!=*"], "leaves out all"),
    ],
)
def test_a_selection_that_matches_nothing_is_an_error(names, where, words):
    with pytest.raises(UsageError) as refusal:
        select(CATALOG, names, where)
    assert words in str(refusal.value)


def test_everything_that_the_api_lists_can_be_imported():
    assert [name for name in engine.__all__ if not hasattr(engine, name)] == []


def test_a_rule_that_exits_does_not_end_the_command_with_0():
    with pytest.raises(PlanError, match="Planning demo__a crashed: SystemExit"):
        plan(GOOD, rules=[lambda _: sys.exit(0)])
