import json
import tempfile

import pytest

from seatrial.engine import (
    OPTIONAL,
    Base,
    ExpectedState,
    Group,
    Onboarding,
    Phase,
    Scenario,
    Suite,
    action,
    check,
    collector,
    probe,
    requirement,
)
from seatrial.engine.journal.events import StageStarted
from seatrial.engine.planning.compiler import PHASE_LIMITS


class Stack:
    """A scenario with a step in every stage. A step that is named in `acts` does that instead."""

    def __init__(self, **acts):
        self.acts, self.health = acts, "good"
        self._log = tempfile.TemporaryFile("a+", buffering=1)  # noqa: SIM115 (a worker writes it)
        health = probe("health")(lambda ctx: self.body("state")(ctx) or self.health)
        unprobed = probe("other")(self.body("optional"))
        self.scenario = (
            Scenario("demo__all")
            .base(
                Base(
                    "base",
                    requirements=[requirement(n)(self.body(n)) for n in ("needs", "needs2")],
                    actions=[action("install")(self.body("install"))],
                    collectors=[collector("logs")(self.body("logs"))],
                )
            )
            .onboarding(Onboarding("profile", actions=[action("onboard")(self.body("onboard"))]))
            .asserts(
                Group("later", [self.check("asserts"), self.check("asserts2")]),
                Group("early", [self.check("installed")], phase=Phase.ENVIRONMENT),
            )
            .expects(ExpectedState("ready", {health: "good", unprobed: OPTIONAL}))
            .suites(
                Suite("suite.last", [self.check("destroys")], irreversible=True),
                Suite("suite.a", [self.check("a")], requires_state={"health": "good"}),
                Suite("suite.b", [self.check("b", read_only=True)]),
            )
        )

    @property
    def ran(self):
        self._log.seek(0)
        return self._log.read().split()

    def body(self, name):
        def run(ctx):
            self._log.write(f"{name}\n")
            if name in self.acts:
                self.acts[name](ctx)
            ctx.expect(1).equals(1)

        return run

    def check(self, name, **options):
        return check(name, **options)(self.body(name))


def fail(ctx):
    ctx.expect(1).equals(2)


def block(ctx):
    ctx.block("no gpu", "Get one.")


def verdicts(result):
    return {step.id: step.verdict for step in result.checks}


def test_stages_run_in_the_order_of_the_preview(engine):
    stack, stages = Stack(onboard=lambda ctx: ctx.export(E2E_AGENT="x")), []

    def listen(event, run):
        if isinstance(event, StageStarted):
            stages.append(event.stage)

    result = engine.scenario(stack.scenario, listener=listen)
    assert (
        " ".join(stages)
        == "base-setup onboarding context.env onboarding-assertions expected-state suites cleanup"
    )
    assert (
        " ".join(stack.ran[2:])
        == "install installed onboard asserts asserts2 state a state b destroys logs"
    )
    started = sorted(result.counted_steps[:-1], key=lambda step: (step.started, step.number))
    assert [step.number for step in started] == sorted(step.number for step in started)
    folder = engine.last.folder / "demo__all"
    assert (folder / "context.env").read_text() == "E2E_SCENARIO=demo__all\nE2E_AGENT=x\n"
    for phase in Phase:
        assert json.loads((folder / f"{phase}.result.json").read_text())["verdict"] == "PASS"


@pytest.mark.parametrize(
    ("broken", "layer", "last_to_run"),
    [
        ("install", "base-environment", "install"),
        ("installed", "base-environment", "installed"),
        ("onboard", "onboarding-flow", "onboard"),
        ("asserts", "onboarding-flow", "asserts2"),
        ("state", "expected-state", "state"),
    ],
)
def test_a_failed_layer_leaves_the_later_ones_not_executed(engine, broken, layer, last_to_run):
    stack = Stack(**{broken: fail})
    result = engine.scenario(stack.scenario)
    assert result.verdict == "FAIL"
    assert result.failure_layer == layer
    assert stack.ran[-2:] == [last_to_run, "logs"]
    skipped = result.checks[-1].outcome
    assert skipped.verdict == "NOT_EXECUTED" and f"failed in {layer}" in skipped.message


def test_a_failed_suite_does_not_stop_its_siblings(engine):
    result = engine.scenario(Stack(a=fail).scenario)
    assert result.failure_layer == "post-onboard-suite"
    assert [verdicts(result)[name] for name in ("a", "b", "destroys")] == ["FAIL", "PASS", "PASS"]


def test_a_suite_that_breaks_the_state_is_the_only_one_to_fail(engine):
    stack = Stack(a=lambda ctx: setattr(stack, "health", "bad"))
    result = engine.scenario(stack.scenario)
    assert [step.id for step in result.failures] == ["suite.a.state-intact"]
    assert [verdicts(result)[name] for name in ("b", "destroys")] == ["NOT_EXECUTED"] * 2


def test_every_unmet_requirement_is_named_and_nothing_starts(engine):
    stack = Stack(needs=block)
    result = engine.scenario(stack.scenario.secrets("UNSET_KEY"))
    assert sorted(stack.ran) == ["needs", "needs2"]
    assert [step.outcome.reason for step in result.blockers] == ["no-gpu", "missing-secret"]
    assert result.blockers[1].outcome.remedy == "Export UNSET_KEY."
    assert set(verdicts(result).values()) == {"BLOCKED"}


def test_a_suite_does_not_run_on_a_fact_that_could_not_be_probed(engine):
    result = engine.scenario(Stack(state=block).scenario)
    assert verdicts(result)["a"] == "BLOCKED"
    assert verdicts(result)["b"] == "PASS"


def test_until_judges_only_that_far(engine):
    stack = Stack(onboard=fail)
    result = engine.scenario(stack.scenario, plan={"until": Phase.ENVIRONMENT})
    assert result.verdict == "PASS"
    assert verdicts(result) == {"installed": "PASS"}
    runtime = json.loads((engine.last.folder / "demo__all/runtime.result.json").read_text())
    assert runtime["planned"] is False
    assert runtime["verdict"] == "NOT_EXECUTED"


def test_a_phase_that_runs_out_of_time_fails_once_and_still_cleans_up(engine, tmp_path):
    def slow(ctx):
        ctx.defer("mark", ["touch", tmp_path / "cleaned"])
        ctx.target.run(["sleep", "300"])

    deadlines = {**PHASE_LIMITS, Phase.RUNTIME: 1}
    result = engine.scenario(Stack(a=slow).scenario, plan={"deadlines": deadlines})
    assert [step.id for step in result.failures] == ["a"]
    assert verdicts(result)["b"] == "NOT_EXECUTED"
    assert (tmp_path / "cleaned").exists()


def test_a_collector_that_fails_changes_no_verdict(engine):
    assert engine.scenario(Stack(logs=fail).scenario).verdict == "PASS"
