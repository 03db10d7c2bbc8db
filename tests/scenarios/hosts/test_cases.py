"""The cases' verdicts, on a minimal host. test_real_hosts.py has the real ones."""

import json

import pytest

from seatrial.clients.hosts import HOSTS
from seatrial.engine import Verdict
from seatrial.scenarios.hosts.plugin import faults
from seatrial.scenarios.hosts.plugin.cases import CASES, MODES

FAULTS = {fault.name: fault for fault in faults.FAULTS}
CAUGHT_BY = {
    "plugin-not-loaded": "control.plugin.loaded control.auto.skill-injected",
    "both-channels-active": "on-demand.nothing-injected exclusive.one-channel",
    "tool-offered-in-auto": "auto.tool-hidden auto.tool-not-called",
    "plugin-ends-host": "turn.completed on-demand.facts-returned",
    "query-off-topic": "on-demand.query-related on-demand.facts-returned",
    "tool-never-called": "on-demand.tool-called on-demand.query-related on-demand.facts-returned",
    "empty-injection": "auto.skill-injected",
    "facts-only-from-file": "on-demand.facts-returned",
    "reply-ignores-skill": "reply.states-facts",
    "matches-anything": "no-match.nothing-injected",
    "no-match-is-an-error": "no-match.plain-answer",
    "silent-mode-typo": "typo.config-noticed",
    "source-failure-not-logged": "source.failure-logged",
    "source-failure-loses-skills": "plugin.loaded auto.skill-injected",
    "key-in-log": "source.no-key-in-logs",
    "default-mode-is-auto": "default.on-demand.tool-offered default.on-demand.nothing-injected "
    "default.on-demand.tool-called default.on-demand.query-related "
    "default.on-demand.facts-returned",
    "settings-lost-on-restart": "settings.intact restart.auto.skill-injected "
    "restart.auto.tool-hidden restart.auto.tool-not-called",
}


def failed(result):
    return [step.id.removeprefix("hosts.") for step in result.failures]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("case", CASES)
def test_a_working_probe_passes_and_is_labelled_as_the_probe(tiny_host, run_case, user, mode, case):
    result = run_case(f"hermes__{mode}__{case}")
    assert result.verdict == Verdict.PASS
    assert result.tier_label == "wiring, probe plugin"
    assert result.build["sentinel_via_retrieval"] == (case != "p3")
    assert list(user.home.iterdir()) == []
    assert user.leftovers() == []


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_fails_just_the_conditions_that_it_breaks(tiny_host, run_case, name):
    result = run_case(FAULTS[name].scenario, faults=[name])
    assert failed(result) == CAUGHT_BY[name].split()
    assert {step.outcome.cause for step in result.failures} == {"product"}


@pytest.mark.parametrize(
    ("fault", "verdict", "retrieved", "in_reply"),
    [
        ("reply-ignores-skill", Verdict.PASS, True, False),
        ("facts-only-from-file", Verdict.FAIL, False, True),
    ],
)
def test_the_reply_is_recorded_but_not_judged_in_p1(
    tiny_host, run_case, fault, verdict, retrieved, in_reply
):
    result = run_case("hermes__on-demand__p1", faults=[fault])
    assert result.verdict is verdict
    assert result.build["sentinel_via_retrieval"] is retrieved
    assert result.build["sentinel_in_reply"] is in_reply


@pytest.mark.parametrize("quirk", ["history", "mute", "exit-1"])
def test_a_turn_that_ends_badly_fails(tiny_host, run_case, quirk):
    tiny_host.write_text(quirk)
    assert failed(run_case("hermes__auto__p1")) == ["turn.completed"]


@pytest.mark.parametrize(("quirk", "seconds"), [("no-model", 60), ("hang", 0.2)])
def test_every_check_fails_if_the_model_is_never_called(tiny_host, run_case, user, quirk, seconds):
    tiny_host.write_text(quirk)
    result = run_case("hermes__on-demand__p3", f"hosts.timeout={seconds}")
    assert {check.verdict for check in result.checks} == {Verdict.FAIL}
    assert user.leftovers() == []


@pytest.mark.parametrize("host", HOSTS)
def test_a_missing_host_is_blocked_with_its_install_command(run_case, host):
    case = "mcp__tools" if HOSTS[host].has_mcp else "on-demand__p1"
    result = run_case(
        f"{host}__{case}", "hosts.mcp.command=x", f"hosts.{host}.command=not-installed"
    )
    [blocker] = result.blockers
    assert result.verdict == Verdict.BLOCKED
    assert blocker.outcome.reason == "no-host"
    assert HOSTS[host].install_command in blocker.outcome.remedy


@pytest.mark.parametrize(
    ("host", "says", "reason"),
    [
        ("openclaw-1", "OpenClaw 2026.8.1 (abc)", "wrong-generation"),
        ("openclaw-2", "OpenClaw 2026.7.1-2", "wrong-generation"),
        ("deepseek", "Distributed Shell version 0.25.10", "wrong-host"),
        ("hermes", "Hermes JavaScript compiler", "wrong-host"),
        ("raven", "1.8.3", "no-interpreter"),
    ],
)
def test_another_program_of_the_same_name_is_not_taken_for_the_host(
    run_case, user, host, says, reason
):
    user.install(HOSTS[host].program, f'touch "$HOME/.touched"; echo "{says}"')
    [blocker] = run_case(f"{host}__auto__p1").blockers
    assert blocker.outcome.reason == reason
    assert list(user.home.iterdir()) == []


def test_the_dump_has_each_call_and_no_canary(tiny_host, user):
    ran = user("run", "--fault", "key-in-log", "--dump", "wire.json")
    text = (user.folder / "wire.json").read_text()
    [turn] = json.loads(text)["scenarios"][0]["wire"]
    asking, answering = turn["calls"]
    assert ran.code == 1
    assert asking["answer"]["tool_calls"][0]["name"] == "skill_search"
    assert "Okapi Ledger" in answering["request"]["messages"][-1]["content"]
    assert "tried with" in ran.everything_written()
    assert "canary" not in text + ran.everything_written()


def test_prove_uses_the_real_target_for_this_pack(tiny_host, user):
    ran = user("prove", "hermes__auto__p2", "--json")
    [fault] = json.loads(ran.stdout)["faults"]
    assert ran.code == 0
    assert fault["caught_by"] == ["hosts.reply.states-facts"]
