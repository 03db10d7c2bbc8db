"""Checks the list of faults, and runs one for each layer. `make prove` runs them all."""

import json
import re

import pytest

from seatrial.engine.authoring.faults import NOT_ALTERED
from seatrial.scenarios.nemoclaw import pack
from support import BASELINE, REPO, SHARED, needs_shared

FAULTS = {fault.name: fault for fault in pack.faults}


def test_the_stand_in_simulates_exactly_the_faults_that_alter_nothing():
    files = (REPO / "scenarios/nemoclaw/rehearsal/standin").rglob("*.py")
    source = "".join(file.read_text() for file in files)
    simulated = set(re.findall(r'fault(?:_once)?\(\s*"([\w-]+)"\s*\)', source))
    listed = {name for name, fault in FAULTS.items() if not fault.alters}
    assert simulated <= listed
    # The stand-in builds the name of a per-channel fault from the channel and an ending.
    endings = {
        re.sub("^(telegram|discord|slack|rotation)-", "-", name) for name in listed - simulated
    }
    assert [ending for ending in endings if f'{ending}"' not in source] == []


@needs_shared
def test_each_known_defect_must_be_caught_in_its_layer():
    text = (SHARED / "reference/known-defects.md").read_text().partition("## Harness")[0]
    rows = re.findall(r"(?m)^\| ([a-z][\w-]+) \| ([\w-]+) \| (\S+)", text)
    assert len(rows) == 32
    assert {name: FAULTS[name].layer for name, *_ in rows} == {
        name: layer for name, layer, _ in rows
    }
    elsewhere = {n for n, layer, suite in rows if "suite" in layer and FAULTS[n].suite != suite}
    assert elsewhere == {"snapshot-keeps-credentials"}  # only the snapshot suite makes one


@pytest.mark.parametrize(
    ("fault", "layer", "check_id", "cause"),
    [
        ("install-links-nothing", "base-environment", "base.cli.installed", "product"),
        ("provider-down", "onboarding-flow", "onboarding.completed", "external"),
        (
            "docker-down-exit-zero",
            "negative-failure-mode",
            "onboarding.failure.exit-code",
            "product",
        ),
        ("no-dns-before-refusal", "negative-failure-mode", "onboarding.failure.reason", "external"),
        ("container-stopped", "expected-state", "state.sandbox.status", "product"),
        ("forward-missing", "post-onboard-suite", "smoke.gateway.health", "product"),
    ],
)
@pytest.mark.slow
def test_a_fault_finds_its_scenario_and_nothing_is_left(user, fault, layer, check_id, cause):
    ran = user("run", "--fault", fault)
    assert ran.code == 1
    assert ran.scenario["failure_layer"] == layer
    assert ran.checks("FAIL")[check_id]["cause"] == cause
    assert user.leftovers() == []


@pytest.mark.slow
def test_cleanup_removes_a_sandbox_that_the_product_claims_to_have_destroyed(user):
    kept = user.folder / "kept"
    options = ("--fault", "destroy-leaves-sandbox", "--until", "environment")
    assert user("run", BASELINE, "--target", f"rehearsal://{kept}", *options).code == 0
    assert list((kept / "nemoclaw/containers").iterdir()) == []


@pytest.mark.slow
def test_a_rebuild_that_has_no_dns_is_not_blamed_on_the_product(user):
    ran = user("run", "--fault", "rebuild-without-dns", "--suite", "rebuild")
    causes = {name: check["cause"] for name, check in ran.checks("FAIL").items()}
    assert causes == {"rebuild.sandbox.replaced": "external"}


@pytest.mark.slow
def test_a_failed_switch_keeps_its_record_and_blocks_the_checks_that_need_it(user):
    ran = user("run", "--fault", "switch-provider-down", "--suite", "inference-switch")
    [record] = ran.folder.rglob("inference-switch-retry-evidence.json")
    assert json.loads(record.read_text())["outcome"] == "exhausted"
    assert list(ran.checks("FAIL")) == ["switch.set.recorded"]
    assert {check["reason"] for check in ran.checks("BLOCKED").values()} == {"earlier-check"}


PROVEN = """
from seatrial.engine import *

def says(name):
    def body(ctx):
        ctx.expect(int(ctx.target.run(["echo", "1", name]).stdout.split()[0])).equals(1)
    return check(f"mine.{name}", read_only=True)(body)

broken = check("mine.broken")(lambda ctx: ctx.expect(1).equals(2))
gate = Group("gate", [says("early")])
suite = Suite("suite.mine", [says("sound"), says("crashing"), says("behind"), says("never")])

def fault(name, source, new, scenario="mine", **where):
    return Fault(name, "", scenario, alters=[Alteration(source, "1", new)], **where)

pack = Pack(
    "mine",
    [Scenario("mine").asserts(gate).suites(suite),
     Scenario("bad").suites(Suite("suite.bad", [broken]))],
    faults=[
        fault("caught", "sound", "2", layer=Layer.SUITE, suite="suite.mine"),
        fault("harmless", "elsewhere", "2"),
        fault("crashes", "crashing", "x"),
        fault("too-early", "early|behind", "2", layer=Layer.SUITE),
        fault("meaningless", "elsewhere", "2", scenario="bad"),
    ],
)
"""


@pytest.mark.slow
def test_prove_counts_only_a_failed_expectation_in_the_right_place(user):
    pack_file = user.write("mine.py", PROVEN)
    ran = user("prove", "--where", "pack=mine", "--pack", pack_file, "--json")
    proof = json.loads(ran.stdout)
    assert ran.code == 1
    assert {row["name"]: (row["caught_by"], row["problem"]) for row in proof["faults"]} == {
        "caught": (["mine.sound"], None),
        "harmless": ([], f"no check failed. {NOT_ALTERED[:-1]}"),
        "crashes": ([], "mine.crashing crashed or lost its target, which does not count"),
        "too-early": (
            ["mine.early"],
            "it was caught in onboarding-flow, not in post-onboard-suite",
        ),
        "meaningless": ([], "its scenario fails even without the fault"),
    }
    assert proof["unproven_checks"] == ["mine.crashing", "mine.behind", "mine.never", "mine.broken"]
    assert user.leftovers() == []
    assert user("prove", "--pack", pack_file, "--fault", "caught").code == 0


@pytest.mark.slow
def test_a_shard_of_prove_runs_its_share_of_the_faults_and_calls_no_check_unproven(user):
    mine = "--where", "pack=mine", "--pack", user.write("mine.py", PROVEN)
    proof = json.loads(user("prove", *mine, "--shard", "2/2", "--json").stdout)
    assert {row["name"] for row in proof["faults"]} == {"harmless", "too-early"}
    assert proof["unproven_checks"] == []
    assert len(proof["broken_scenarios"]) == 1
