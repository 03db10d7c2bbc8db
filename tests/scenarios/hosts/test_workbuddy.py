"""WorkBuddy's cases ask for what the specification's acceptance does."""

import json
import subprocess

import pytest

from seatrial.engine import Verdict
from seatrial.engine.checklists.answers import InvalidAnswer, StepAnswer, check_answer
from seatrial.engine.checklists.forms import blank_form, render_for_form
from seatrial.engine.checklists.rendering import render_checklist
from seatrial.engine.redaction.redactor import Redactor
from seatrial.scenarios.hosts.plugin.corpus import SKILL
from testers import WORKBUDDY_ENVIRONMENT, passing, perform_checklist

ACCEPTANCE = {
    "auto": {"hook.injected", "tool.withheld", "tool.uncalled"},
    "on-demand": {"tool.offered", "hook.inert", "tool.called", "tool.result"},
}


def render(hosts, name):
    return render_for_form(hosts.checklist_options, hosts.catalog.named(f"workbuddy__{name}"))


def steps_of(checklist):
    return {task.id.removeprefix("workbuddy."): task for task in checklist.steps}


@pytest.mark.parametrize("mode", ACCEPTANCE)
def test_each_condition_is_a_step_and_only_p2_judges_the_reply(hosts, mode):
    for case in ("p1", "p2", "p3", "p4", "p5", "p6"):
        checklist = render(hosts, f"{mode}__{case}")
        steps = steps_of(checklist)
        assert case == "p3" or ACCEPTANCE[mode] <= steps.keys()
        assert ("reply.facts" in steps) == (case == "p2")
        assert (steps["turn.completed"].instructions.question is None) == (case == "p2")
        config = json.loads(steps["config.set"].instructions.copy)
        assert config["mode"] == mode.replace("-", "_")
        assert bool(config["hubEndpoint"]) == (case == "p5")
        assert config["clawhubEndpoint"] == ""
        assert config["skillhubCnEndpoint"] == ""
        for task in checklist.steps:
            check_answer(task, passing(task))
        # Otherwise a form that was printed would be refused as changed.
        assert Redactor().redact(blank_form(checklist)) == blank_form(checklist)


@pytest.mark.parametrize(
    ("name", "step", "observed"),
    [
        ("auto__p1", "hook.injected", '{"skills":["pdf-tables"],"injected_chars":0}'),
        ("auto__p3", "hook.found-nothing", '{"injected_chars": 412}'),
        ("on-demand__p1", "hook.inert", '{"injected_chars":412}'),
        ("on-demand__p1", "tool.result", "pdf-tables: use camelot, and OCR first"),
        ("on-demand__p3", "tool.harmless", "### Skill: weather"),
        ("auto__p2", "reply.facts", "Use the Vireo-CSV-3 profile."),
        ("auto__p5", "log.no-key", "1: key canary-7f3a91"),
    ],
)
def test_evidence_of_a_failure_is_not_taken_as_a_pass(hosts, name, step, observed):
    with pytest.raises(InvalidAnswer) as refusal:
        check_answer(steps_of(render(hosts, name))[step], StepAnswer(Verdict.PASS, observed))
    assert refusal.value.part == "observed"


def test_the_command_to_copy_places_the_corpus(hosts, user):
    hosts, name = hosts.with_options(out=user.folder / "it's here"), "workbuddy__auto__p3"
    run = perform_checklist(hosts, name, WORKBUDDY_ENVIRONMENT)
    files = hosts.out / "runs" / run.id / name / "files"
    checklist = render_checklist(
        hosts.catalog, hosts.catalog.named(name), hosts.settings.values, str(files)
    )
    command = steps_of(checklist)["corpus.placed"].instructions.copy
    assert subprocess.check_output(["sh", "-c", command], text=True) == SKILL
    assert (user.home / ".workbuddy-ai/skills/pdf-tables/SKILL.md").read_text() == SKILL


def test_a_clean_checkout_offers_its_version_and_commit(hosts, user):
    plugin = user.folder / "checkout/skillcorpus_plugin/plugin-workbuddy"
    (plugin / "dist").mkdir(parents=True)
    (plugin / "dist/hook.mjs").write_text("")
    (plugin / "package.json").write_text('{"version": "0.3.0"}')
    script = "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a"
    commit = subprocess.check_output(
        ["sh", "-c", f"{script}; git rev-parse HEAD"], cwd=plugin.parents[1], text=True
    )
    settings = hosts.with_options(overrides=["hosts.plugin=checkout"]).settings.values
    checklist = render(hosts, "auto__p1")
    found = checklist.gather_fields(settings)
    assert found["plugin_version"] == "0.3.0"
    assert found["plugin_commit"] == commit.strip()
    (plugin / "dist/hook.mjs").write_text("changed")
    assert "plugin_commit" not in checklist.gather_fields(settings)


@pytest.mark.parametrize(
    ("name", "revision"), [("auto__p6", "c00409e7eb5d"), ("on-demand__p5", "a791a4164abe")]
)
def test_a_form_exported_by_an_earlier_release_is_still_current(hosts, name, revision):
    checklist = render(hosts, name)
    assert checklist.revision == revision
    assert "plugin marketplace add" in blank_form(checklist)
