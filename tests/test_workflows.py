"""Runs the shell steps of the shipped workflows in order, each job in a folder of its own."""

import base64
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from copy import deepcopy
from fnmatch import fnmatch
from pathlib import Path

import pytest
import yaml

from seatrial.clients.targets.output import OutputBuffer
from support import NEGATIVE, REPO, SEATRIAL, User, is_alive, text_under, wait_until

pytestmark = pytest.mark.slow

FAULT = "docker-down-exit-zero"
KEYS = {"NVIDIA_API_KEY": "nvapi-0123456789abcdefghij", "BRAVE_API_KEY": "BSAq7Zk2Lm9Xw4Tt8Rr1"}


class Dispatch:
    """GitHub's part: variables, outputs, artifacts, attempts and the summary."""

    def __init__(self, user, name, **inputs):
        self.user = user
        self.workflow = yaml.safe_load((REPO / ".github/workflows" / name).read_text())
        declared = self.workflow[True]["workflow_dispatch"]["inputs"]  # YAML reads `on` as true
        inputs = {key: each.get("default") or "" for key, each in declared.items()} | inputs
        self.values = {f"inputs.{key}": value for key, value in inputs.items()}
        self.values |= {f"secrets.{name}": value for name, value in KEYS.items()}
        self.artifacts, self.product = user.tmp / "artifacts", user.tmp / "product"
        self.attempt, self.runner = 1, "github-hosted"
        self.summary = self.log = ""
        self.results = {}

    def job(self, name, /, lost_at=None, **matrix):
        """Returns the exit code of each shell step. At the step `lost_at`, the runner vanishes."""
        job = self.workflow["jobs"][name]
        folder = self.user.folder / f"{name}-{matrix.get('name', '')}-{self.attempt}"
        self.temp = folder.with_name(f"{folder.name}-temp")
        folder.mkdir()
        self.temp.mkdir()
        self.values |= {f"matrix.{key}": value for key, value in matrix.items()}
        self.values |= {"github.run_attempt": str(self.attempt), "runner.temp": str(self.temp)}
        codes, self.failed = [], False
        for step in job["steps"]:
            if lost_at and step.get("name") == lost_at:
                self.failed = True
                break
            if self.failed and step.get("if") != "always()":
                continue
            if "run" in step:
                env = {**self.workflow["env"], **job.get("env", {}), **step.get("env", {})}
                place = folder / step.get("working-directory", "")
                codes.append(self._shell(step["run"], place, env))
                self.failed |= codes[-1] != 0
            else:
                self._action(step["uses"], step.get("with", {}), folder)
        for key, value in job.get("outputs", {}).items():
            self.values[f"needs.{name}.outputs.{key}"] = self._filled(value)
        (results := self.results.setdefault(name, {}))[matrix.get("name")] = self.failed
        self.values[f"needs.{name}.result"] = "failure" if any(results.values()) else "success"
        return codes

    def _filled(self, text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: self.values.get(found[1], ""), text)

    def _shell(self, script, folder, env):
        assert "${{" not in script
        output, summary = self.temp / "output", self.temp / "summary"
        summary.write_text("")
        env = {name: self._filled(value) for name, value in env.items()} | self.user.env
        env |= {"GITHUB_ACTIONS": "true", "RUNNER_ENVIRONMENT": self.runner}
        env |= {"GITHUB_OUTPUT": str(output), "GITHUB_STEP_SUMMARY": str(summary)}
        env["RUNNER_TEMP"] = str(self.temp)
        env["PATH"] += f":{Path(SEATRIAL).parent}"
        ran = bash(script, folder, env)
        self.log += ran.stdout
        self.summary += summary.read_text()
        if output.exists():
            self.outputs = dict(line.split("=", 1) for line in output.read_text().splitlines())
        return ran.returncode

    def _action(self, action, given, folder):
        given = {key: self._filled(str(value)) for key, value in given.items()}
        path = folder / given.get("path", "")
        if "upload-artifact" in action and path.exists():
            stored = self.artifacts / given["name"]
            if "overwrite" in given:
                shutil.rmtree(stored, ignore_errors=True)
            stored.mkdir(parents=True)
            copy = shutil.copy if path.is_file() else copy_into
            copy(path, stored)
        elif "download-artifact" in action:
            joined = "name" in given or "merge-multiple" in given
            self.failed |= "name" in given and not (self.artifacts / given["name"]).exists()
            for stored in self.artifacts.iterdir():
                if fnmatch(stored.name, given.get("name") or given.get("pattern", "*")):
                    copy_into(stored, path if joined else path / stored.name)
        elif action == "./.github/actions/install":
            (self.temp / "seatrial").symlink_to(sys.prefix)
        elif "checkout" in action and "repository" not in given:
            copy_into(REPO / ".github", path / ".github")
        elif "checkout" in action and self.product.exists():
            copy_into(self.product, path)

    def result(self, artifact):
        return yaml.safe_load((self.artifacts / artifact / "reports/result.yaml").read_text())


def bash(script, folder, env):
    argv = ["bash", "-eo", "pipefail", "-c", script]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    ran = subprocess.run(argv, cwd=folder, env=env, text=True, timeout=240, **pipes)
    print(ran.stdout)
    return ran


def copy_into(source, folder):
    shutil.copytree(source, folder, dirs_exist_ok=True)


@pytest.fixture(scope="module")
def finished_jobs(tmp_path_factory):
    """A dispatch whose two jobs have passed, and their matrix rows."""
    user = User(tmp_path_factory.mktemp("dispatch"))
    names = f"{NEGATIVE} *-port-conflict"
    run = Dispatch(user, "scenarios.yaml", scenarios=names, target="rehearsal")
    assert run.job("plan") == [0]
    jobs = json.loads(run.outputs["matrix"])["include"]
    for job in jobs:
        assert run.job("run", name=job["name"], scenarios=job["scenarios"]) == [0, 0, 0]
    return run, jobs


@pytest.fixture
def before_merge(user, finished_jobs):
    """A copy of that dispatch, which a test may change."""
    finished, jobs = finished_jobs
    run = Dispatch(user, "scenarios.yaml")
    run.values, run.results = deepcopy((finished.values, finished.results))
    copy_into(finished.artifacts, run.artifacts)
    return run, jobs


@pytest.mark.parametrize(("lost", "code", "verdict"), [(0, 0, "PASS"), (1, 3, "NOT_EXECUTED")])
def test_the_scenario_workflow_fans_out_and_merges(before_merge, lost, code, verdict):
    run, jobs = before_merge
    for job in jobs[:lost]:
        shutil.rmtree(run.artifacts / f"shard-{job['name']}-1")
    assert run.job("merge") == [code, 0]
    result = run.result("reports-1")
    assert len(jobs) == 2
    assert len(result["scenarios"]) == 2
    assert result["verdict"] == verdict
    assert "port-conflict" in run.summary


@pytest.mark.parametrize("target", ["local", "rehearsal"])
def test_the_merge_expects_just_the_scenarios_that_have_a_job(user, target):
    run = Dispatch(user, "scenarios.yaml", scenarios="*", target=target)
    assert run.job("plan") == [0]
    jobs = {job["scenarios"] for job in json.loads(run.outputs["matrix"])["include"]}
    plan = json.loads((run.artifacts / "plan-1/plan.json").read_text())
    assert {scenario["id"] for scenario in plan["scenarios"]} == jobs
    assert NEGATIVE in " ".join([*jobs, *(a for s in plan["scenarios"] for a in s["aliases"])])
    for left_out in ("hermes__auto__p1", "workbuddy__"):
        assert left_out not in " ".join(jobs)
        assert left_out in run.summary


def test_a_hosts_job_goes_to_a_runner_that_has_the_host(cli):
    ran = cli("ci", "matrix", "*__auto__p1", "--runner", "hermes=ubuntu-latest")
    runners = {job["name"]: job["runner"] for job in json.loads(ran.stdout)["include"]}
    assert runners["hermes__auto__p1"] == ["ubuntu-latest"]
    assert runners["deepseek__auto__p1"] == ["self-hosted", "agent-host", "deepseek"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--without", "agent-hots"], "agent-host"),
        (["hermes__*", "--without", "hermes"], "no runner offers hermes"),
        (["hermes__*", "--plan", "mine.json"], "mine.json"),
    ],
)
def test_a_matrix_that_cannot_be_made_says_why(cli, user, words, said):
    (user.folder / "mine.json").write_text("mine")
    ran = cli("ci", "matrix", *words)
    assert ran.code == 2
    assert said in ran.stderr
    assert (user.folder / "mine.json").read_text() == "mine"


def test_the_install_action_leaves_its_python_off_the_path():
    action = yaml.safe_load((REPO / ".github/actions/install/action.yaml").read_text())
    assert action["runs"]["steps"][0]["with"]["update-environment"] is False


def planned(user):
    """A dispatch that has its plan, and the matrix row of its one job."""
    run = Dispatch(user, "scenarios.yaml", scenarios=NEGATIVE, target="rehearsal")
    assert run.job("plan") == [0]
    [job] = json.loads(run.outputs["matrix"])["include"]
    return run, {"name": job["name"], "scenarios": job["scenarios"]}


def test_a_rerun_is_merged_and_the_first_failure_is_still_shown(user):
    run, job = planned(user)
    run.attempt = 9  # which sorts after 10 as text
    user.install(
        "seatrial",
        f'[ "$1" = run ] && shift && set -- run --fault {FAULT} "$@"\nexec {SEATRIAL} "$@"',
    )
    assert run.job("run", **job) + run.job("merge") == [0, 1, 0, 1, 0]
    [first] = run.result("reports-9")["scenarios"]
    failed = next(check["id"] for check in first["checks"] if check["verdict"] == "FAIL")
    (user.bin / "seatrial").unlink()
    run.attempt, run.summary = 10, ""
    assert run.job("run", **job) + run.job("merge") == [0, 0, 0, 0, 0]
    assert [run.result(f"reports-{n}")["verdict"] for n in (9, 10)] == ["FAIL", "PASS"]
    assert run.result(f"shard-{job['name']}-9/{job['name']}/9")["verdict"] == "FAIL"
    assert f"::warning::Attempt 9 of {job['name']}: FAIL." in run.log
    assert failed in run.summary.partition("Attempt 9")[2]


@pytest.mark.parametrize(("lost_at", "code"), [("Run", 3), ("Record that this attempt began", 1)])
def test_an_older_pass_does_not_replace_a_lost_attempt(before_merge, lost_at, code):
    run, jobs = before_merge
    run.attempt = 2
    run.job("run", lost_at=lost_at, name=jobs[0]["name"])
    assert run.job("merge") == [code, 0]


def test_a_job_cleans_up_after_no_run_but_its_own(user):
    pack = user.write("waiting.py", WAITING)
    other = user.start("run", "demo__waits", "--pack", pack)
    try:
        wait_until((user.home / "made").exists)
    finally:
        other.kill()
        user.finish(other)
    run, job = planned(user)
    assert run.job("run", **job) == [0, 0, 0]
    assert (user.home / "made").exists()
    assert user("clean").code == 0
    assert not (user.home / "made").exists()


WAITING = """
import pathlib, time
from seatrial.engine import Pack, Scenario, Suite, check

@check("demo.waits")
def waits(ctx):
    "It makes a file, and waits to be killed."
    made = pathlib.Path.home() / "made"
    ctx.defer("the file", ["rm", "-f", made])
    made.touch()
    time.sleep(60)

pack = Pack("demo", [Scenario("demo__waits").suites(Suite("suite.demo", [waits]))])
"""


@pytest.mark.parametrize("runner", ["github-hosted", "self-hosted"])
@pytest.mark.parametrize(("name", "job"), [("scenarios.yaml", "run"), ("parity.yaml", "scenario")])
def test_only_a_hosted_runner_is_disposable(user, name, job, runner):
    user.install("seatrial", 'echo "on $SEATRIAL_TARGET: $*"')
    run = Dispatch(user, name)
    run.runner = runner
    assert not any(run.job(job, name="one", scenarios=NEGATIVE))
    assert "on local: run" in run.log
    assert ("--disposable local" in run.log) == (runner == "github-hosted")


MAP = """
scripts:
  test-old.sh:
    scenario: ubuntu-no-docker-preflight-negative
    status: migrated
    assertions:
      - {legacy: nemoclaw is on PATH, id: base.cli.installed, status: mapped}
"""


def parity(user, script):
    run = Dispatch(user, "parity.yaml", script="test-old.sh", scenario=NEGATIVE, target="rehearsal")
    (run.product / "test/e2e/docs").mkdir(parents=True)
    (run.product / "test/e2e/docs/parity-map.yaml").write_text(MAP)
    (run.product / "test/e2e/test-old.sh").write_text(script)
    return run


def kept(run):
    return (run.artifacts / f"legacy-{run.attempt}/legacy.log").read_text()


@pytest.mark.parametrize(("marker", "code"), [("PASS", 0), ("FAIL", 1)])
def test_the_parity_workflow_compares_both_sides(user, marker, code):
    run = parity(user, f'echo "  {marker}: nemoclaw is on PATH"')
    assert run.job("legacy") + run.job("scenario") + run.job("compare") == [0, 0, 0, code, 0, 0]
    assert json.loads((run.artifacts / "parity-1/coverage.json").read_text())["parity"]["declared"]
    assert "test-old.sh" in run.summary


def test_parity_compares_the_newest_attempt_of_each_side(user):
    run = parity(user, 'echo "FAIL: nemoclaw is on PATH"; exit 7')
    assert run.job("legacy") + run.job("scenario") == [0, 7, 0]
    (run.product / "test/e2e/test-old.sh").write_text('echo "PASS: nemoclaw is on PATH"')
    run.attempt = 2
    assert run.job("legacy") + run.job("compare") == [0, 0, 0, 0, 0]
    assert "FAIL" in text_under(run.artifacts / "legacy-1")
    run.attempt = 3
    run.job("legacy", lost_at="Run the script")
    run.job("compare")
    assert run.failed
    assert not (run.artifacts / "parity-3/divergence.json").exists()


def test_no_secret_of_a_legacy_script_is_shown_or_kept(user):
    token = "a1b2c3d4e5f6g7h8i9j0"
    script = f"""
        echo "PASS: plain $NVIDIA_API_KEY $BRAVE_API_KEY"
        echo "PASS: encoded $(printf %s "$NVIDIA_API_KEY" | base64)"
        printf 'PASS: coloured %s\\033[0m%s\\n' "${{BRAVE_API_KEY:0:9}}" "${{BRAVE_API_KEY:9}}"
        echo "PASS: dashboard http://localhost/#token={token}" >&2
    """
    run = parity(user, script)
    assert run.job("legacy") == [0, 0]
    encoded = base64.b64encode(KEYS["NVIDIA_API_KEY"].encode()).decode()
    for text in (kept(run), run.log):
        assert text.count("[redacted") == 5
        assert not [secret for secret in (*KEYS.values(), encoded[:24], token) if secret in text]


@pytest.mark.parametrize("last", ["FAIL: the end", "Cookie: a=b FAIL: the end"])
def test_a_failure_on_an_unfinished_last_line_is_kept(user, last):
    run = parity(user, f"echo 'PASS: the start'; echo noise; printf '{last}'")
    assert run.job("legacy") == [0, 0]
    assert kept(run) == "PASS: the start\nFAIL: the end\n"
    assert f"| {last[:5]}" in run.log


def test_a_legacy_log_that_was_cut_is_not_kept(cli, user, monkeypatch):
    monkeypatch.setattr(OutputBuffer.__init__, "__defaults__", (2**12, 2**10))
    script = user.write("old.sh", "echo 'PASS: the start'; seq 5000")
    ran = cli("parity", "record", script, "log")
    assert ran.code == 1
    assert "too long to keep" in ran.stderr
    assert not (user.folder / "log").exists()


def test_recording_replaces_an_earlier_log_and_no_other_file(cli, user):
    script = user.write("old.sh", "echo 'PASS: new'")
    user.write("log", "FAIL: old\n")
    assert cli("parity", "record", script, "log").code == 0
    assert (user.folder / "log").read_text() == "PASS: new\n"
    assert cli("parity", "record", "log", script).code == 2
    assert (user.folder / script).read_text() == "echo 'PASS: new'"


WITH_SHORT_LINGER = """
from seatrial.console.cli import main
from seatrial.engine.frontend.commands import legacy_script

legacy_script.LINGER = 0.2
main()
"""


def test_a_background_child_does_not_hold_up_the_step(user):
    user.write("main.py", WITH_SHORT_LINGER)
    user.write("old.sh", 'sleep 300 & echo "PASS: started $!"')
    step = f"exec {sys.executable} main.py parity record old.sh log"
    assert bash(step, user.folder, user.env).returncode == 0
    child = int((user.folder / "log").read_text().split()[-1])
    assert is_alive(child)
    os.kill(child, signal.SIGKILL)


def test_a_legacy_script_cannot_command_the_runner(user):
    run = parity(user, r"printf '##[error]a\nb ##[group]c\n::error::d\ne\r::error::f\n'")
    assert run.job("legacy") == [0, 0]
    assert "error]a" in run.log
    assert not re.search(r"(?m)##\[|^\s*::", run.log)


def test_a_legacy_script_does_not_run_on_a_self_hosted_runner(user):
    run = parity(user, "touch ~/ran")
    run.runner = "self-hosted"
    assert run.job("legacy") == [1]
    assert not (user.home / "ran").exists()


@pytest.mark.parametrize(("word", "count"), [("BRAVE_API_KEY", 1), ("BRAVE_", 0)])
def test_the_search_key_reaches_a_script_that_names_it_and_the_scenario(user, word, count):
    user.install("seatrial", 'echo "the scenario has $BRAVE_API_KEY"')
    run = parity(user, f'echo "PASS: found $(env | grep -c ^{word})"')
    assert run.job("legacy") + run.job("scenario") == [0, 0, 0]
    assert kept(run) == f"PASS: found {count}\n"
    assert f"the scenario has {KEYS['BRAVE_API_KEY']}" in run.log


@pytest.mark.install
def test_the_install_action_puts_the_command_alone_on_the_path(user, tmp_path):
    checkout, temp, added = tmp_path / "checkout", tmp_path / "runner temp", tmp_path / "path"
    subprocess.run(["git", "clone", "--quiet", REPO, checkout], check=True)
    action = yaml.safe_load((REPO / ".github/actions/install/action.yaml").read_text())
    env = {**os.environ, "RUNNER_TEMP": str(temp), "GITHUB_PATH": str(added)}
    env["PYTHON"] = sys.executable  # the output of setup-python
    for step in action["runs"]["steps"]:
        assert "run" not in step or bash(step["run"], checkout, env).returncode == 0
    [folder] = added.read_text().splitlines()
    assert [path.name for path in Path(folder).iterdir()] == ["seatrial"]
    shutil.rmtree(checkout)
    env = user.env | {"PATH": f"{folder}:{user.env['PATH']}"}
    ran = bash(f"seatrial run {NEGATIVE} --target rehearsal", user.folder, env)
    assert ran.returncode == 0
    assert "Result: PASS" in ran.stdout
    # The parity workflow starts seatrial by this path.
    script = user.write("old.sh", "echo 'PASS: ran'")
    argv = [temp / "seatrial/bin/seatrial", "parity", "record", script, "log"]
    subprocess.run(argv, cwd=user.folder, env=env, check=True)
    assert (user.folder / "log").read_text() == "PASS: ran\n"
