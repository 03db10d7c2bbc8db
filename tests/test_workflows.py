"""Runs the shell steps of the shipped workflows in order, each job in a folder of its own."""

import json
import re
import shutil
import subprocess
from fnmatch import fnmatch
from pathlib import Path

import pytest
import yaml

from support import NEGATIVE, REPO, SEATRIAL

PORT_CONFLICT = "ubuntu-repo-docker__cloud-nvidia-openclaw-gateway-port-conflict"


class Dispatch:
    """GitHub's part: variables, outputs, artifacts and the summary."""

    def __init__(self, operator, name, **inputs):
        self.operator = operator
        self.workflow = yaml.safe_load((REPO / ".github/workflows" / name).read_text())
        self.values = {f"inputs.{key}": value for key, value in inputs.items()}
        self.artifacts, self.product = operator.tmp / "artifacts", operator.tmp / "product"
        self.summary = ""

    def job(self, name, /, **matrix):
        """Returns the exit code of each shell step."""
        job = self.workflow["jobs"][name]
        folder = self.operator.folder / f"{name}-{matrix.get('name', '')}"
        folder.mkdir()
        self.values |= {f"matrix.{key}": value for key, value in matrix.items()}
        codes = []
        for step in job["steps"]:
            if any(codes) and step.get("if") != "always()":
                continue
            if "run" in step:
                env = {**self.workflow["env"], **job.get("env", {}), **step.get("env", {})}
                codes.append(self._shell(step["run"], folder, env))
            else:
                self._action(step["uses"], step.get("with", {}), folder)
        return codes

    def _filled(self, text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: self.values.get(found[1], ""), text)

    def _shell(self, script, folder, env):
        assert "${{" not in script
        output, summary = folder / "output", folder / "summary"
        summary.write_text("")
        env = {name: self._filled(value) for name, value in env.items()} | self.operator.env
        env |= {"GITHUB_ACTIONS": "true", "RUNNER_ENVIRONMENT": "github-hosted"}
        env |= {"GITHUB_OUTPUT": str(output), "GITHUB_STEP_SUMMARY": str(summary)}
        env["PATH"] += f":{Path(SEATRIAL).parent}"
        code = subprocess.call(["bash", "-eo", "pipefail", "-c", script], cwd=folder, env=env)
        self.summary += summary.read_text()
        if output.exists():
            self.outputs = dict(line.split("=", 1) for line in output.read_text().splitlines())
        return code

    def _action(self, action, given, folder):
        given = {key: self._filled(str(value)) for key, value in given.items()}
        path = folder / given.get("path", "")
        if "upload-artifact" in action:
            (stored := self.artifacts / given["name"]).mkdir(parents=True)
            copy = shutil.copy if path.is_file() else copy_into
            copy(path, stored)
        elif "download-artifact" in action:
            joined = "name" in given or "merge-multiple" in given
            for stored in self.artifacts.iterdir():
                if fnmatch(stored.name, given.get("name") or given.get("pattern", "*")):
                    copy_into(stored, path if joined else path / stored.name)
        elif "repository" in given and self.product.exists():
            copy_into(self.product, path)

    def result(self, artifact):
        return yaml.safe_load((self.artifacts / artifact / "reports/result.yaml").read_text())


def copy_into(source, folder):
    shutil.copytree(source, folder, dirs_exist_ok=True)


@pytest.mark.parametrize(("lost", "code", "verdict"), [(0, 0, "PASS"), (1, 3, "NOT_EXECUTED")])
def test_the_scenario_workflow_fans_out_and_merges(operator, lost, code, verdict):
    names = f"{NEGATIVE} *-port-conflict"
    run = Dispatch(operator, "scenarios.yaml", scenarios=names, target="rehearsal")
    assert run.job("plan") == [0]
    jobs = json.loads(run.outputs["matrix"])["include"]
    for job in jobs[lost:]:
        assert run.job("run", name=job["name"], scenarios=job["scenarios"]) == [0, 0]
    run.summary = ""
    assert run.job("merge") == [code]
    result = run.result("reports")
    assert (len(jobs), len(result["scenarios"]), result["verdict"]) == (2, 2, verdict)
    assert "port-conflict" in run.summary


MAP = """
scripts:
  test-old.sh:
    scenario: ubuntu-no-docker-preflight-negative
    status: migrated
    assertions:
      - {legacy: nemoclaw is on PATH, id: base.cli.installed, status: mapped}
"""


@pytest.mark.parametrize(("marker", "code"), [("PASS", 0), ("FAIL", 1)])
def test_the_parity_workflow_compares_both_sides(operator, marker, code):
    run = Dispatch(
        operator, "parity.yaml", script="test-old.sh", scenario=NEGATIVE, target="rehearsal"
    )
    run.values["secrets.NVIDIA_API_KEY"] = key = "nvapi-0123456789abcdefghij"
    (run.product / "test/e2e/docs").mkdir(parents=True)
    (run.product / "test/e2e/docs/parity-map.yaml").write_text(MAP)
    script = f'echo "  {marker}: nemoclaw is on PATH"; echo "PASS: has $NVIDIA_API_KEY"'
    (run.product / "test/e2e/test-old.sh").write_text(script)
    assert run.job("legacy") + run.job("scenario") + run.job("compare") == [0, 0, code, 0, 0]
    assert key not in (run.artifacts / "legacy/legacy.log").read_text()
    assert json.loads((run.artifacts / "parity/coverage.json").read_text())["parity"]["declared"]
    assert "test-old.sh" in run.summary
