"""`new ci`, and the shell steps of its action in a repository that has only a pack and settings."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support import REPO, SEATRIAL

PACK = """
from pathlib import Path
from seatrial.engine import Pack, Scenario, Suite, check

works = check("mine.works")(lambda ctx: ctx.expect(Path("broken").exists(), "broken").equals(False))
pack = Pack("mine", [Scenario("mine__one").suites(Suite("suite.mine", [works])).secrets("MY_KEY")])
"""
WORKFLOW = Path(".github/workflows/seatrial.yaml")


@pytest.fixture
def project(cli, user):
    subprocess.run(["git", "init", "--quiet"], check=True)
    user.write("mine.py", PACK)
    user.write("seatrial.toml", 'packs = ["mine.py"]\n')


def last_step():
    return yaml.safe_load(WORKFLOW.read_text())["jobs"]["seatrial"]["steps"][-1]


def test_the_workflow_is_short_and_runs_the_projects_packs(cli, project):
    assert cli("new", "ci", "--from", "https://github.com/acme/seatrial.git@v1").code == 0
    assert last_step() == {
        "uses": "acme/seatrial/console/ci@v1",
        "with": {"scenarios": "--where pack=mine"},
        "env": {"MY_KEY": "${{ secrets.MY_KEY }}"},
    }
    assert (REPO / "console/ci/action.yaml").is_file()
    assert {"schedule", "pull_request"} <= set(yaml.safe_load(WORKFLOW.read_text())[True])
    assert len(WORKFLOW.read_text().splitlines()) < 30
    assert cli("new", "ci").code == 2
    assert cli("new", "ci", "--force", "--from", "git+https://me:pw@example.com/x").code == 2


def test_the_action_can_install_every_host(cli):
    needs = cli("ci", "needs", "--where", "pack=hosts").stdout.partition("needs=")[2].split()
    cases = re.findall(
        r"(?m)^ +([\w-]+)\)(?:$| from_)", (REPO / "console/ci/action.yaml").read_text()
    )
    assert set(needs) - set(cases) == {"agent-host"}


class Job:
    """GitHub's part of the action: inputs, outputs, conditions, the cache and the summary."""

    def __init__(self, user, event, installs=False):
        action = yaml.safe_load(Path(last_step()["uses"], "action.yaml").read_text())
        inputs = {k: v.get("default", "") for k, v in action["inputs"].items()}
        self.temp = user.tmp / "runner temp"
        shutil.rmtree(self.temp, ignore_errors=True)
        self.temp.mkdir()
        self.values = {f"inputs.{k}": v for k, v in (inputs | last_step()["with"]).items()}
        self.values |= {"runner.temp": str(self.temp), "github.event_name": event}
        self.values["steps.python.outputs.python-path"] = sys.executable
        self.env = (dict(os.environ) if installs else user.env) | {"MY_KEY": "k3y-0123456789"}
        self.env["PATH"] = (
            f"{self.temp / 'bin' if installs else Path(SEATRIAL).parent}:/usr/bin:/bin"
        )
        self.cache, self.summary, self.failed, self.artifact = user.tmp / "cache", "", False, None
        for step in action["runs"]["steps"]:
            if self._is_wanted(step) and (installs or step.get("name") != "Install seatrial"):
                self._shell(step) if "run" in step else self._action(step)

    def _filled(self, text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: self.values.get(found[1], ""), text)

    def _is_wanted(self, step):
        condition = step.get("if", "True")
        code = re.sub(r"\w+\.[\w.-]+", lambda found: repr(self.values.get(found[0], "")), condition)
        functions = {
            "always": lambda: True,
            "contains": str.__contains__,
            "startsWith": str.startswith,
        }
        is_met = eval(code.replace("&&", "and").replace("!", "not "), functions)
        return is_met and ("always()" in condition or not self.failed)

    def _shell(self, step):
        files = {name: self.temp / name for name in ("OUTPUT", "STEP_SUMMARY", "PATH", "ENV")}
        env = self.env | {f"GITHUB_{name}": str(path) for name, path in files.items()}
        env |= {name: self._filled(value) for name, value in step["env"].items()}
        env |= {"RUNNER_TEMP": str(self.temp), "RUNNER_ENVIRONMENT": "github-hosted"}
        for path in files.values():
            path.write_text("")
        ran = subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], env=env, timeout=600)
        self.failed |= ran.returncode != 0
        self.summary += files["STEP_SUMMARY"].read_text()
        for key, _, value in (x.partition("=") for x in files["OUTPUT"].read_text().splitlines()):
            self.values[f"steps.{step['id']}.outputs.{key}"] = value

    def _action(self, step):
        path = self._filled(step["with"].get("path", ""))
        if "cache/restore" in step["uses"] and self.cache.exists():
            shutil.copytree(self.cache, path)
        elif "cache/save" in step["uses"]:
            shutil.copytree(path, self.cache, dirs_exist_ok=True)
        elif "upload-artifact" in step["uses"]:
            self.artifact = Path(path)


@pytest.mark.slow
def test_the_action_carries_history_and_posts_the_triage(cli, user, project):
    assert cli("new", "ci").code == 0
    assert not Job(user, "schedule").failed
    user.write("broken", "")
    for event in ("pull_request", "schedule"):
        job = Job(user, event)
        assert job.failed
        assert job.summary.startswith("## Triage")
        assert all(text in job.summary for text in ("| new |", "| ✓✗<br>", "## E2E Layered"))
        assert (job.artifact / "report.html").is_file()


@pytest.mark.install
def test_the_action_installs_seatrial(cli, user, project):
    assert cli("new", "ci", "--from", f"git+{REPO.as_uri()}").code == 0
    job = Job(user, "schedule", installs=True)
    assert (job.failed, "No failures" in job.summary) == (False, True)


def test_without_a_selection_or_a_pack_it_asks_what_to_run(user):
    ran = user("new", "ci")
    assert ran.code == 2 and "Name the scenarios" in ran.stderr
    assert not (user.folder / ".github").exists()
