"""Where a run comes from: the commit of the working folder's repository, and the CI run."""

import os
import re
import subprocess

from ..journal.events import Origin


def current_origin() -> Origin:
    """What git and the variables of GitHub Actions or GitLab CI say. It may be empty."""
    env, status = os.environ.get, _git_status()
    headers = dict(re.findall(r"(?m)^# branch\.(oid|head) ([^(\s]\S*)$", status))
    origin = Origin()
    if commit := headers.get("oid") or env("GITHUB_SHA") or env("CI_COMMIT_SHA"):
        origin["commit"] = commit
    if branch := headers.get("head") or env("GITHUB_REF_NAME") or env("CI_COMMIT_REF_NAME"):
        origin["branch"] = branch
    if re.search(r"(?m)^[^#]", status):
        origin["modified"] = True
    if run := env("GITHUB_RUN_ID"):
        server = env("GITHUB_SERVER_URL", "https://github.com")
        origin["ci_run"] = f"{server}/{env('GITHUB_REPOSITORY', '')}/actions/runs/{run}"
    elif link := env("CI_JOB_URL"):
        origin["ci_run"] = link
    return origin


def _git_status() -> str:
    argv = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno"]
    try:
        ran = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return ran.stdout.decode(errors="replace")
