"""`prove` credits a check only for a failure of its own, and lists what has never failed."""

import json

import pytest

from support import User

PACK = """
from seatrial.engine import *

def service(ctx):
    return "down" if "service-down" in ctx.faults else "up"

def require_service(ctx):
    ctx.expect(service(ctx), "the service").equals("up")

@check("mine.up")
def up(ctx):
    require_service(ctx)

@check("mine.same-symptom")
def same_symptom(ctx):
    require_service(ctx)
    ctx.expect(1, "the count").equals(1)

@check("mine.cannot-observe")
def cannot_observe(ctx):
    ctx.target.run(["test", service(ctx), "=", "up"]).succeeded()
    ctx.expect(2, "the size").equals(2)

@check("mine.own-symptom")
def own_symptom(ctx):
    ctx.expect(service(ctx), "what the status page says").equals("up")

@check("mine.rewritten")
def rewritten(ctx):
    ctx.expect(ctx.target.run(["echo", "hello"]).stdout, "the greeting").contains("hello")

suite = Suite("suite.mine", [up, same_symptom, cannot_observe, own_symptom, rewritten])
faults = [
    Fault("service-down", "", "mine"),
    Fault("greeting-changed", "", "mine", alters=[Alteration("^echo", "hello", "bye")]),
]
pack = Pack("mine", [Scenario("mine").suites(suite)], faults=faults)
"""


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("prove"))
    return user("prove", "mine", "--pack", user.write("mine.py", PACK), "--json")


def test_a_knock_on_failure_proves_nothing(ran):
    proof = json.loads(ran.stdout)
    [down] = [row for row in proof["faults"] if row["name"] == "service-down"]
    assert down["caught_by"] == ["mine.up", "mine.own-symptom"]
    assert down["knock_on"] == ["mine.same-symptom", "mine.cannot-observe"]
    assert proof["unproven_checks"] == ["mine.same-symptom", "mine.cannot-observe"]
    assert ran.code == 1


def test_rewritten_observations_are_counted_apart(ran):
    proof = json.loads(ran.stdout)
    kinds = {row["name"]: row["kind"] for row in proof["faults"]}
    assert kinds == {"service-down": "behaviour", "greeting-changed": "observation"}
    assert proof["proven_only_by_rewrites"] == ["mine.rewritten"]
    assert "1 only rewrite what a check observes" in ran.stderr


def test_each_expectation_that_never_failed_is_listed_with_its_line(ran):
    rows = json.loads(ran.stdout)["unproven_expectations"]
    assert sorted((row["check"], row["about"]) for row in rows) == [
        ("mine.cannot-observe", "the size"),
        ("mine.same-symptom", "the count"),
        ("mine.same-symptom", "the service"),
    ]
    line = PACK.splitlines().index('    ctx.expect(2, "the size").equals(2)') + 1
    assert f"never failed: mine.cannot-observe: the size (mine.py:{line})" in ran.stderr
