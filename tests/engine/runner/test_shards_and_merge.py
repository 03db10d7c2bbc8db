"""`--shard`, `merge` and `ci matrix`."""

import json
import random
import shutil

import pytest

from seatrial.engine import InputError, UsageError
from seatrial.engine.journal.exit_code import ExitPolicy
from seatrial.engine.planning.sharding import Shard, read_timings, split
from seatrial.engine.runner.merge import merge_runs
from support import KEY_FREE, REPO, User

pytestmark = pytest.mark.slow

PACK = """
import os
from seatrial.engine import Pack, Scenario, Suite, check

@check("demo.passes")
def passes(ctx):
    ctx.record_build(commit=os.environ.get("COMMIT", "abc"))
    ctx.expect(ctx.target.run(["echo", "ok"]).stdout).contains("ok")

@check("demo.fails")
def fails(ctx):
    ctx.expect(ctx.target.run(["echo", "no"]).stdout).contains("ok")

@check("demo.blocks")
def blocks(ctx):
    ctx.block("It is dark.", "Wait.")

endings = [[], [fails], [], [], [blocks], []]
pack = Pack("demo", [
    Scenario(f"demo-{n}").suites(Suite(f"suite.s{n}", [passes, *ending]))
    for n, ending in enumerate(endings)
])
"""
RUN = ("run", "demo-*", "--pack", "demo.py")


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("shards"))
    user.write("demo.py", PACK)
    for number in (1, 2, 3):
        user(*RUN, "--shard", f"{number}/3", "--out", f"s{number}")
    return user


def folder_of(user, name):
    [folder] = (user.folder / name / "runs").iterdir()
    return folder


def counted_steps(ran):
    return [
        (s["id"], s["verdict"], s["tier"], s["failure_layer"], c["id"], c["verdict"], c["evidence"])
        for s in ran.result["scenarios"]
        for c in s["checks"]
    ]


def test_three_shards_merged_are_one_run(sharded):
    whole = sharded(*RUN)
    expected = (whole.code, counted_steps(whole))
    merged = sharded("merge", "s3", "s1", "s2")
    assert (merged.code, counted_steps(merged)) == expected
    assert merged.result["run_id"] not in whole.stdout
    assert all(
        (merged.folder / path).is_file() for row in counted_steps(merged) for path in row[-1]
    )


def test_a_missing_shard_is_not_executed(sharded):
    merged = sharded("merge", "s1", "s3")
    verdicts = {s["id"]: s["verdict"] for s in merged.result["scenarios"]}
    assert merged.code == 3
    assert len(verdicts) == 6
    assert verdicts["demo-1"] == "NOT_EXECUTED"
    assert "missing-shard" in (merged.folder / "result.yaml").read_text()


def test_only_its_own_code_excuses_a_missing_shard(sharded):
    assert sharded("merge", "s1", "s3", "--allow-blocked", "*").code == 3
    assert "<error" in (sharded.out / "reports/junit.xml").read_text()
    assert sharded("merge", "s1", "s3", "--allow-blocked", "missing-shard").code == 0


def test_a_run_that_did_less_than_is_expected_is_refused(sharded, tmp_path):
    (plan := tmp_path / "plan.json").write_text(sharded("plan", *RUN[1:], "--json").stdout)
    assert sharded("merge", "--expect", plan, "s1", "s2", "s3").code == 1
    sharded(*RUN, "--shard", "2/3", "--suite", "suite.s0", "--out", tmp_path / "less")
    refused = sharded("merge", "--expect", plan, tmp_path / "less")
    assert refused.code == 2
    assert "demo-1 did not run with the planned steps" in refused.stderr


def test_a_run_with_another_manifest_than_is_expected_is_refused(user):
    user.write("plan.json", user("plan", KEY_FREE, "--json").stdout)
    manifest = (REPO / "onboarding/profiles/openai-compatible-openclaw.yaml").read_text()
    other = user.write("other.yaml", manifest.replace("name: ", "name: other-", 1))
    user("run", KEY_FREE, "--manifest", other, "--out", "ran", "--target", "rehearsal")
    refused = user("merge", "--expect", "plan.json", "ran")
    assert refused.code == 2
    assert "the planned steps and manifest" in refused.stderr


def test_a_shard_that_was_killed_keeps_its_results_and_the_whole_unfinished(sharded, tmp_path):
    cut = shutil.copytree(folder_of(sharded, "s1"), tmp_path / "cut")
    journal = cut / "events.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20])
    result = merge_runs([cut], tmp_path / "out", None, ExitPolicy(), []).result
    assert result.scenarios["demo-0"].verdict == "PASS"
    assert result.status == "killed"


@pytest.mark.parametrize(
    ("options", "env", "problem"),
    [
        (["--shard", "2/3"], {"COMMIT": "def"}, "commit is abc in .* and def in"),
        (["--shard", "1/3"], {}, "both hold demo-0"),
        (["--shard", "2/4"], {}, "shards of different plans"),
        (["--shard", "2/3", "--target", "rehearsal"], {}, "only one of .* is a rehearsal"),
    ],
)
def test_runs_that_do_not_belong_together_are_refused(sharded, tmp_path, options, env, problem):
    sharded(*RUN, *options, "--out", tmp_path / "other", **env)
    folders = [folder_of(sharded, "s1"), folder_of(sharded, tmp_path / "other")]
    with pytest.raises(UsageError, match=problem):
        merge_runs(folders, tmp_path / "out", None, ExitPolicy(), [])
    assert not (tmp_path / "out").exists()


def test_every_split_is_a_partition_that_ignores_order_and_is_balanced():
    dice = random.Random(7)
    for _ in range(200):
        seconds = {f"s{n}": dice.uniform(1, 900) for n in range(dice.randint(1, 40))}
        ids, count = list(seconds), dice.randint(1, 8)
        shares = split(ids, count, seconds)
        assert sorted(id for share in shares for id in share) == sorted(ids)
        assert split(dice.sample(ids, len(ids)), count, seconds) == shares
        loads = [sum(seconds[id] for id in share) for share in shares]
        assert max(loads) - min(loads) <= max(seconds.values())
        sizes = [len(share) for share in split(ids, count, {})]
        assert max(sizes) - min(sizes) <= 1


@pytest.mark.parametrize("text", ["0/3", "4/3", "1", "1/0", "a/b", "-1/2"])
def test_a_shard_is_a_number_of_a_count(text):
    with pytest.raises(UsageError, match="I/N"):
        Shard.parse(text)


def test_timings_come_from_a_result_or_a_mapping(sharded, tmp_path):
    assert set(read_timings(folder_of(sharded, "s2") / "result.yaml")) == set()
    assert set(read_timings(folder_of(sharded, "s1") / "result.yaml")) == {"demo-0", "demo-3"}
    file = tmp_path / "timings.json"
    file.write_text('{"Demo-1": 1.50,\r\n"demo-2": 7}', encoding="utf-16")
    assert read_timings(file) == {"demo-1": 1.5, "demo-2": 7}
    file.write_text("a: 1\nb: soon\n")
    with pytest.raises(InputError, match=r"timings\.json:2: b needs a number"):
        read_timings(file)


def test_jobs_get_the_runner_and_only_the_secrets_that_they_need(user):
    ran = user("ci", "matrix", "--where", "pack=nemoclaw", "--jobs", 1, "--runner", "wsl2=win")
    jobs = json.loads(ran.stdout)["include"]
    by_scenario = {id: job for job in jobs for id in job["scenarios"].split()}

    def job(id):
        return by_scenario[id]["runner"], by_scenario[id]["secrets"]

    key = ["NVIDIA_INFERENCE_API_KEY"]
    assert job("ubuntu-repo-docker__openai-compatible-openclaw") == (["ubuntu-latest"], [])
    assert job("wsl-repo-docker__cloud-nvidia-openclaw") == (["win"], key)
    assert job("macos-repo-docker__cloud-nvidia-openclaw") == (["self-hosted", "macos"], key)
    assert "nvidia-gpu" in job("gpu-repo-docker-cdi__local-ollama-openclaw")[0]
    assert len(jobs) < len(by_scenario) == sum(len(job["scenarios"].split()) for job in jobs)
