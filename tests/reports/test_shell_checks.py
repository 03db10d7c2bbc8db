import pytest

from seatrial.engine import Onboarding, PlanError, Scenario, Suite, action, shell_check


@pytest.fixture
def wrapped(operator):
    def wrap(script, **options):
        return shell_check(
            "demo.old", operator.folder / operator.write("old.sh", script), **options
        )

    return wrap


@pytest.mark.parametrize(
    ("script", "verdict", "message"),
    [
        ("echo 'PASS: a'; printf '\\033[32m  PASS: b\\033[0m\\n'", "PASS", ""),
        ("echo 'PASS: a'; echo 'PASS: 1 FAIL: 0'", "PASS", ""),
        ("#!/bin/sh\necho 'PASS: a' >&2", "PASS", ""),
        ("echo fine", "FAIL", "no PASS or FAIL marker"),
        ("echo 'PASS: 0'", "FAIL", "no PASS or FAIL marker"),
        ("echo 'would print PASS: a'", "FAIL", "no PASS or FAIL marker"),
        ("echo 'PASS: a'; echo 'FAIL: b'; exit 0", "FAIL", "a failure: b"),
        ("echo 'PASS: a'; printf 'trying... FAIL: b' >&2", "FAIL", "a failure: b"),
        ("echo 'PASS: a'; printf 'FAIL: b\\rPASS: b\\n'", "FAIL", "a failure: b"),
        ("echo 'PASS: a'; echo '  FAIL: 2'", "FAIL", "a failure: 2"),
        ("echo 'PASS: a'; echo 'FAIL: 0 total replies came'", "FAIL", "a failure: 0 total"),
        ("echo 'PASS: a'; echo 'FAIL: 0 | SKIP: 0 | Total: 1'", "PASS", ""),
        ("echo 'PASS: a'; exec > >(sleep 1; cat); echo 'FAIL: b'", "FAIL", "a failure: b"),
        ("echo 'PASS: a'; exit 4", "FAIL", "exited 4"),
        ("echo 'PASS: a'; echo 'SKIP: b'", "BLOCKED", "skipped 1"),
    ],
)
def test_a_script_passes_only_by_its_markers_and_its_exit(
    engine, wrapped, script, verdict, message
):
    step = engine.check(wrapped(script))
    assert step.verdict == verdict and message in step.outcome.message


def test_a_script_that_stops_early_misses_a_marker_that_it_must_print(engine, wrapped):
    check = wrapped("echo 'PASS: a - fine'; echo 'PASS: b.more'", must_pass=["a", "b"])
    step = engine.check(check)
    assert step.verdict == "FAIL" and step.outcome.observed == '["b"]'


def test_a_script_whose_output_stays_open_is_no_pass(engine, wrapped, monkeypatch):
    monkeypatch.setattr("seatrial.engine.shell_checks.LINGER", 0.3)
    step = engine.check(wrapped("echo 'PASS: a'; { sleep 100; echo 'FAIL: b'; } &"))
    assert (step.verdict, step.outcome.reason) == ("BLOCKED", "script-output-open")


def test_a_failure_among_very_many_passes_is_listed(engine, wrapped):
    step = engine.check(wrapped("seq -f 'PASS: n%g' 900; echo 'FAIL: last'"))
    assert (step.verdict, step.markers[-1], len(step.markers)) == ("FAIL", ("FAIL", "last"), 500)


def test_a_script_gets_the_context_and_only_the_secrets_that_it_names(engine, wrapped, monkeypatch):
    @action("demo.onboard")
    def onboard(ctx):
        ctx.export(E2E_SANDBOX_NAME="box", E2E_MODEL="a $(echo b)")

    monkeypatch.setenv("MY_KEY", "first-secret-value")
    monkeypatch.setenv("OTHER_KEY", "second-secret-value")
    script = """
        grep -v MODEL "$E2E_CONTEXT_DIR/context.env" | sed 's/^/PASS: /'
        env -i sh -c '. "$1/context.env"; echo "PASS: $E2E_MODEL"' sh "$E2E_CONTEXT_DIR"
        echo "PASS: $E2E_SANDBOX_NAME, $1, ${#MY_KEY}, ${OTHER_KEY:-none}"
        echo "PASS: key $MY_KEY"
    """
    check = wrapped(script, arguments=["$(word)"], secrets=["MY_KEY"])
    scenario = Scenario("demo__one").onboarding(Onboarding("demo", actions=[onboard]))
    scenario = scenario.secrets("MY_KEY", "OTHER_KEY").suites(Suite("suite.demo", [check]))
    *texts, key = [text for _, text in engine.scenario(scenario).checks[0].markers]
    context = ["E2E_SCENARIO=demo__one", "E2E_SANDBOX_NAME=box"]
    assert texts == [*context, "a $(echo b)", "box, $(word), 18, none"]
    assert "first-secret-value" not in key


def test_a_missing_script_is_refused_when_the_pack_loads():
    with pytest.raises(PlanError, match=r"there is no script .*tests/reports/absent\.sh"):
        shell_check("demo.old", "absent.sh")


PACK = """
from seatrial.engine import ExpectedState, Pack, Scenario, Suite, probe, shell_check

up = probe("up")(lambda ctx: True)
suites = [Suite(f"suite.{n}", [shell_check(f"old.{n}", "old.sh")]) for n in ("one", "two")]
pack = Pack("old", [Scenario("old__all").expects(ExpectedState("up", {up: True})).suites(*suites)])
"""


def test_markers_become_results_and_only_the_known_variables_count(cli, operator):
    operator.write("old.sh", "echo 'PASS: first'; echo 'FAIL: second'")
    command = "run", "old__all", "--pack", operator.write("old.py", PACK)
    unknown = dict.fromkeys(("E2E_BASE_FILTER", "E2E_LAYER_FILTER"), "nothing")
    for value in ("0", "1"):
        ran = cli(
            *command, E2E_SUITE_FILTER="suite.two", E2E_VALIDATE_EXPECTED_STATE=value, **unknown
        )
        assert [check["id"] for check in ran.scenario["checks"]][:2] == ["state.up", "old.two"]
    assert ran.scenario["checks"][1]["markers"] == [
        {"verdict": "PASS", "text": "first"},
        {"verdict": "FAIL", "text": "second"},
    ]
    assert "- FAIL second" in ran.stdout
    assert 'name="second"' in (ran.folder / "junit.xml").read_text()
