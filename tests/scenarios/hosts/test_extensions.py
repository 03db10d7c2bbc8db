"""The MCP and skill cases, on a minimal host that a pack adds."""

import importlib
import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from fixtures.model_endpoint import tool_call
from fixtures.skills import write_skills
from seatrial.clients.hosts.skills import Skill
from seatrial.engine import Verdict
from seatrial.scenarios.hosts.mcp import faults as mcp_faults
from seatrial.scenarios.hosts.skill import faults as skill_faults
from seatrial.scenarios.hosts.skill.listing import flaws_of
from support import REPO, text_under

SERVER = shlex.join([sys.executable, "-S", str(REPO / "tests/fixtures/mcp_server.py")])
PACK = """
from seatrial.scenarios.hosts import Host, host_pack

class Small(Host):
    name, title, program = "small", "Small Host", "small"
    install_command = "pip install small"
    skills_path = "{home}/skills"

    def settings_files(self, setup):
        server = setup.server and setup.server.entry()
        return {"{home}/small.json": {"url": setup.route.base_url, "server": server}}

    def arguments(self, prompt, route):
        return [prompt]

pack = host_pack("small", Small)
"""


@pytest.fixture
def quirk(user):
    """Installs the host, and gives the file that names its quirk."""
    script = user.write("small_host.py", Path(__file__).with_name("small_host.py").read_text())
    user.install("small", f'exec "{sys.executable}" -S "{user.folder / script}" "$@"')
    user.write("small_pack.py", PACK)
    (user.folder / "quirk").touch()
    return user.folder / "quirk"


@pytest.fixture
def run(quirk, run_case, user):
    return lambda name, *settings: run_case(name, *settings, packs=[user.folder / "small_pack.py"])


@pytest.fixture
def mcp(run):
    importlib.import_module("seatrial.clients.mcp.sdk")  # once, and not in each worker

    def run_mcp(case, quirks="", topic="shelves", *settings):
        command = f"hosts.mcp.command={SERVER} log=calls {quirks}"
        call = "hosts.mcp.tool=lookup", f"hosts.mcp.arguments={json.dumps({'topic': topic})}"
        return run(case if "__" in case else f"small__mcp__{case}", command, *call, *settings)

    return run_mcp


def failures(result):
    return {step.id.removeprefix("hosts."): step.outcome.message for step in result.failures}


@pytest.mark.parametrize(("case", "calls"), [("tools", ""), ("call", "lookup\n"), ("error", "")])
def test_a_healthy_server_passes_and_gets_only_the_call_that_was_asked_for(mcp, user, case, calls):
    (user.folder / "calls").touch()
    result = mcp(case, "", "shelves", "hosts.mcp.expect=on shelf 7")
    assert result.verdict is Verdict.PASS
    assert result.tier == "wiring"
    assert result.build["mcp_server"] == "shelf 1.2"
    assert (user.folder / "calls").read_text() == calls
    assert list(user.home.iterdir()) == []
    assert user.leftovers() == []


@pytest.mark.parametrize(
    ("how", "case", "topic", "check", "words"),
    [
        ("no-mcp", "tools", "", "mcp.started", "never contacted"),
        ("one-name", "tools", "", "mcp.tools.names", "`mcp_my_server_lookup` twice"),
        ("empties-schemas", "tools", "", "mcp.tools.parameters", "`lookup.topic`"),
        ("no-descriptions", "tools", "", "mcp.tools.descriptions", "`lookup` and `erase`"),
        ("drops-arguments", "call", "a", "mcp.call.arrived", '`topic` from "a" to nothing'),
        ("cuts", "call", "large", "mcp.result.whole", "only the first 123 of its 201,600"),
        ("", "call", "structured", "mcp.result.whole", "only structuredContent"),
        ("", "call", "wrong", "mcp.call.answered", "returned an error: No such topic"),
        ("", "call", "environment", "mcp.secrets.kept", "a reply of the server"),
        ("hides-errors", "error", "a", "mcp.error.visible", "none of its"),
    ],
)
def test_a_loss_fails_its_check_and_is_described(mcp, quirk, how, case, topic, check, words):
    quirk.write_text(how)
    assert words in failures(mcp(case, "", topic))[check]


def test_a_call_that_the_host_gives_to_another_tool_never_reaches_it(mcp, quirk, user):
    quirk.write_text("wrong-tool")
    assert "into one of `erase`" in failures(mcp("call"))["mcp.call.arrived"]
    assert not (user.folder / "calls").exists()


@pytest.mark.parametrize(
    ("case", "quirks", "words"),
    [
        (
            "small__mcp__tools",
            "crash",
            "exited with code 1 before its handshake. It logged: Import",
        ),
        ("sdk__mcp__tools", "crash", "no module named shelves"),
        ("sdk__mcp__tools", "untyped", 'inputSchema of `loose` lacks `"type": "object"`'),
        ("sdk__mcp__call", "dies", "the shelf fell over"),
        ("small__mcp__tools", "paged", "only the first page"),
    ],
)
def test_a_broken_server_fails_with_the_cause(mcp, case, quirks, words):
    assert words in " ".join(failures(mcp(case, quirks)).values())


def test_a_key_of_the_user_s_is_found_in_the_logs_and_never_stored(mcp, user, monkeypatch):
    monkeypatch.setenv("SHELF_API_KEY", "users-own-4471-value")
    result = mcp("tools", "logs-key", "", "hosts.mcp.env=SHELF_API_KEY")
    assert "`SHELF_API_KEY` is in the host's logs" in failures(result)["mcp.secrets.kept"]
    assert "users-own-4471-value" not in text_under(user.out)


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("hosts.mcp.command=", "no-server"),
        ("hosts.mcp.command=no-such-program", "no-server"),
        ("hosts.mcp.tool=", "no-tool"),
        ("hosts.mcp.tool=look", "no-tool"),
        ("hosts.mcp.arguments={topic: 1}", "bad-setting"),
        ("hosts.mcp.arguments=[]", "bad-setting"),
        ("hosts.mcp.url=http://127.0.0.1:1/mcp", "bad-setting"),
        ("hosts.mcp.env=NOT_SET_ANYWHERE", "bad-setting"),
    ],
)
def test_a_wrong_setting_blocks_and_blames_no_server(mcp, setting, reason):
    result = mcp("call", "", "a", setting)
    assert result.verdict is Verdict.BLOCKED
    assert result.blockers[0].outcome.reason == reason


def test_an_http_server_gets_its_key_from_the_shell(mcp, user, monkeypatch):
    monkeypatch.setenv("SHELF", "users-own-4471-value")
    argv = [*shlex.split(SERVER), "http", "key=Bearer users-own-4471-value"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            url = f"http://127.0.0.1:{int(server.stdout.readline())}/mcp"
            named = "", "a", "hosts.mcp.command=", f"hosts.mcp.url={url}"
            keyed = mcp("call", *named, "hosts.mcp.headers=Authorization: Bearer $SHELF")
            keyless = mcp("call", *named)
        finally:
            server.terminate()
    assert keyed.verdict is Verdict.PASS
    assert keyless.blockers[0].outcome.reason == "no-server-key"
    assert "users-own-4471-value" not in text_under(user.out)


def test_a_real_model_can_call_only_the_named_tool(mcp, user_model, endpoint, user):
    wanted = [tool_call(f"mcp_my_server_{name}", topic="a") for name in ("erase", "lookup")]
    steps = iter([{"tool_calls": wanted}, {"content": "It is on shelf 7."}])
    endpoint.script = lambda _: next(steps)
    result = mcp("call")
    assert (result.verdict, result.tier) == (Verdict.PASS, "live")
    assert result.build["model_api"].endswith("translated to chat completions")
    assert (user.folder / "calls").read_text() == "lookup\n"


@pytest.mark.parametrize(
    ("how", "skill", "case", "words"),
    [
        ("", "plain", "listed", None),
        ("", "windows", "body", None),
        ("", "marked", "listed", "byte order mark"),
        ("", "team/ops/deep", "body", "It is nested"),
        ("cuts", "wordy", "listed", "only the first 20 of its 710 characters"),
        ("cuts", "wordy", "body", "The body of `wordy` did not reach"),
    ],
)
def test_a_skill_is_listed_and_loaded_or_the_loss_is_described(
    run, quirk, user, how, skill, case, words
):
    quirk.write_text(how)
    write_skills(user.folder / "skills", skill)
    result = run(f"small__skill__{case}", "hosts.skills=skills")
    assert result.verdict is (Verdict.FAIL if words else Verdict.PASS)
    assert (words or "") in " ".join(failures(result).values())


def test_a_host_that_lists_no_skill_at_all_says_nothing_of_the_user_s(run, quirk, user):
    quirk.write_text("no-skills")
    write_skills(user.folder / "skills", "plain")
    [blocker] = run("small__skill__listed", "hosts.skills=skills/plain/SKILL.md").blockers
    assert blocker.outcome.reason == "no-skill-list"


@pytest.mark.slow
def test_one_command_finds_the_hosts_and_gives_one_table_everywhere(quirk, user):
    write_skills(user.folder / "skills", "marked")
    user.env["PATH"] = f"{user.env['PATH'].partition(':')[0]}:/usr/bin:/bin"
    named = ["--mcp", SERVER, "--skills", "skills", "--pack", "small_pack.py"]
    ran = user("hosts", *named, GITHUB_STEP_SUMMARY=str(user.folder / "step.md"))
    assert ran.code == 1
    assert "Found: Small Host (1.0.0)." in ran.stdout
    assert "No tool was called" in ran.stdout
    release = user("report", "--release", ".e2e").stdout
    for page in (ran.stdout, (user.folder / "step.md").read_text(), release):
        lines = [" ".join(line.replace("|", " ").split()) for line in page.splitlines()]
        assert "MCP SDK, no host PASS" in lines
        assert any(line.startswith("Small Host") and line.endswith("FAIL FAIL") for line in lines)
        assert "byte order mark" in page
    assert "| Spawned process: the MCP SDK |" in release
    assert "No plugin of yours" not in release


def test_a_skill_whose_lines_end_in_cr_is_read_and_told_so():
    skill = Skill("notes", "---\rname: notes\rdescription: Takes notes.\r---\rWrite.\r")
    assert (skill.description, skill.body) == ("Takes notes.", "Write.")
    [flaw] = flaws_of(skill)
    assert "end in CR alone" in flaw


CAUGHT_BY = {
    "mcp-server-crashes": "mcp.started",
    "mcp-call-fails": "mcp.call.answered",
    "mcp-key-in-result": "mcp.secrets.kept",
    "mcp-tool-dropped": "mcp.tools.offered",
    "mcp-parameters-dropped": "mcp.tools.parameters",
    "mcp-descriptions-dropped": "mcp.tools.descriptions",
    "mcp-arguments-dropped": "mcp.call.arrived",
    "mcp-result-cut": "mcp.result.whole",
    "mcp-error-hidden": "mcp.error.visible",
    "mcp-sdk-server-crashes": "mcp.sdk.started",
    "mcp-sdk-tool-twice": "mcp.sdk.tools-listed",
    "mcp-sdk-call-fails": "mcp.sdk.call-answered",
    "skill-not-found": "skill.listed",
    "skill-description-dropped": "skill.description",
    "skill-body-cut": "skill.body",
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "fault", [*mcp_faults.FAULTS, *skill_faults.FAULTS], ids=lambda fault: fault.name
)
def test_a_fault_fails_the_check_that_it_is_for(quirk, run_case, user, fault):
    importlib.import_module("seatrial.clients.mcp.sdk")
    write_skills(user.folder / "skills", "plain")
    before = text_under(user.folder / "skills")
    result = run_case(
        fault.scenario.replace("codex", "small"),
        *(f"hosts.mcp.command={SERVER}", "hosts.mcp.tool=lookup", "hosts.skills=skills"),
        'hosts.mcp.arguments={"topic": "shelves"}',
        packs=[user.folder / "small_pack.py"],
        faults=[fault.name],
    )
    assert next(iter(failures(result))) == CAUGHT_BY[fault.name]
    assert text_under(user.folder / "skills") == before
