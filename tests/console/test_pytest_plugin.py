"""`pytest --seatrial`, run as a user's own pytest."""

import subprocess
import sys
import tomllib

import pytest
from junitparser import JUnitXml

from support import REPO

pytestmark = pytest.mark.slow

PROJECT = tomllib.loads((REPO / "pyproject.toml").read_text())["project"]
PLUGIN = PROJECT["entry-points"]["pytest11"]["seatrial"]
PACK = """
import pathlib, time
from seatrial.engine import *

def ran(name): pathlib.Path(f"ran-{name}").touch()

@check("size", each=[1, 2])
def size(ctx, n):
    ran(n)
    assert {"n": n} == {"n": 1}

@check("other")
def other(ctx): ran("other"); assert ctx.token

@check("slow")
def slow(ctx): ctx.start(["sleep", 600], ready="never", timeout=50)

blocked = check("blocked")(lambda ctx: ctx.block("No GPU.", "Buy one.", code="no-gpu"))
breaks = action("breaks")(lambda ctx: ctx.fail("no disk"))
dirties = action("dirties")(lambda ctx: ctx.defer("tidy", ["false"]))
OTHER = Suite("other", [other])
pack = Pack("mine", [
    Scenario("sizes").suites(Suite("sizes", [size, other])),
    Scenario("plain").suites(OTHER, Suite("again", [other])),
    Scenario("gap").suites(Suite("gap", [other, blocked])),
    Scenario("broken").base(Base("broken", actions=[breaks])).suites(OTHER),
    Scenario("dirty").base(Base("dirty", actions=[dirties])).suites(OTHER),
    Scenario("long").suites(Suite("long", [size, slow])),
])
"""


@pytest.fixture
def run_pytest(user):
    user.write("mine.py", PACK)
    user.write("seatrial.toml", 'packs = ["mine.py"]')
    user.write("test_unit.py", "def test_unit(): pass")

    def run(*arguments, **env):
        return subprocess.run(
            [sys.executable, "-m", "pytest", "-p", PLUGIN, *arguments],
            cwd=user.folder,
            env={**user.env, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200", **env},
            capture_output=True,
            text=True,
        )

    return run


def what_ran(user):
    return sorted(path.name.removeprefix("ran-") for path in user.folder.glob("ran-*"))


def test_collecting_lists_each_check_at_its_line_and_runs_nothing(run_pytest, user):
    hook = "def pytest_itemcollected(item): print(item.nodeid, item.location[1] + 1)"
    user.write("conftest.py", hook)
    ran = run_pytest("--seatrial", "sizes plain", "--collect-only", "-qq", "-s")
    assert ran.stdout.splitlines()[:5] == [
        "mine.py::sizes::size--1 7",
        "mine.py::sizes::size--2 7",
        "mine.py::sizes::other 12",
        "mine.py::plain::other 12",
        "mine.py::plain::other[2] 12",
    ]
    assert "test_unit" not in ran.stdout
    assert not user.out.exists()


def test_every_kind_of_ending_is_reported_once(run_pytest, user):
    ran = run_pytest("--seatrial", "sizes gap broken dirty", "-v", "--junitxml", "junit.xml")
    assert ran.returncode == 1
    for text in (
        "mine.py::sizes::size--1 PASSED [live]",
        "mine.py::sizes::size--2 FAILED [live]",
        "n: 1 -> 2\nmine.py:10: size--2 is FAIL [live]",
        "mine.py::gap::blocked BLOCKED [live]",
        "mine.py::broken::other NOT_EXECUTED [live]",
        "no disk\nmine.py:19: breaks is FAIL",
        "cleanup: tidy",
        "1 failed, 4 passed, 3 errors",
    ):
        assert text in ran.stdout
    [suite] = JUnitXml.fromfile(str(user.folder / "junit.xml"))
    assert (suite.failures, suite.errors) == (1, 3)


@pytest.mark.parametrize(
    ("selection", "code"),
    [
        ("dirty", 1),
        ("gap --allow-blocked no-gpu", 0),
        ("gap --allow-blocked no-gpu --check blocked", 1),
        ("misspelt", 4),
    ],
)
def test_pytest_exits_0_only_where_seatrial_would(run_pytest, selection, code):
    assert run_pytest("--seatrial", selection).returncode == code


def test_a_node_id_or_a_keyword_runs_only_what_it_names(run_pytest, user):
    ran = run_pytest(
        "--seatrial=sizes plain gap", f"{user.folder}/mine.py::sizes::size--1", "test_unit.py"
    )
    assert (ran.returncode, what_ran(user)) == (0, ["1"])
    assert "2 passed" in ran.stdout and "at tier live" in ran.stdout
    ran = run_pytest("--seatrial=sizes plain gap", "-k", "plain or (sizes and other)")
    assert (ran.returncode, what_ran(user)) == (0, ["1", "other"])
    assert "3 passed" in ran.stdout


def test_stopping_at_the_first_failure_still_cleans_up(run_pytest, user):
    ran = run_pytest("-x", PYTEST_ADDOPTS="--seatrial long")
    assert "1 failed, 2 passed" in ran.stdout
    assert user.leftovers() == []


def test_without_the_option_nothing_else_of_seatrial_is_imported(run_pytest, user):
    loaded = "sorted(name for name in __import__('sys').modules if name.startswith('seatrial.'))"
    user.write(
        "test_unit.py", f"def test_unit(): assert {loaded} == ['seatrial.console', '{PLUGIN}']"
    )
    assert run_pytest().returncode == 0
