"""No way of writing a check earns a PASS that was not observed."""

import contextlib
import sys
import threading

import pytest

from seatrial.clients.targets import CUT_NOTICE, TransportError
from seatrial.engine import PlanError, Scenario, Suite, check, mutates, provisions
from seatrial.engine.enums import Tier
from seatrial.engine.journal.exit_code import ExitPolicy
from seatrial.engine.machine.run_settings import RunSettings
from support import is_alive

passes = check("demo.passes")(lambda ctx: ctx.expect(1).equals(1))
fails = check("demo.fails")(lambda ctx: ctx.expect(1).equals(2))
blocks = check("demo.blocks")(lambda ctx: ctx.block("No GPU here", "Use a GPU runner."))


def swallows(ctx):
    with contextlib.suppress(BaseException):
        ctx.expect(1).equals(2)
    ctx.expect(1).equals(1)


def blocks_after_failing(ctx):
    with contextlib.suppress(BaseException):
        ctx.expect(1).equals(2)
    ctx.block("later", "never mind")


def forgets_matcher(ctx):
    ctx.expect(1).equals(1)
    ctx.expect(False)


def crashes_in_a_thread(ctx):
    ctx.expect(1).equals(1)
    thread = threading.Thread(target=lambda: 1 / 0)
    thread.start()
    thread.join()


def loses_transport(ctx):
    raise TransportError("gone")


class Client:
    def __init__(self, target):
        self.target = target

    @mutates
    def repair(self):
        return 1

    @provisions
    def onboard(self):
        return 1


@pytest.mark.parametrize(
    ("body", "cause", "words"),
    [
        (lambda ctx: None, "harness", "no expectation"),
        (lambda ctx: ctx.target.run(["true"]), "harness", "no expectation"),
        (forgets_matcher, "harness", "no matcher"),
        (lambda ctx: ctx.expect(1).equals(1) and False, "harness", "returned False"),
        (lambda ctx: ctx.expect(1).equals(1) and sys.exit(0), "harness", "SystemExit"),
        (lambda ctx: ctx.expect(1).equals(1) and 1 / 0, "harness", "ZeroDivisionError"),
        (lambda ctx: ctx.expect("a").contains(""), "harness", "every text contains"),
        (lambda ctx: ctx.expect(f"a{CUT_NOTICE}b").lacks("key"), "harness", "too long to keep"),
        (lambda ctx: ctx.expect(ctx.secrets_in("a")).is_empty(), "harness", "cannot fail"),
        (lambda ctx: ctx.secret("OTHER"), "harness", "not declared"),
        (
            lambda ctx: ctx.expect(Client(ctx.target).onboard()).equals(1),
            "harness",
            "only an action",
        ),
        (crashes_in_a_thread, "harness", "a thread crashed"),
        (lambda ctx: ctx.expect("dear").contains_all("dear"), "harness", "takes a list"),
        (lambda ctx: ctx.expect("").satisfies(iter, "anything"), "harness", "not a bool"),
        (swallows, "product", "not as expected"),
        (blocks_after_failing, "product", "not as expected"),
        (lambda ctx: ctx.target.run(["false"]).succeeded(), "product", "no usable answer"),
        (lambda ctx: ctx.target.run(["sleep", "60"], timeout=0.1), "product", "still running"),
        (loses_transport, "transport", "gone"),
    ],
)
def test_it_fails_with_its_cause(engine, body, cause, words):
    outcome = engine.check(check("demo.x")(body)).outcome
    assert outcome.verdict == "FAIL"
    assert outcome.cause == cause
    assert words in outcome.message


MATCHERS = [
    ("equals", [0], 0, False),
    ("differs_from", [1], 2, 1),
    ("is_one_of", [200, 401], 401, 500),
    ("is_true", [], True, 1),
    ("is_false", [], False, None),
    ("at_least", [2], 2, "3"),
    ("at_most", [2], 2, 3),
    ("is_empty", [], [], None),
    ("is_not_empty", [], "a", None),
    ("contains", ["b"], "abc", "ac"),
    ("contains_all", [["a", "b"]], {"a", "b"}, {"a"}),
    ("lacks", ["b"], "ac", None),
    ("matches", ["^a.c"], "abc", "xabc"),
    ("lacks_match", ["b+"], "ac", "abc"),
    ("satisfies", [str.isupper, "upper case"], "A", "a"),
]


def test_each_matcher_can_hold_and_can_fail(engine):
    def using(name, arguments, value, suffix):
        return check(f"{name}.{suffix}")(lambda ctx: getattr(ctx.expect(value), name)(*arguments))

    checks = [
        using(name, arguments, value, suffix)
        for name, arguments, *values in MATCHERS
        for value, suffix in zip(values, ("PASS", "FAIL"), strict=True)
    ]
    for step in engine.checks(*checks).checks:
        assert step.id.endswith(step.verdict)
        assert step.outcome.cause in (None, "product")


def test_expected_stands_beside_observed_with_the_command_as_evidence(engine):
    @check("demo.x")
    def compares(ctx):
        ctx.expect(ctx.target.run(["echo", "a b"]).stdout, "the word").equals("ok")

    step = engine.check(compares)
    outcome = step.outcome
    assert outcome.expected == '"ok"'
    assert outcome.observed == '"a b\\n"'
    assert outcome.message == "the word: not as expected"
    assert "$ echo 'a b'\n  | a b\n  exit 0" in engine.evidence(step)


def test_a_check_that_would_never_run_is_refused():
    async def later(ctx):
        pass

    def lazily(ctx):
        yield

    for body in (later, lazily):
        with pytest.raises(PlanError, match="would never run"):
            check("demo.x")(body)


@pytest.mark.parametrize(("read_only", "verdict"), [(True, "FAIL"), (False, "PASS")])
def test_a_read_only_check_cannot_call_what_mutates(engine, read_only, verdict):
    body = check("demo.x", read_only=read_only)
    assert (
        engine.check(body(lambda ctx: ctx.expect(Client(ctx.target).repair()).equals(1))).verdict
        == verdict
    )


def test_read_only_checks_overlap_and_the_others_run_alone(engine):
    together, inside = threading.Barrier(3, timeout=30), []

    def reads(ctx):
        inside.append(1)
        together.wait()
        inside.pop()
        ctx.expect(1).equals(1)

    readers = [check(f"demo.read{n}", read_only=True)(reads) for n in range(3)]
    alone = check("demo.alone")(lambda ctx: ctx.expect(inside).is_empty())
    assert engine.checks(*readers, alone).verdict == "PASS"


def test_a_command_ends_inside_its_checks_deadline_with_its_output_kept(engine, tmp_path):
    @check("demo.x", timeout=2)
    def waits(ctx):
        ctx.target.run(
            ["sh", "-c", f"echo $$ > {tmp_path}/pid; echo stuck here; sleep 300"], timeout=300
        )

    step = engine.check(waits)
    assert step.verdict == "FAIL" and "  | stuck here" in engine.evidence(step)
    assert not is_alive((tmp_path / "pid").read_text())


def test_a_check_that_hangs_in_python_loses_its_access_and_the_run_goes_on(engine, tmp_path):
    release, ended = threading.Event(), threading.Event()

    @check("demo.hangs", timeout=0.2)
    def hangs(ctx):
        ctx.expect(1).equals(1)
        release.wait(60)
        try:
            ctx.target.run(["touch", tmp_path / "late"])
        finally:
            ended.set()

    @check("demo.next")
    def lets_it_go(ctx):
        release.set()
        ctx.expect(ended.wait(30)).is_true()

    first, second = engine.checks(hangs, lets_it_go).checks
    assert first.verdict == "FAIL"
    assert second.verdict == "PASS"
    assert "0.2 s deadline of demo.hangs" in first.outcome.message
    assert not (tmp_path / "late").exists()


def test_the_product_sees_only_allowed_variables(engine, monkeypatch, tmp_path):
    for name in ("TELEGRAM_BOT_TOKEN", "DECLARED", "BY_PACK", "BY_SETTING", "GITHUB_STEP_SUMMARY"):
        monkeypatch.setenv(name, f"value-of-{name}")

    @check("demo.x")
    def looks(ctx):
        result = ctx.target.run(["env"], env={"GIVEN": "1"})
        (tmp_path / "seen").write_text(result.stdout)

    options = {
        "pack": {"pass_env": ["BY_PACK"]},
        "run_settings": RunSettings(pass_env=["BY_SETTING"]),
    }
    engine.check(looks, secrets=["DECLARED"], **options)
    seen = (tmp_path / "seen").read_text().splitlines()
    assert {line.partition("=")[0] for line in seen if "value-of-" in line} == {
        "BY_PACK",
        "BY_SETTING",
    }
    assert {"GIVEN=1", "DO_NOT_TRACK=1"} <= set(seen)


def scenario(name, *checks):
    return Scenario(name).suites(Suite("suite.demo", checks))


@pytest.mark.parametrize(
    ("checks", "exit_policy", "code"),
    [
        ([passes], ExitPolicy(), 0),
        ([passes, blocks, fails], ExitPolicy(["*"]), 1),
        ([passes, blocks], ExitPolicy(), 3),
        ([passes, blocks], ExitPolicy(["no-gpu-here"]), 0),
        ([passes, blocks], ExitPolicy(["demo.bl*"]), 0),
        ([passes, blocks], ExitPolicy(["demo__one"]), 0),
        ([passes, blocks], ExitPolicy(["other"]), 3),
        ([blocks], ExitPolicy(["*"]), 3),
        ([passes], ExitPolicy(require_tier=Tier.LIVE), 0),
    ],
)
def test_exit_codes(engine, checks, exit_policy, code):
    result = engine.run(scenario("demo__one", *checks))
    assert exit_policy.decide(result).code == code
    assert (result.verdict == "PASS") == (checks == [passes]), "no option changes a verdict"


def test_a_tier_can_be_lowered_but_never_raised(engine):
    @check("demo.x")
    def scripted(ctx):
        ctx.lower_tier(Tier.WIRING)
        ctx.lower_tier(Tier.LIVE)
        ctx.expect(1).equals(1)

    result = engine.run(scenario("demo__one", scripted))
    assert result.tiers == ["wiring"]
    assert [
        ExitPolicy(require_tier=tier).decide(result).code for tier in (Tier.WIRING, Tier.LIVE)
    ] == [
        0,
        3,
    ]


def test_fail_fast_leaves_later_scenarios_not_executed(engine):
    result = engine.run(scenario("a", fails), scenario("b", passes), fail_fast=True)
    assert [item.verdict for item in result.scenarios.values()] == ["FAIL", "NOT_EXECUTED"]
    assert result.scenarios["b"].checks[0].outcome.reason == "fail-fast"
