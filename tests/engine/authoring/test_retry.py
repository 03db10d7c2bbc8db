import itertools
from dataclasses import replace

import pytest

from seatrial.engine import FailureClass, PlanError, PollPolicy, RetryPolicy, check
from seatrial.engine.authoring.retry import RetryLog
from seatrial.engine.machine.machine import parse_target

TRANSIENT = FailureClass.TRANSIENT_EXTERNAL
WAIT = PollPolicy(
    id="wait", operation="It is ready", owner="me", signature="no", attempts=3, delay=0
)


def policy(**changes):
    usual = {"id": "op", "operation": "It", "owner": "me", "signature": "503", "basis": "reads"}
    return RetryPolicy(**usual | {"idempotence": "read-only", "attempts": 3} | changes)


def play(failures, reconcile=None, **changes):
    log = RetryLog(policy(**changes))
    for failure in failures:
        if not log.add(failure, reconcile):
            break
    return log.record()


def test_the_record_is_schema_version_1():
    assert play([TRANSIENT, None]) == {
        "schemaVersion": 1,
        "operation": "op",
        "owner": "me",
        "idempotence": "read-only",
        "maxAttempts": 3,
        "outcome": "passed-after-retry",
        "attempts": [
            {
                "attempt": 1,
                "outcome": "failed",
                "failureClass": "transient-external",
                "retryScheduled": True,
            },
            {"attempt": 2, "outcome": "passed", "retryScheduled": False},
        ],
    }


def test_every_sequence_of_three_attempts_follows_the_rules():
    for failures in itertools.product([None, *FailureClass], repeat=3):
        record = play(failures)
        used = next((n for n, failure in enumerate(failures, 1) if failure != TRANSIENT), 3)
        outcome = {
            None: "passed-first-attempt" if used == 1 else "passed-after-retry",
            TRANSIENT: "exhausted",
        }.get(failures[used - 1], "failed-no-retry")
        assert record["outcome"] == outcome
        assert [a["retryScheduled"] for a in record["attempts"]] == [True] * (used - 1) + [False]


@pytest.mark.parametrize(
    ("reconcile", "outcome", "reconciled"),
    [
        (lambda: True, "passed-after-retry", True),
        (lambda: False, "failed-no-retry", False),
        (None, "failed-no-retry", False),
    ],
)
def test_a_mutation_is_repeated_only_once_reconciled(reconcile, outcome, reconciled):
    record = play([TRANSIENT, None], reconcile, idempotence="reconciled-mutation")
    assert record["outcome"] == outcome
    assert record["attempts"][0]["reconciled"] == reconciled


@pytest.mark.parametrize(
    "bad", [{"attempts": 0}, {"attempts": 11}, {"id": "Op"}, {"delay": 301}, {"signature": " "}]
)
def test_a_policy_out_of_bounds_is_refused(bad):
    with pytest.raises(PlanError):
        policy(**bad)


def test_linear_back_off_grows_with_the_attempt():
    assert [policy(delay=5, backoff="linear").delay_after(n) for n in (1, 2)] == [5, 10]


@pytest.mark.parametrize(
    ("statuses", "verdict", "cause", "outcome"),
    [
        ([200], "PASS", None, "passed-first-attempt"),
        ([503, 200], "PASS", None, "passed-after-retry"),
        ([401], "FAIL", "product", "failed-no-retry"),
        ([503, 503, 503], "FAIL", "external", "exhausted"),
    ],
)
def test_the_engine_gives_the_verdict_even_if_the_check_is_lax(
    engine, statuses, verdict, cause, outcome
):
    answers = iter(statuses)

    @check("demo.asks", policies=[policy()])
    def asks(ctx):
        ctx.retry(policy(), answers.__next__, {503: TRANSIENT, 401: "authentication"}.get)
        ctx.expect(1).equals(1)

    step = engine.check(asks)
    assert step.verdict == verdict
    assert step.outcome.cause == cause
    assert [record["outcome"] for record in step.retries] == [outcome]
    assert step.passed_on_retry == (outcome == "passed-after-retry")


def test_a_failed_expectation_is_never_tried_again(engine):
    @check("demo.asks", policies=[policy()])
    def asks(ctx):
        ctx.retry(policy(), lambda: ctx.expect(1).equals(2), lambda _: TRANSIENT)

    [record] = engine.check(asks).retries
    assert [attempt["failureClass"] for attempt in record["attempts"]] == ["deterministic"]


def test_a_policy_that_the_plan_does_not_show_cannot_be_used(engine):
    step = engine.check(check("demo.x")(lambda ctx: ctx.retry(policy(), int, lambda _: None)))
    assert "not among this step's declared policies" in step.outcome.message


@pytest.mark.parametrize(
    ("states", "message"),
    [
        ("..R", ""),
        ("...R", "wait was not ready after 3 attempts in 0 s"),
        (".XR", "wait reached a state from which it cannot become ready"),
    ],
)
def test_a_poll_is_bounded_and_is_no_retry(engine, states, message):
    @check("demo.waits", policies=[WAIT])
    def waits(ctx):
        ctx.expect(ctx.poll(WAIT, iter(states).__next__, "R".__eq__, terminal="X".__eq__)).equals(
            "R"
        )

    step = engine.check(waits)
    assert step.outcome.message == message
    assert step.retries == []


def polling(wait, states, **options):
    @check("demo.waits", policies=[wait])
    def waits(ctx):
        ctx.expect(ctx.poll(wait, iter(states).__next__, "R".__eq__, **options)).equals("R")

    return waits


def test_a_poll_keeps_each_attempt_and_a_failure_cites_the_last(engine):
    step = engine.check(polling(WAIT, "abc"))
    files = sorted(engine.last.folder.rglob("*-wait-attempt-*.txt"))
    assert [file.read_text().replace('"', "'") for file in files] == [
        "not ready\n'a'\n",
        "not ready\n'b'\n",
        "exhausted\n'c'\n",
    ]
    assert step.evidence[-1].endswith("-wait-attempt-03.txt")


def test_a_poll_ends_at_its_deadline_though_a_rehearsal_shortens_its_delays(engine):
    wait = replace(WAIT, attempts=None, deadline=45, delay=10, backoff="linear", longest_delay=15)
    step = engine.check(polling(wait, itertools.repeat(".")), target=parse_target("rehearsal"))
    assert step.outcome.message.startswith("wait was not ready after 5 attempts")


def test_an_aborted_poll_neither_passes_nor_blames_the_product(engine):
    step = engine.check(polling(WAIT, "..R", abort=lambda: True))
    assert (step.verdict, step.outcome.reason) == ("NOT_EXECUTED", "aborted")


def test_observe_leaves_the_verdict_to_the_check(engine):
    @check("demo.waits", policies=[WAIT])
    def waits(ctx):
        ended = ctx.observe(WAIT, iter("abc").__next__, "R".__eq__)
        ctx.expect((ended.outcome, ended.value, ended.attempts)).equals(("exhausted", "c", 3))

    assert engine.check(waits).outcome.passed


@pytest.mark.parametrize(
    "changes",
    [{"attempts": None}, {"attempts": 0}, {"deadline": float("inf")}, {"delay": -1}],
)
def test_a_poll_without_a_finite_bound_is_refused(changes):
    with pytest.raises(PlanError, match="Poll wait"):
        replace(WAIT, **changes)


ATTEMPTS_PACK = """
from seatrial.engine import *
ASK = RetryPolicy(id="ask", operation="It", owner="me", signature="503", basis="reads",
                  idempotence="read-only", attempts=3, attempts_setting="demo.attempts")
@check("demo.asks", policies=[ASK])
def asks(ctx):
    ctx.retry(ASK, int, lambda _: FailureClass.TRANSIENT_EXTERNAL)
pack = Pack("demo", [Scenario("demo__one").suites(Suite("suite.demo", [asks]))],
            settings=[Setting("demo.attempts", "Attempts.", kind="attempts")])
"""


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("7", "exhausted after 7 attempts"),
        ("11", "demo.attempts must be a whole number from 1 to 10"),
        ("2.5", "demo.attempts must be a whole number from 1 to 10"),
    ],
)
def test_a_user_may_choose_1_to_10_attempts(user, value, said):
    (user.folder / "demo.py").write_text(ATTEMPTS_PACK)
    ran = user("run", "demo__one", "--pack", "demo.py", "--set", f"demo.attempts={value}")
    assert said in ran.stdout + ran.stderr


def test_a_poll_cannot_change_anything(engine, tmp_path):
    @check("demo.waits", policies=[WAIT])
    def waits(ctx):
        ctx.poll(WAIT, lambda: ctx.target.write_file(f"{tmp_path}/x", b""), bool)

    assert "only reading is allowed" in engine.check(waits).outcome.message
    assert not (tmp_path / "x").exists()
