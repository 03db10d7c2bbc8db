PACK = """
import pathlib
from seatrial.engine import *

@requirement("requires.tool")
def tool(ctx):
    with open("calls", "a") as file:
        file.write("x")
    ctx.block("The tool is missing.", "Install the tool.")

@requirement("requires.size")
def size(ctx):
    ctx.target.run(["sh", "-c", "printf x >> commands"])
    if ctx.axes["size"] == "large":
        ctx.block("It is too small.", "Get a larger one.")

base = Base("base", requirements=[tool, size])
suite = Suite("suite.demo", [check("demo.x")(lambda ctx: ctx.expect(1).equals(1))])
sizes = enumerate(["small", "large", "large"])
pack = Pack("demo", [Scenario(f"demo-{n}").base(base).suites(suite).axes(size=s) for n, s in sizes])
"""


def test_each_question_is_asked_once_and_each_remedy_is_printed_once(user):
    ran = user("doctor", "demo-*", "--pack", user.write("demo.py", PACK))
    assert ran.code == 3
    assert (user.folder / "calls").read_text() == "x"
    assert (user.folder / "commands").read_text() == "x"
    assert ran.stdout.count("Install the tool.") == 1
    assert ran.stdout.count("Get a larger one.") == 1
    assert "demo-0: BLOCKED (the-tool-is-missing)\n" in ran.stdout
    assert "demo-2: BLOCKED (the-tool-is-missing, it-is-too-small)\n" in ran.stdout
