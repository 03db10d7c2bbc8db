"""The user's plugin and corpus, in place of ours."""

import codecs
import subprocess
import sys
from hashlib import sha256

import pytest

from fixtures.plugin_checkout import SIGNATURE, TOOL_PLUGIN, write_checkout
from seatrial.clients.hosts import PLUGIN_HOSTS, Unusable, find_plugin
from seatrial.clients.targets import LocalTarget
from seatrial.engine import Verdict
from seatrial.scenarios.hosts.plugin.corpus import PROMPTS, SETTINGS, read_corpus
from support import text_under

STANDARD = read_corpus({setting.key: setting.default for setting in SETTINGS})
P1 = "hermes__on-demand__p1"
SKILL = """---
name: rotate-keys
description: Rotate the signing keys of a service.
---

Keys go through the café's Narwhal-KMS-4 queue.
"""
OWN_CORPUS = (
    *("hosts.skill=SKILL.md", "hosts.facts=café's Narwhal-KMS-4", "hosts.tool=find_skill"),
    "hosts.prompts.p2=How do we rotate signing keys?",
)


@pytest.mark.parametrize("below", ["", "/skillcorpus_plugin", "/skillcorpus_plugin/plugin-hermes"])
def test_the_plugin_is_loaded_from_a_checkout_or_its_folder(
    tiny_host, run_case, checkout, user, below
):
    before = sorted(checkout.rglob("*"))
    result = run_case(P1, f"hosts.plugin={checkout.name}{below}")
    assert result.verdict == Verdict.PASS
    assert result.tier_label == "wiring"
    assert result.build["plugin"] == "user"
    assert result.build["plugin_version"] == "0.3.0"
    assert SIGNATURE in text_under(user.out)
    assert sorted(checkout.rglob("*")) == before


def test_a_mode_that_the_plugin_lacks_fails(tiny_host, run_case, checkout):
    assert run_case("hermes__auto__p1", f"hosts.plugin={checkout}").verdict is Verdict.FAIL


def test_the_result_names_the_commit_and_a_digest(tiny_host, run_case, checkout):
    git = ["git", "-C", checkout, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        subprocess.run([*git, *words], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    clean = run_case(P1, f"hosts.plugin={checkout}").build
    (checkout / "skillcorpus_plugin/plugin-hermes/new.py").touch()
    changed = run_case(P1, f"hosts.plugin={checkout}").build
    assert clean["plugin_commit"] == commit
    assert clean["plugin_dirty"] is False
    assert changed["plugin_dirty"]
    assert changed["plugin_digest"] != clean["plugin_digest"]


def test_a_plugin_that_only_registers_a_tool_is_called_by_its_own_schema(
    tiny_host, run_case, checkout
):
    (checkout / "skillcorpus_plugin/plugin-hermes/__init__.py").write_text(TOOL_PLUGIN)
    result = run_case(P1, f"hosts.plugin={checkout}")
    assert result.verdict is Verdict.PASS
    assert result.build["queries"] == [PROMPTS["p1"]]


@pytest.mark.slow
def test_the_library_is_installed_with_pip_so_a_broken_package_fails(tiny_host, run_case, checkout):
    settings = f"hosts.plugin={write_checkout(checkout, with_library=True)}"
    settings = settings, f"hosts.hermes.python={sys.executable}"
    whole = run_case(P1, *settings)
    assert whole.verdict is Verdict.PASS
    (checkout / "skillcorpus_plugin/engine-python/pyproject.toml").unlink()
    broken = run_case(P1, *settings)
    assert "pip cannot install engine-python" in broken.failures[0].outcome.message
    assert broken.build["plugin_digest"] != whole.build["plugin_digest"]


@pytest.mark.parametrize(
    ("package", "reason", "advice"),
    [
        ('{"main": "dist/server.js", "bin": "dist/server.js"}', "no-plugin", "hosts.mcp.command"),
        ('{"peerDependencies": {"@deepseek-ai/dsh": "*"}}', "plugin-not-built", "pnpm"),
    ],
)
def test_a_package_is_a_deepseek_plugin_only_if_it_looks_like_one(user, package, reason, advice):
    user.write("package.json", package)
    with pytest.raises(Unusable) as refusal:
        find_plugin(LocalTarget(), str(user.folder), PLUGIN_HOSTS["deepseek"].layout)
    assert refusal.value.code == reason
    assert advice in refusal.value.remedy


def test_the_prompt_that_must_match_nothing_shares_no_word_with_the_user_s_skill(
    tiny_host, run_case, user
):
    user.write("SKILL.md", SKILL.replace("of a service", "with an exact string, and reply"))
    assert run_case("hermes__on-demand__p3", *OWN_CORPUS).verdict is Verdict.PASS


def test_an_unusable_plugin_is_never_replaced_by_the_probe(tiny_host, run_case, checkout):
    def reason(folder, **more):
        result = run_case(P1, f"hosts.plugin={folder}", **more)
        assert result.verdict == Verdict.BLOCKED
        assert result.qualifier == ""
        return result.blockers[0].outcome.reason

    assert reason(checkout / "misspelt") == "no-plugin"
    assert reason(checkout, faults=["empty-injection"]) == "fault-not-played"
    (checkout / "skillcorpus_plugin/plugin-hermes/__init__.py").unlink()
    assert reason(checkout) == "plugin-not-built"


def test_every_report_says_that_the_probe_was_used(tiny_host, user):
    ran = user("run", P1)
    passes = [line for line in ran.stdout.splitlines() if line.startswith(("PASS:", "Result:"))]
    assert passes
    assert all("probe plugin" in line for line in passes)
    for name in ("result.yaml", "summary.md", "junit.xml", "report.html"):
        assert "probe plugin" in (ran.out / "reports" / name).read_text(), name


@pytest.mark.parametrize(
    "saved",
    [SKILL.encode(), codecs.BOM_UTF8 + b"\r\n" + SKILL.replace("\n", "\r\n").encode()],
    ids=["clean", "notepad"],
)
def test_settings_replace_the_skill_facts_tool_and_prompts(tiny_host, run_case, user, saved):
    (user.folder / "SKILL.md").write_bytes(saved)
    result = run_case("hermes__on-demand__p2", *OWN_CORPUS)
    assert result.verdict is Verdict.PASS
    assert result.build["corpus"] == "custom"
    assert result.build["skill_ids"] == ["rotate-keys"]
    standard = repr((STANDARD.skill, STANDARD.facts, sorted(STANDARD.prompts.items())))
    assert result.build["corpus_digest"] != f"sha256:{sha256(standard.encode()).hexdigest()}"


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("hosts.facts=Not there", "is not in the skill's body"),
        ("hosts.facts=OCR", "too short"),
        ("hosts.prompts.p1=What is the Okapi Ledger?", "must come from the skill"),
        ("hosts.prompts.p1=/reset", "a host would obey it"),
        ("hosts.skill=missing.md", "missing.md"),
        ("hosts.plugin_id=../up", "only letters"),
        ("hosts.plugin_keys=mode", "is not OURS=YOURS"),
    ],
)
def test_data_that_could_prove_nothing_is_refused(tiny_host, run_case, setting, complaint):
    [blocker] = run_case(P1, setting).blockers
    assert complaint in blocker.outcome.message


@pytest.mark.parametrize(
    ("query", "related"),
    [("PDF to csv", True), ("table extraction", True), ("how do zebras act", False), ("", False)],
)
def test_a_query_is_related_by_a_word_that_means_something(query, related):
    assert STANDARD.is_about(PROMPTS["p1"], query) is related
