"""`seatrial ci observe`, against a local server with the shapes of GitHub's REST API."""

import json
import re
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

import pytest
import yaml

from seatrial.clients.github import GitHubError, WorkflowClient
from seatrial.engine import UsageError
from seatrial.engine.history.workflow_runs import observe_run
from support import REPO, SEATRIAL

RUN, SHA, TOKEN = 30433642, "acb5820ced9479c074f688cc328bf03f341a511d", "ghs_Zq81Lm2Xw4Tt8Rr1Kp0v"


def job(name, conclusion="success", start="10:00:00", end="10:01:30"):
    times = {"started_at": f"2026-05-04T{start}Z", "completed_at": end and f"2026-05-04T{end}Z"}
    return {"id": 1, "name": name, "status": "completed", "conclusion": conclusion, **times}


FAILED = "failure", [job("build"), job("e2e", "failure"), job("deploy", "skipped", end=None)]
RERUN = "success", [job("build"), job("e2e", start="11:00:00", end="11:04:00")]


class GitHub(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        server.tokens.append(self.headers["Authorization"])
        status, body = server.forced or self.answer(url.path, dict(parse_qsl(url.query)))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode() if isinstance(body, str) else json.dumps(body).encode())

    def answer(self, path, query):
        attempts, path = self.server.attempts, path.removeprefix("/repos/octo/shop/actions/")
        if path == "workflows/7/runs" and (query["branch"], query["event"]) == ("main", "push"):
            newest = self.run_at(1) | {"id": self.server.newest}
            return 200, {"total_count": 9, "workflow_runs": [newest]}
        found = re.fullmatch(rf"runs/{RUN}(?:/attempts/(\d+)(/jobs)?)?", path)
        if not found or (number := int(found[1] or len(attempts))) > len(attempts):
            return 404, {"message": "Not Found"}
        if not found[2]:
            return 200, self.run_at(number)
        jobs, size = attempts[number - 1][1], min(100, int(query.get("per_page", 30)))
        page = jobs[(int(query.get("page", 1)) - 1) * size :][:size]
        return 200, {"total_count": len(jobs) + self.server.unlisted, "jobs": page}

    def run_at(self, number):
        conclusion = self.server.attempts[number - 1][0]
        return {
            "id": RUN,
            "workflow_id": 7,
            "run_attempt": number,
            "event": self.server.event,
            "status": "completed" if conclusion else "in_progress",
            "conclusion": conclusion,
            "head_branch": "main",
            "head_sha": SHA,
            "name": "CI",
            "html_url": f"https://github.com/octo/shop/actions/runs/{RUN}",
        }

    def log_message(self, *_):
        self.server.methods.add(self.command)


@pytest.fixture
def github():
    with ThreadingHTTPServer(("127.0.0.1", 0), GitHub) as server:
        vars(server).update(attempts=[FAILED, RERUN], event="push", newest=RUN, unlisted=0)
        vars(server).update(forced=None, tokens=[], methods=set())
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.env = {"GITHUB_API_URL": server.url, "GITHUB_REPOSITORY": "octo/shop"}
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def observe(github):
    client = WorkflowClient(github.url, "octo/shop")
    yield lambda attempt=None: observe_run(client, RUN, attempt)
    client.close()


@pytest.mark.parametrize(
    ("attempts", "event", "newest", "action", "flaky"),
    [
        ([RERUN], "push", RUN, "passed-first-attempt", False),
        ([FAILED, RERUN], "push", RUN, "passed-after-retry", True),
        ([RERUN, RERUN], "push", RUN, "passed-after-retry", False),
        ([FAILED], "push", RUN, "failed-no-retry", False),
        ([RERUN, FAILED], "push", RUN - 1, "failed-no-retry", False),
        ([FAILED], "workflow_dispatch", RUN + 1, "failed-no-retry", False),
        ([FAILED], "push", RUN + 1, "ignored", False),
        ([FAILED, ("cancelled", [])], "push", RUN, "ignored", False),
    ],
)
def test_a_run_has_one_of_four_outcomes(github, observe, attempts, event, newest, action, flaky):
    vars(github).update(attempts=attempts, event=event, newest=newest)
    record = observe()
    assert (record["action"], record["flaky"]) == (action, flaky)
    assert [each["conclusion"] for each in record["attempts"]] == [a[0] for a in attempts]
    assert github.methods == {"GET"}


def test_every_page_of_jobs_is_read_and_a_short_list_is_refused(github, observe):
    jobs = [job(f"shard {n}") for n in range(200)] + [job("late", "timed_out", end="09:00:00")]
    github.attempts = [("failure", jobs)]
    [attempt] = observe()["attempts"]
    assert (attempt["failedJobs"], attempt["nonSkippedJobs"]) == (["late"], 201)
    assert attempt["runnerMinutes"] == 300
    github.unlisted = 1
    with pytest.raises(GitHubError, match="only 201 of the 202 jobs"):
        observe()


def test_an_earlier_attempt_can_be_recorded_while_a_rerun_is_in_progress(github, observe):
    github.attempts = [FAILED, (None, [])]
    assert observe(1)["action"] == "failed-no-retry"
    with pytest.raises(UsageError, match=r"Attempt 2 .* has not completed"):
        observe()


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((403, {"message": "private"}), "HTTP 403. The token needs the permission actions: read"),
        ((502, "private"), "gave HTTP 502."),
        ((200, "<html>private"), "cannot be read: the body"),
        ((200, {"id": "private"}), "cannot be read: id"),
    ],
)
def test_a_bad_answer_is_named_without_its_content(github, observe, answer, said):
    github.forced = answer
    with pytest.raises(GitHubError, match=said) as raised:
        observe()
    assert "private" not in str(raised.value)


def test_the_workflow_records_each_attempt_with_a_token_that_only_reads(github, user):
    workflow = yaml.safe_load((REPO / ".github/workflows/observe.yaml").read_text())
    names = {yaml.safe_load(f.read_text())["name"] for f in REPO.glob(".github/workflows/*")}
    assert set(workflow[True]["workflow_run"]["workflows"]) == names - {"Observe"}
    assert set(workflow["permissions"].values()) == {"read"}
    *_, step, upload = workflow["jobs"]["observe"]["steps"]
    github.attempts[0] = "failure", [job("build"), job("::error::[x](y)|", "failure"), FAILED[1][2]]
    env = user.env | github.env | {"RUN": str(RUN), "ATTEMPT": "2", "GITHUB_TOKEN": TOKEN}
    env |= {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(user.tmp / "summary")}
    env["PATH"] += f":{Path(SEATRIAL).parent}"
    log = subprocess.check_output(["bash", "-ec", step["run"]], cwd=user.folder, env=env, text=True)
    record = json.loads((user.folder / upload["with"]["path"]).read_text())
    keys = ("attempt", "sourceSha", "failedJobs", "nonSkippedJobs", "runnerMinutes")
    assert [[each[key] for key in keys] for each in record["attempts"]] == [
        [1, SHA, ["::error::[x](y)|"], 2, 3],
        [2, SHA, [], 2, 4],  # `build` did not run again
    ]
    assert (record["totalRunnerMinutes"], record["maxRetries"]) == (7, 0)
    assert (github.methods, set(github.tokens)) == ({"GET"}, {f"Bearer {TOKEN}"})
    assert re.findall(r"(?m)^\s*::\w+", log) == ["::warning"]
    summary = (user.tmp / "summary").read_text()
    assert "passed-after-retry" in summary
    assert "[x](y)" not in summary


def test_a_failed_run_is_recorded_with_exit_0_and_a_mistake_exits_2(github, user):
    github.attempts = [FAILED]
    ran = user("ci", "observe", RUN, "--json", **github.env)
    assert (ran.code, json.loads(ran.stdout)["action"]) == (0, "failed-no-retry")
    for words, said in (
        ([RUN + 1], "HTTP 404"),
        ([RUN, "--repository", "octo/.."], "OWNER/NAME"),
        ([RUN, "-o", user.write("notes.json", "{}")], "is not an earlier record"),
    ):
        ran = user("ci", "observe", *words, **github.env)
        assert (ran.code, said in ran.stderr) == (2, True)
