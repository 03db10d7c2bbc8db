"""The pack's retries: their bounds, and that the inventory is complete."""

import ast
import json
import re
import sys

import pytest

from seatrial.clients.nemoclaw import Reply
from seatrial.engine import PollPolicy, RetryPolicy
from seatrial.engine.planning.catalog import Catalog
from seatrial.engine.runner.retry_inventory import retry_inventory
from seatrial.scenarios.nemoclaw import pack
from seatrial.scenarios.nemoclaw.support.retries import (
    classify_probe,
    classify_turn,
    provider_was_unavailable,
)
from support import BASELINE, REPO, SHARED, needs_shared

LISTED = {row["id"] for row in retry_inventory(Catalog([pack]))}


def test_every_policy_that_is_defined_is_listed():
    modules = [m for name, m in sys.modules.items() if name.startswith("seatrial.")]
    values = [value for module in modules for value in vars(module).values()]
    defined = {value.id for value in values if isinstance(value, RetryPolicy | PollPolicy)}
    assert defined - LISTED == {"cleanup"}  # which only gives a failed cleanup its record


def test_nothing_waits_outside_a_policy():
    files = [*(REPO / "scenarios").rglob("*.py"), *(REPO / "clients/nemoclaw").rglob("*.py")]
    sleeps = [
        f"{file.name}:{node.lineno}"
        for file in files
        if "standin" not in file.parts
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("sleep")
    ]
    assert sleeps == []


@needs_shared
def test_every_row_of_the_specification_is_accounted_for():
    rows = re.findall(r"(?m)^([a-z-]+) \|$", (SHARED / "spec/retry-inventory.txt").read_text())
    assert len(rows) == 22
    assert set(rows) - LISTED == set()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "env", "code", "outcome", "classes"),
    [
        (
            "validation-flaky-once",
            {"CI": "true"},
            0,
            "passed-after-retry",
            ["transient-external", None],
        ),
        ("validation-flaky-once", {}, 1, "exhausted", ["transient-external"]),
        ("provider-down", {"CI": "true"}, 1, "exhausted", ["transient-external"] * 3),
        ("key-rejected", {"CI": "true"}, 1, "failed-no-retry", ["authentication"]),
    ],
)
def test_only_an_outage_makes_onboarding_run_again(user, fault, env, code, outcome, classes):
    ran = user("run", BASELINE, "--fault", fault, "--until", "onboarding", **env)
    [check] = [check for check in ran.scenario["checks"] if check["id"] == "onboarding.completed"]
    [record] = check["retries"]
    assert ran.code == code
    assert record["outcome"] == outcome
    assert [attempt.get("failureClass") for attempt in record["attempts"]] == classes
    assert ("onboarding.completed [rehearsal] passed-after-retry" in ran.stdout) == (code == 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "env", "code"),
    [("provider-down", {"CI": "1"}, 3), ("provider-down", {}, 1), ("key-rejected", {"CI": "1"}, 1)],
)
def test_an_outage_can_be_skipped_only_in_ci_and_is_then_blocked(user, fault, env, code):
    ran = user("run", "--fault", fault, "--set", "nemoclaw.skip_provider_outage=true", **env)
    assert ran.code == code
    assert ("provider-outage" in json.dumps(ran.result["scenarios"][0]["checks"])) == (code == 3)


@pytest.mark.parametrize(
    ("reply", "probe", "turn"),
    [
        (Reply(False, 503, ""), "transient-external", "transient-external"),
        (Reply(False, 429, ""), "transient-external", "transient-external"),
        (Reply(False, 500, "no key"), "transient-external", "deterministic"),
        (Reply(False, 401, "timeout"), "authentication", "authentication"),
        (Reply(False, 400, "bad"), "deterministic", "deterministic"),
        (
            Reply(False, None, "", "curl: (28) Operation timed out"),
            "transient-external",
            "transient-external",
        ),
        (
            Reply(False, None, "", "curl: (56) CONNECT tunnel failed, response 403"),
            "policy-denial",
            "policy-denial",
        ),
        (Reply(False, None, "", "transport error: timeout"), "deterministic", "deterministic"),
        (Reply(True, 200, "HTTP 503 timeout"), None, None),
    ],
)
def test_only_an_external_failure_is_transient(reply, probe, turn):
    assert classify_probe(reply) == probe
    assert classify_turn(reply) == turn


def test_only_a_transient_validation_failure_is_an_outage():
    assert provider_was_unavailable("NVIDIA endpoint validation failed.\nHTTP 503")
    assert not provider_was_unavailable("image pull timed out")
    assert not provider_was_unavailable("endpoint validation failed.\nHTTP 500")
    assert not provider_was_unavailable("endpoint validation failed.\nHTTP 401, then a timeout")
