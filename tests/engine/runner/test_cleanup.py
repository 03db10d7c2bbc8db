from seatrial.engine import check, cleanup
from seatrial.engine.machine.locks import hold_target
from seatrial.engine.machine.machine import parse_target
from support import is_alive


def append(path, word):
    return ["sh", "-c", f"echo {word} >> {path}"]


def test_cleanups_run_newest_first_after_a_failure(engine, user, tmp_path):
    log, pid = tmp_path / "log", tmp_path / "pid"

    @cleanup("demo.named")
    def named(ctx, word):
        ctx.target.run(append(log, f"{word}-$WHEN")).succeeded()

    @check("demo.x")
    def makes(ctx):
        ctx.defer("first", append(log, "first"))
        ctx.set_env(WHEN="then")
        ctx.defer("second", named, word="second")
        ctx.set_env(WHEN="later")
        ctx.target.write_file(f"{ctx.scratch()}/deep/file", b"x")
        ctx.target.run(["sh", "-c", f"sleep 300 >/dev/null 2>&1 & echo $! > {pid}"])
        ctx.expect(1).equals(2)

    result = engine.checks(makes, pack={"cleanups": [named]})
    assert result.failure_layer == "post-onboard-suite"
    assert log.read_text().split() == ["second-then", "first"]
    assert not is_alive(pid.read_text())
    assert user.leftovers() == []


def test_a_failed_cleanup_fails_the_run_is_not_retried_and_stops_no_other(engine, tmp_path):
    @check("demo.x")
    def makes(ctx):
        ctx.defer("works", append(tmp_path / "log", "works"))
        ctx.defer("breaks", ["sh", "-c", f"echo tried >> {tmp_path}/log; exit 1"])
        ctx.expect(1).equals(1)

    result = engine.checks(makes)
    assert result.verdict == "FAIL"
    assert result.failure_layer == "cleanup"
    assert (tmp_path / "log").read_text().split() == ["tried", "works"]
    [record] = result.failures[0].retries
    assert record["outcome"] == "failed-no-retry"
    assert record["attempts"][-1]["failureClass"] == "cleanup"
    assert engine.last.has_pending_cleanup


def test_a_handler_that_clean_could_not_find_is_refused(engine):
    unlisted = cleanup("demo.unlisted")(lambda ctx: None)
    step = engine.check(check("demo.x")(lambda ctx: ctx.defer("x", unlisted)))
    assert "Pack(cleanups=...)" in step.outcome.message


def test_a_run_stops_no_process_but_its_own(engine):
    step = engine.check(check("demo.x")(lambda ctx: ctx.target.stop_marked("another.")))
    assert "only the processes that it started" in step.outcome.message


def test_one_run_at_a_time_holds_a_real_target(engine):
    passes = check("demo.x")(lambda ctx: ctx.expect(1).equals(1))
    with hold_target(parse_target("local"), "run earlier"):
        [blocker] = engine.checks(passes).blockers
        assert engine.checks(passes, target=parse_target("rehearsal")).verdict == "PASS"
    assert blocker.outcome.reason == "target-busy" and "run earlier" in blocker.outcome.message
    assert engine.checks(passes).verdict == "PASS"
