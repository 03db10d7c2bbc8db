"""An expectation cannot hold without having looked, and an unkept output is never stored."""

import pytest

from seatrial.engine import check
from support import text_under


def sh(ctx, script, **options):
    return ctx.target.run(["sh", "-c", script], **options)


def lacks_then_checks_the_code(ctx):
    result = sh(ctx, "echo refused; exit 3")
    ctx.expect(result.stdout).lacks("panic")
    ctx.expect(result.exit_code).equals(3)


def only_wants_some_failure(ctx):
    result = ctx.target.run(["no-such-program"])
    ctx.expect(result.exit_code).differs_from(0)
    ctx.expect(result.output).lacks("panic")


def reads_a_healthy_command_later(ctx):
    failed = sh(ctx, "exit 2").stdout
    sh(ctx, "echo fine").succeeded().stdout.strip()
    ctx.expect(failed).is_empty()


def ignores_an_unrelated_failure(ctx):
    sh(ctx, "exit 1")
    ctx.expect(sh(ctx, "echo fine").stdout).lacks("panic")


def forgets_brackets(ctx):
    ctx.expect(1).equals(1)
    sh(ctx, "exit 1").succeeded  # noqa: B018


SOUND = [
    lacks_then_checks_the_code,
    ignores_an_unrelated_failure,
    lambda ctx: ctx.expect(sh(ctx, "echo refused; exit 1").output).contains("refused").lacks("x"),
    lambda ctx: ctx.expect(sh(ctx, "true").succeeded().stderr).lacks("panic"),
    lambda ctx: ctx.expect(sh(ctx, "echo fine").stderr).lacks("panic"),
    lambda ctx: ctx.expect([]).lacks("root"),
    lambda ctx: ctx.expect([[1]]).lacks([2]),
    lambda ctx: ctx.expect(1).differs_from(1.5).differs_from(None),
    lambda ctx: ctx.expect("").matches(r"^\d*$"),
]
UNSOUND = [
    (only_wants_some_failure, "cannot show that something is absent"),
    (reads_a_healthy_command_later, "cannot show that something is absent"),
    (lambda ctx: ctx.expect(sh(ctx, "echo a; exit 1").stdout.upper()).lacks("X"), "failed, so"),
    (lambda ctx: ctx.expect(sh(ctx, "exit 2").stdout.splitlines()).is_empty(), "failed, so"),
    (lambda ctx: ctx.expect("x" in sh(ctx, "exit 2").output).is_false(), "failed, so"),
    (lambda ctx: ctx.expect(sh(ctx, "exit 2").output.count("x")).equals(0), "failed, so"),
    (
        lambda ctx: ctx.expect(sh(ctx, "echo up; kill -9 $$").output).contains("up").lacks("x"),
        "failed, so",
    ),
    (lambda ctx: ctx.expect(sh(ctx, "true").output).lacks("x"), "printed nothing"),
    (lambda ctx: ctx.expect("").lacks_match("x"), "is empty"),
    (lambda ctx: ctx.expect(sh(ctx, "echo a; sleep 9 &").stdout).lacks("x"), "may still print"),
    (lambda ctx: ctx.expect("a\r\nERROR\r\n").lacks_match("^ERROR$"), "not as expected"),
    (lambda ctx: ctx.expect("\x1b[1mER\x1b[0mROR").lacks("ERROR"), "not as expected"),
    (lambda ctx: ctx.expect("old\n").differs_from("old"), "not as expected"),
    (lambda ctx: ctx.expect(None).differs_from("old"), "not as expected"),
    (lambda ctx: ctx.expect("\n").is_not_empty(), "not as expected"),
    (lambda ctx: ctx.expect([8080]).lacks("8080"), "compares int with str"),
    (lambda ctx: ctx.expect({"a": 1}).lacks(b"a"), "compares str with bytes"),
    (lambda ctx: ctx.expect([]).lacks(["a", "b"]), "takes one item"),
    (lambda ctx: ctx.expect([1]).differs_from((1,)), "compares list with tuple"),
    (lambda ctx: ctx.expect("a").matches("ready|"), "matches any text"),
    (lambda ctx: ctx.expect("a").contains_all(["a", ""]), "every text contains"),
    (lambda ctx: ctx.expect("a").contains("a").is_empty, "without its brackets"),
    (forgets_brackets, "without its brackets"),
]


def outcomes(engine, bodies):
    checks = [check(f"demo.n{number}")(body) for number, body in enumerate(bodies)]
    return [step.outcome for step in engine.checks(*checks).checks]


def test_sound_expectations_hold(engine):
    assert [outcome.message for outcome in outcomes(engine, SOUND)] == [""] * len(SOUND)


def test_unsound_ones_do_not_pass_and_say_why(engine):
    found = outcomes(engine, [body for body, _ in UNSOUND])
    for number, (outcome, (_, words)) in enumerate(zip(found, UNSOUND, strict=True)):
        assert not outcome.passed, number
        assert words in outcome.message, number


PRIVATE = "w9Kq2LmZ7x"


@pytest.mark.parametrize(
    "use",
    [
        lambda ctx, result: result.succeeded(),
        lambda ctx, result: result.json(),
        lambda ctx, result: int(result.stdout),
        lambda ctx, result: ctx.expect(result.stdout.split("=")[1].lower()).is_not_empty(),
        lambda ctx, result: ctx.expect({"key": result.stdout}).is_empty(),
        lambda ctx, result: ctx.expect("other").equals(result.stdout),
        lambda ctx, result: ctx.fail(f"it said {result.stdout}", observed=result.summary()),
        lambda ctx, result: ctx.note("seen", result.output),
        lambda ctx, result: print(result.stdout),
    ],
)
def test_an_unkept_output_is_in_no_file(engine, tmp_path, use):
    (tmp_path / "private").write_text(f"login={PRIVATE}\n")

    @check("demo.x")
    def reads(ctx):
        use(ctx, sh(ctx, f"cat {tmp_path}/private; exit 1", keep_output=False))

    assert "output, not kept" in engine.evidence(engine.check(reads))
    assert PRIVATE.lower() not in text_under(engine.out).lower()
