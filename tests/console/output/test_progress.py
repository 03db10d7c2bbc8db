import io

from seatrial.console.output.progress import LONGEST_SILENCE, Progress
from seatrial.console.output.terminal import Terminal
from seatrial.engine import check
from seatrial.engine.workers.cancellation import Cancellation
from support import wait_until


def test_a_quiet_check_is_named_with_its_phase_while_it_runs(engine, tmp_path):
    shown = tmp_path / "shown"
    beat = "still in phase runtime, stage suites: demo.quiet ("
    quiet = check("demo.quiet")(
        lambda ctx: ctx.expect(wait_until(lambda: beat in shown.read_text())).is_true()
    )
    with shown.open("w") as stream:
        progress = Progress(Terminal(stream), Cancellation(), silence=0.05)
        with progress.heartbeat():
            assert engine.check(quiet, listener=progress).verdict == "PASS"
    assert LONGEST_SILENCE < 30


def test_lines_keep_the_plans_order_when_checks_overlap(engine, tmp_path):
    shown, second_done = io.StringIO(), tmp_path / "second-done"
    progress = Progress(Terminal(shown), Cancellation())

    def listen(event, run):
        progress(event, run)
        if run.scenarios["demo__one"].steps[2].finished:
            second_done.touch()

    first = check("demo.first", read_only=True)(
        lambda ctx: ctx.expect(wait_until(second_done.exists)).is_true()
    )
    second = check("demo.second", read_only=True)(lambda ctx: ctx.expect(1).equals(1))
    engine.checks(first, second, listener=listen)
    assert "PASS: demo.first [live]\nPASS: demo.second [live]\n" in shown.getvalue()
