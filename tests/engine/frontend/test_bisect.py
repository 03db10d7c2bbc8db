"""`bisect`, on a repository whose product is one shell script."""

import json
import subprocess
from pathlib import Path

import pytest

PACK = """
from seatrial.engine import Base, Pack, Scenario, Setting, Suite, action, check

def call(ctx, word):
    return ctx.target.run(["sh", f"{ctx.setting('calc.checkout')}/calc", word])

@action("calc.builds")
def builds(ctx):
    call(ctx, "build").succeeded()

@check("calc.adds")
def adds(ctx):
    ctx.expect(call(ctx, "add").succeeded().stdout, "the sum").equals("4\\n")

@check("calc.always-fails")
def always_fails(ctx):
    ctx.fail("it never worked")

scenario = Scenario("calc__one").base(Base("calc", actions=[builds]))
suite = Suite("suite.calc", [always_fails, adds])
pack = Pack("calc", [scenario.suites(suite)], settings=[Setting("calc.checkout", "", kind="path")])
"""
SCRIPTS = {
    ".": 'cd "${0%/*}"; [ "$1" = add ] || { [ ! -e built ] && touch built; } && echo 4',
    "x": "echo 5",
    "b": "exit 1",
    "o": '[ "$1" = build ] || { echo "Error: cannot load the parser" >&2; exit 1; }',
}
"""A good commit, a bad one, one that does not build, and one at which the check fails otherwise."""


def git(repo, *words):
    identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
    return subprocess.check_output(["git", "-C", repo, *identity, *words], text=True).strip()


@pytest.fixture
def search(cli, user):
    def search(history, *more, good=0, bad=-1):
        git(user.folder, "init", "-q", "repo")
        commits = []
        for number, sign in enumerate(history):
            user.write("repo/calc", f"{SCRIPTS[sign]}\n# {number}\n")
            git("repo", "add", "calc")
            git("repo", "commit", "-qm", f"Change {number}")
            commits.append(git("repo", "rev-parse", "HEAD"))
        user.write("repo/calc", "uncommitted work")
        ends = ["--repo", "repo", "--good", commits[good], "--bad", commits[bad]]
        pack = ["--pack", user.write("calc.py", PACK), "--checkout-setting", "calc.checkout"]
        ran = cli("bisect", "calc__one", *ends, *pack, "--json", *more)
        assert (user.folder / "repo/calc").read_text() == "uncommitted work"
        assert not [*user.folder.glob("repo/.git/BISECT*"), *user.leftovers()]
        assert not (user.out / "runs").exists()
        return ran, commits

    return search


def test_it_finds_the_commit_past_those_that_cannot_be_judged(search):
    ran, commits = search(".bob.xx")
    found = json.loads(ran.stdout)
    assert (ran.code, found["first_bad_commit"]) == (0, commits[5])
    assert found["check"]["id"] == "calc.adds"
    results = {commits.index(each["commit"]): each["result"] for each in found["tested"]}
    assert {results.get(number, "skip") for number in (1, 2, 3)} == {"skip"}
    assert "skip" in results.values()
    plan = Path(found["tested"][-1]["run"], "plan.json")
    assert "always-fails" not in plan.read_text()


def test_a_commit_that_cannot_be_judged_is_never_called_good(search):
    ran, commits = search(".box", "--check", "calc.adds")
    found = json.loads(ran.stdout)
    assert (ran.code, found["first_bad_commit"]) == (3, None)
    assert found["candidates"] == commits[:0:-1]


@pytest.mark.parametrize(
    ("history", "more", "words"),
    [
        ("xx", [], "is known to pass at --good"),
        ("bx", [], "calc.builds failed"),
        ("..", [], "No selected check fails at --bad"),
        (".x", ["--good", "HEAD", "--bad", "HEAD~"], "must be an earlier commit"),
        (".x", ["--good", "v9"], "has no commit 'v9'"),
        (".x", ["--checkout-setting", "calc.chekout"], "Did you mean calc.checkout?"),
    ],
)
def test_ends_that_show_no_regression_are_refused(search, history, more, words):
    ran, _ = search(history, "--check", "calc.adds", *more)
    assert (ran.code, words in ran.stderr) == (2, True), ran.stderr
