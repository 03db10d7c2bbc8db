"""A wrapped script switches models under the same policy as the bundled suite."""

from dataclasses import replace

import pytest

from seatrial.engine import PlanError, Setting, shell_check
from seatrial.scenarios.nemoclaw import SCRIPT_SWITCH

QUICK = replace(SCRIPT_SWITCH, policy=replace(SCRIPT_SWITCH.policy, delay=0.001))
# Its library has the helper that scripts used to have, which gave up verifying in the end.
LIBRARY = 'run_inference_set_with_retry() { "$@" || "$@" --no-verify; }'
SCRIPT = """set -euo pipefail
. "$(dirname "$0")/lib.sh"
status=0
output=$(run_inference_set_with_retry nemoclaw inference set --model 'a b' {more}) || status=$?
echo "PASS: status $status, $output"
"""
BUSY, KEY = "error sending request", "HTTP 503 after │ authentication\\n  │ failed"


@pytest.fixture
def switch(engine, user):
    """Runs the script against a `nemoclaw` that fails with each of the errors in turn."""

    def run(*errors, first="", more="", attempts=3, script=SCRIPT):
        user.write("errors", "".join(f"{error}\n" for error in errors))
        user.install(
            "nemoclaw",
            f'cd {user.folder}; echo "$*" >>calls; error=$(sed -n "$(wc -l <calls)p" errors)\n'
            '[ -z "$error" ] || { printf "$error" >&2; exit 7; }; echo switched to "$4"',
        )
        user.write("lib.sh", LIBRARY)
        file = user.folder / user.write("old.sh", f"{first}\n{script.replace('{more}', more)}")
        setting = Setting("nemoclaw.switch_attempts", "", kind="attempts", default=attempts)
        step = engine.check(
            shell_check("old.switch", file, retries=[QUICK]), pack={"settings": [setting]}
        )
        calls = user.folder / "calls"
        return step, calls.read_text().splitlines() if calls.exists() else []

    return run


def classes(step):
    return [[each.get("failureClass") for each in record["attempts"]] for record in step.retries]


def test_an_outage_is_retried_and_the_script_sees_the_last_attempt(engine, switch):
    step, calls = switch(BUSY, "HTTP 502")
    assert calls == ["inference set --model a b"] * 3
    assert step.markers == [("PASS", "status 0, switched to a b")]
    assert (step.verdict, step.passed_on_retry) == ("PASS", True)
    assert classes(step) == [["transient-external", "transient-external", None]]
    assert step.retries[0]["operation"] == "inference-switch-shell"
    assert BUSY in engine.evidence(step)


@pytest.mark.parametrize(
    ("errors", "options", "outcome", "cause", "made"),
    [
        ([BUSY] * 4, {}, "exhausted", "external", 3),
        ([BUSY] * 4, {"attempts": 2}, "exhausted", "external", 2),
        ([BUSY] * 11, {"first": "NEMOCLAW_SWITCH_SET_ATTEMPTS=10"}, "exhausted", "external", 10),
        ([KEY], {}, "failed-no-retry", "product", 1),
        ([BUSY, "HTTP 429"], {}, "failed-no-retry", "product", 2),
    ],
)
def test_a_failed_switch_fails_the_check_even_if_the_script_ignores_it(
    switch, errors, options, outcome, cause, made
):
    step, calls = switch(*errors, **options)
    assert (step.verdict, step.outcome.cause) == ("FAIL", cause)
    assert step.retries[0]["outcome"] == outcome
    assert calls == ["inference set --model a b"] * made
    assert step.markers[0][1].startswith("status 7")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"more": "--no-verify"}, "runs no command with --no-verify"),
        ({"first": "NEMOCLAW_SWITCH_SET_ATTEMPTS=11"}, "from 1 to 10"),
        ({"first": "NEMOCLAW_SWITCH_SET_ATTEMPTS=0"}, "from 1 to 10"),
    ],
)
def test_a_call_outside_the_policy_runs_nothing(switch, options, said):
    step, calls = switch(**options)
    assert (step.verdict, step.outcome.cause, calls) == ("FAIL", "harness", [])
    assert said in step.outcome.message
    assert step.markers[0][1].startswith("status 2")


def test_every_call_has_a_record_and_a_function_can_be_the_command(switch):
    script = "set_it() { nemoclaw inference set; }\n"
    script += "run_inference_set_with_retry set_it\n" * 2 + "echo PASS: done"
    step, _ = switch("invalid model", BUSY, script=script)
    assert classes(step) == [["malformed-input"], ["transient-external", None]]
    assert step.verdict == "FAIL"


def test_a_call_that_is_still_running_is_no_pass(switch):
    script = """
        run_inference_set_with_retry sh -c 'touch begun; sleep 30' >/dev/null 2>&1 &
        until [ -e begun ]; do sleep 0.01; done
        echo PASS: done
    """
    step, _ = switch(script=script)
    assert step.verdict == "FAIL"
    assert "did not wait for it to end" in step.outcome.message


def test_a_script_that_keeps_its_own_function_is_pointed_out(engine, switch):
    step, _ = switch(script=f"{LIBRARY}\nrun_inference_set_with_retry true && echo PASS: done")
    assert (step.verdict, step.retries) == ("PASS", [])
    assert "never called seatrial's" in str(engine.last.result.scenarios["demo__one"].notes)


def test_only_bash_can_have_retries(user):
    file = user.folder / user.write("old.sh", "#!/bin/sh\necho PASS: a")
    with pytest.raises(PlanError, match="only a Bash script"):
        shell_check("old.switch", file, retries=[SCRIPT_SWITCH])
