import pytest

from seatrial.engine import Onboarding, PlanError, Scenario, Suite, action, shell_check
from seatrial.engine.shell_scripts.markers import read_markers


@pytest.fixture
def wrapped(user):
    def wrap(script, **options):
        return shell_check("demo.old", user.folder / user.write("old.sh", script), **options)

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
    assert step.verdict == verdict
    assert message in step.outcome.message


@pytest.mark.parametrize(
    "line",
    [
        *("FAILED: two", "FAIL - two", "FAIL two", "FAIL", "FAILURE: two", "Fail: two"),
        *("[FAILED] two", "[  FAILED  ] two", "[fail] two", "--- FAIL: TestTwo (0.00s)"),
        *("12:00:01 FAIL two", "[web] FAILED two", "skills: FAIL", "trying two... FAILED"),
        *("tests/test_a.py::test_two FAILED", "RESULT: FAILED - see above", "failed: two"),
        *(
            "not ok 2 - two",
            "    not ok two",
            "Bail out! no database",
            "✗ two",
            "  ❌ two",
            "two ✘",
        ),
        *("  3 test(s) failed.", "lint: 4 passed, 1 failed", "1 failed, 4 passed in 0.2s"),
        *("    Failed:  2", "Total: 5  Pass: 4  Fail: 1  Skip: 0", "PASS=4 FAIL=1 TOTAL=5"),
        *("PASS: 4 | Failed: 10", "5 tests, 1 failure", "# fail 1", "2 of 5 checks failed"),
        *("Tests run: 5, Failures: 1, Errors: 0", "FAIL: 0/3 passed", "FAILED: 0 replies came"),
    ],
)
def test_a_failure_is_recognised_however_it_is_printed(line):
    assert [marker.verdict for marker in read_markers(line)] == ["FAIL"]


@pytest.mark.parametrize(
    "line",
    [
        *("FAILED: 0", "FAIL 0", "    Failed:  0", "Failed: 0/12", "Failures: none", "0 FAILED"),
        *("lint: 10 passed, 0 failed", "Total: 5  Pass: 5  Fail: 0  Skip: 0", "❌ Failed: 0"),
        *("=== Summary: PASS=5 FAIL=0 TOTAL=5 ===", "Total: 5 | Pass: 5 | Fail: 0", "# fail 0"),
        *("Results: 5 PASSED, 0 FAILED", "Tests run: 5, Failures: 0, Errors: 0", "FAILED: 0 tests"),
        *("Attempt 1/3 failed: timeout", "attempt 2 failed, retrying", "request failed: 503"),
        *("Failed to get the SSH config; retrying", "connect to 127.0.0.1:8080 failed"),
        *("the next write should FAIL", "FAIL_FAST=1", "FAIL-CLOSED mode", "prints PASS/FAIL"),
        *("not ok 3 - later # TODO", "not okay", "2 \u00d7 3", "PASS: the write FAILED"),
    ],
)
def test_healthy_output_has_no_fail_marker(line):
    assert "FAIL" not in [marker.verdict for marker in read_markers(line)]


HELPERS = """
pass() { printf '\\033[32m  PASS: %s\\033[0m\\n' "$1"; }
fail() { echo "FAIL: $1"; failures=1; }
summary() { [ -z "${failures-}" ] || exit 1; exit 0; }
pass one
"""


@pytest.fixture(params=["bash", "sh"])
def outcome_of(request, engine, wrapped):
    def run(body):
        return engine.check(wrapped(f"#!/usr/bin/env {request.param}{HELPERS}{body}\n")).outcome

    return run


@pytest.mark.parametrize(
    "body",
    [
        "fial two",
        "(set -u; echo $MISSING)",
        "(. ./missing.sh)",
        "(eval 'if then')",
        "if [ '' -gt 1 ]; then fail two; fi",
    ],
)
def test_an_error_of_the_shell_fails_the_check(outcome_of, body):
    outcome = outcome_of(f"{body}\ntrue")
    assert outcome.verdict == "FAIL"
    assert "the shell reported an error" in outcome.message


@pytest.mark.parametrize(
    "body",
    [
        "exit 0\npass two",
        "exit\nfail two",
        "[ -e /missing ] || exit 0\n[ -e / ] || fail two",
        "[ -e /missing ] || summary\nif true; then pass two; else fail two; fi\nsummary",
        "two() { [ -e /missing ] || return 0; pass two; }\ntwo\nsummary",
        "(sh -c 'kill -9 $PPID'; pass two) 2>/dev/null\nexit 0",
        "exec true\npass two",
    ],
)
def test_a_script_that_stops_early_is_blocked(outcome_of, body):
    outcome = outcome_of(body)
    assert outcome.verdict == "BLOCKED"
    assert outcome.reason == "script-stopped-early"


@pytest.mark.parametrize(
    "body",
    [
        "exit 0\n# the end",
        "main() {\npass two\nsummary\n}\ntrap 'exit $?' EXIT\nmain",
        'if [ -z "${failures-}" ]; then\npass two\nexit 0\nfi\nfail two\nexit 1',
        "[ -e / ] || exit 0\npass two",
        "echo 'bash: line 1: curl: command not found'; missing 2>/dev/null || pass two",
    ],
)
def test_a_script_that_reaches_its_end_passes(outcome_of, body):
    assert outcome_of(body).verdict == "PASS"


def test_bash_says_which_exit_ended_the_script(engine, wrapped, user):
    user.write("lib.sh", "need() { command -v $1 || exit 0; }")
    script = (
        '. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"\necho PASS: a\nneed missing\ntest -e /\nexit 0'
    )
    assert "exited at line 3, before line 4" in engine.check(wrapped(script)).outcome.message


def test_a_killed_subshell_that_could_have_failed_is_reported(engine, wrapped):
    script = "echo PASS: a\n(sh -c 'kill -9 $PPID'; test -e /missing || echo FAIL b)\ntrue"
    assert "Killed" in engine.check(wrapped(script)).outcome.message


def test_a_bare_exit_keeps_the_last_status(outcome_of):
    assert "exited 3" in outcome_of("(exit 3)\nexit").message


def test_a_script_that_stops_early_misses_a_marker_that_it_must_print(engine, wrapped):
    check = wrapped("echo 'PASS: a - fine'; echo 'PASS: b.more'", must_pass=["a", "b"])
    step = engine.check(check)
    assert step.verdict == "FAIL"
    assert step.outcome.observed == '["b"]'


def test_a_script_whose_output_stays_open_is_blocked(engine, wrapped, monkeypatch):
    monkeypatch.setattr("seatrial.engine.execution.scripts.shell_check.LINGER", 0.3)
    step = engine.check(wrapped("echo 'PASS: a'; { sleep 100; echo 'FAIL: b'; } &"))
    assert step.verdict == "BLOCKED"
    assert step.outcome.reason == "script-output-open"


def test_a_failure_among_very_many_passes_is_listed(engine, wrapped):
    step = engine.check(wrapped("seq -f 'PASS: n%g' 900; echo 'FAIL: last'"))
    assert step.verdict == "FAIL"
    assert step.markers[-1] == ("FAIL", "last")
    assert len(step.markers) == 500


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
    with pytest.raises(PlanError, match=r"there is no script .*tests/engine/execution/absent\.sh"):
        shell_check("demo.old", "absent.sh")


PACK = """
from seatrial.engine import ExpectedState, Pack, Scenario, Suite, probe, shell_check

up = probe("up")(lambda ctx: True)
suites = [Suite(f"suite.{n}", [shell_check(f"old.{n}", "old.sh")]) for n in ("one", "two")]
pack = Pack("old", [Scenario("old__all").expects(ExpectedState("up", {up: True})).suites(*suites)])
"""


def test_markers_become_results_and_only_the_known_variables_count(cli, user):
    user.write("old.sh", "echo 'PASS: first'; echo 'FAIL: second'")
    command = "run", "old__all", "--pack", user.write("old.py", PACK)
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
