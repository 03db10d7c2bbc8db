"""A failure's difference and its line reach every place that shows the failure."""

from support import wait_until

PACK = """
import pathlib
from seatrial.engine import *
TEXT = "\\n".join(f"line {n}" for n in range(300))

@check("text")
def text(ctx):
    ctx.plant_secret("KEY", "hunter2-hunter2")
    print("PASS: forged hunter2-hunter2 (so it says)")
    ctx.wait_until(pathlib.Path("seen").exists, 50)
    assert TEXT.replace("line 250", "line 25O") == TEXT

pack = Pack("mine", [Scenario("mine").suites(Suite("mine", [text]))])
"""


def test_prints_are_live_and_every_report_has_the_diff_and_the_line(user):
    arguments = "run", "mine", "--pack", user.write("mine.py", PACK), "--verbose"
    log, summary = user.folder / "log", user.folder / "summary.md"
    with log.open("w") as file:
        github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)}
        process = user.start(*arguments, stdout=file, **github)
    wait_until(lambda: "   text | PASS: forged" in log.read_text())
    assert "FAIL" not in log.read_text()
    user.write("seen", "")
    user.finish(process)
    reports = [user.out / "reports" / n for n in ("result.yaml", "junit.xml", "report.html")]
    shown = [path.read_text() for path in (log, summary, *reports)]
    for text in (*shown, user("report", "--format", "issue").stdout):
        assert "mine.py:11" in text and "+line 25O" in text and "hunter2" not in text
    assert ",file=mine.py,line=11::" in shown[0]
    assert 'file="mine.py" line="11"' in shown[3]
    [headline] = [line for line in shown[0].splitlines() if line.startswith("Failure: ")]
    assert "line 25O" in headline.partition("(observed")[2]
