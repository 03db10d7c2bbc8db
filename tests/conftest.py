from contextlib import nullcontext

import pytest

from driver import drive
from seatrial.engine import Pack, Scenario, StandIn, Suite
from seatrial.engine.machine.machine import parse_target
from seatrial.engine.planning.catalog import Catalog
from seatrial.engine.planning.compiler import PlanOptions, compile_plan
from seatrial.engine.runner.options import RunOptions
from seatrial.engine.runner.run import run_plan
from support import User

pytest_plugins = ["real.parts", "fixtures.checklists", "fixtures.sandboxes", "fixtures.shop"]


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


class Engine:
    """Runs packs with this process as their supervisor, on the local target."""

    def __init__(self, out):
        self.out = out

    def run(self, *scenarios, pack=None, plan=None, stop=None, listener=None, **options):
        pack = {"rehearsal": lambda *_: nullcontext(StandIn()), **(pack or {})}
        catalog = Catalog([Pack("demo", scenarios, **pack)])
        compiled = compile_plan(catalog, catalog.entries, PlanOptions(**(plan or {})))
        options = RunOptions(out=self.out, **{"target": parse_target("local"), **options})
        self.last = run_plan(catalog, compiled, options, stop, listener)
        return self.last.result

    def scenario(self, scenario, **options):
        return self.run(scenario, **options).scenarios[scenario.id]

    def checks(self, *checks, secrets=(), **options):
        scenario = Scenario("demo__one").suites(Suite("suite.demo", checks)).secrets(*secrets)
        return self.scenario(scenario, **options)

    def check(self, one, **options):
        return self.checks(one, **options).checks[0]

    def evidence(self, step):
        return "".join((self.last.folder / path).read_text() for path in step.evidence)


@pytest.fixture
def engine(user, monkeypatch):
    for name, value in user.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("SEATRIAL_START_METHOD", "fork")  # these packs cannot be loaded again
    monkeypatch.setattr("tempfile.tempdir", str(user.tmp))
    return Engine(user.out)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def driving(engine, user, monkeypatch):
    """Opens the console in this process, as the user, with the real engine behind it."""
    monkeypatch.chdir(user.folder)
    for name in ("NO_COLOR", "GITHUB_STEP_SUMMARY", "NVIDIA_API_KEY", "NVIDIA_INFERENCE_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    return drive
