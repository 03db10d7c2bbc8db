"""Looking up NemoClaw's releases with the real curl, from a local server in GitHub's place."""

import json
import time
from contextlib import closing
from email.utils import formatdate
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from seatrial.clients.nemoclaw.host import releases
from seatrial.clients.targets import LocalTarget
from seatrial.clients.wire import Recorder, Response
from seatrial.engine import Verdict
from seatrial.engine.frontend.request import Request
from seatrial.engine.runner.run import run_plan
from support import text_under

TOKEN = "users-own-8812-value"
PACK = """
from seatrial.engine import Pack, Scenario, Suite, check
from seatrial.scenarios.nemoclaw.environment.installs.release_lookup import choose_release
from seatrial.scenarios.nemoclaw.support.retries import RELEASE_LOOKUP

@check("demo.newest", policies=[RELEASE_LOOKUP])
def newest(ctx):
    "It finds the newest release."
    release = choose_release(ctx, "nemoclaw.release", back=0)
    ctx.expect(release.commit).equals("a" * 40)
    ctx.record_build(release=release.ref)
    ctx.record_build(product_env=ctx.target.run(["env"]).succeeded().stdout)

suite = Suite("suite.demo", [newest])
pack = Pack("demo", [Scenario(f"demo__{name}").suites(suite) for name in ("first", "second")])
"""


def tags(*names, **headers):
    rows = [{"name": name, "commit": {"sha": "a" * 40}} for name in names]
    return Response(200, [json.dumps(rows).encode()], headers=headers)


@pytest.fixture
def github(user, monkeypatch):
    server = SimpleNamespace(answer=lambda _: tags("v0.0.9"))
    recorder = Recorder(lambda request: server.answer(request))
    server.exchanges, server.root = recorder.exchanges, f"/{recorder.token}"
    for name in ("GH_TOKEN", "GITHUB_TOKEN", "GITHUB_API_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    with closing(LocalTarget().listen("127.0.0.1", recorder.serve)) as listener:
        server.port = listener.port
        monkeypatch.setattr(releases, "_API", f"http://127.0.0.1:{listener.port}{server.root}")
        yield server


@pytest.fixture
def look_up(engine, github, user, monkeypatch):
    def run():
        monkeypatch.chdir(user.folder)
        user.write("demo.py", PACK)
        request = Request(selection=["demo__*"], packs=[user.folder / "demo.py"])
        ran = run_plan(request.catalog, plan := request.plan(), request.run_options(plan))
        return list(ran.result.scenarios.values())

    return run


def tokens_received(github):
    return [exchange.request.bearer for exchange in github.exchanges]


def test_every_page_is_read_and_the_highest_version_wins(github, look_up):
    def answer(request):
        more = {"Link": '<http://127.0.0.1:1/elsewhere>; rel="next"'}
        pages = [tags("v0.0.99", "lkg", **more), tags("v0.0.100", **more), tags("v0.0.9")]
        return pages[int(parse_qs(urlsplit(request.path).query)["page"][0]) - 1]

    github.answer = answer
    assert [result.build["release"] for result in look_up()] == ["v0.0.100"] * 2
    assert len(github.exchanges) == 3


@pytest.mark.parametrize("name", ["GH_TOKEN", "GITHUB_TOKEN"])
def test_the_token_reaches_github_and_nothing_else(github, look_up, user, monkeypatch, name):
    monkeypatch.setenv(name, TOKEN)
    assert name not in look_up()[0].build["product_env"]
    assert tokens_received(github) == [TOKEN]
    written = text_under(user.home.parent)
    assert "$ curl" in written
    assert TOKEN not in written
    assert "Authorization" not in written


def test_the_token_does_not_follow_a_redirect_to_another_host(github):
    moved = Response(
        302, [], headers={"Location": f"http://localhost:{github.port}{github.root}/x"}
    )
    github.answer = lambda request: tags() if request.path == "/x" else moved
    assert releases.ReleaseClient(LocalTarget(), TOKEN).tags(1).reply.ok
    assert tokens_received(github) == [TOKEN, None]


@pytest.mark.parametrize(
    "shell",
    [{"GITHUB_TOKEN": TOKEN, "GITHUB_API_URL": "https://git.test/api/v3"}, {"GH_TOKEN": "a\nb: c"}],
)
def test_a_token_that_is_not_for_github_is_not_used(shell):
    assert releases.github_token(shell) == ""


def test_a_refused_token_is_dropped(github, look_up, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", TOKEN)
    github.answer = lambda request: Response(401, []) if request.bearer else tags("v0.0.9")
    assert look_up()[0].verdict is Verdict.PASS
    assert tokens_received(github) == [TOKEN, None]


@pytest.mark.parametrize(
    "headers",
    [
        lambda _: {"Retry-After": "1800"},
        lambda later: {"Retry-After": formatdate(later, usegmt=True)},
        lambda later: {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": f"{later:.0f}"},
    ],
    ids=["seconds", "date", "reset"],
)
def test_no_scenario_asks_again_during_a_long_rate_limit(github, look_up, headers):
    github.answer = lambda _: Response(403, [], headers=headers(time.time() + 1800))
    blockers = [step.outcome for result in look_up() for step in result.blockers]
    assert [outcome.reason for outcome in blockers] == ["github-rate-limit"] * 2
    assert "30 min" in blockers[0].message
    assert len(github.exchanges) == 1


def test_a_short_wait_is_followed_by_another_request(github, look_up):
    busy = Response(429, [], headers={"Retry-After": "0"})
    github.answer = lambda _: tags("v0.0.9") if github.exchanges else busy
    assert look_up()[0].verdict is Verdict.PASS
    assert len(github.exchanges) == 2


@pytest.mark.parametrize(
    ("status", "body", "wait"), [(429, "", 60), (403, "secondary rate limit", 60), (404, "", None)]
)
def test_a_rate_limit_that_names_no_time_means_a_minute(github, status, body, wait):
    github.answer = lambda _: Response(status, [body.encode()])
    assert releases.ReleaseClient(LocalTarget()).commit("lkg").retry_after == wait
