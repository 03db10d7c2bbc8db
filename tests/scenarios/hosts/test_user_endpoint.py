"""Forwarding to the user's endpoint."""

import sys
from contextlib import closing

import httpx
import pytest

from fixtures.model_endpoint import KEY, MODEL, tool_call
from seatrial.clients.targets import LocalTarget
from seatrial.clients.wire import Conversation, Forwarder, ModelProxy
from seatrial.engine import Verdict
from seatrial.engine.frontend.request import Request
from support import text_under

P2 = "hermes__on-demand__p2"
CHAT_REQUEST = {
    "model": "as-the-host-spells-it",
    "stream": True,
    "messages": [{"role": "user", "content": "Hi"}],
    "tools": [{"function": {"name": "skill_search"}}],
}


@pytest.fixture
def proxy(endpoint):
    return ModelProxy(Forwarder(f"{endpoint.url}/", KEY, {"model": MODEL}, 60))


@pytest.fixture
def host(proxy):
    with closing(LocalTarget().listen("127.0.0.1", proxy.recorder.serve)) as listener:
        url, headers = proxy.base_url(listener.port), {"Authorization": "Bearer EMPTY"}
        with httpx.Client(
            base_url=url, headers=headers, trust_env=False, verify=False, timeout=60
        ) as client:
            yield client


def test_a_stream_is_passed_on_as_it_comes(endpoint, proxy, host):
    endpoint.resume.clear()
    with host.stream("POST", "chat/completions", json=CHAT_REQUEST) as answer:
        lines = answer.iter_lines()
        assert "skill_search" in next(lines)
        endpoint.resume.set()
        assert "data: [DONE]" in list(lines)
    sent = {**CHAT_REQUEST, "model": MODEL}
    assert endpoint.requests == [("/gateway/v1/chat/completions", f"Bearer {KEY}", sent)]
    assert [call.text for call in Conversation(proxy.calls).calls_to("skill_search")] == [
        "pdf tables"
    ]


def test_a_stream_that_breaks_off_breaks_off_for_the_host_too(endpoint, proxy, host):
    endpoint.failure = "breaks-off"
    with pytest.raises(httpx.RemoteProtocolError):
        host.post("chat/completions", json=CHAT_REQUEST)
    assert "broke off" in Conversation(proxy.calls).model_problem


@pytest.mark.parametrize(("failure", "status"), [("refuses", 401), ("redirects", 307)])
def test_an_error_reaches_the_host_without_the_key(endpoint, proxy, host, failure, status):
    endpoint.failure = failure
    answer = host.post("chat/completions", json=CHAT_REQUEST)
    assert answer.status_code == status
    assert len(endpoint.requests) == 1
    assert KEY not in answer.text
    assert Conversation(proxy.calls).model_problem.startswith(f"HTTP {status}")


@pytest.mark.parametrize(
    ("name", "value", "mentioned"),
    [
        ("all_proxy", "socks5://me:hush@127.0.0.1:1", "SOCKS"),
        ("all_proxy", "socks://me:hush@127.0.0.1:1", "ALL_PROXY"),
        ("no_proxy", "[::1]", "NO_PROXY"),
        ("no_proxy", "fd00::/8", "NO_PROXY"),
        ("SSL_CERT_FILE", "/no/such.pem", "SSL_CERT_FILE"),
        ("SSL_CERT_FILE", __file__, "SSL_CERT_FILE"),
    ],
)
def test_a_variable_that_httpx_cannot_use_is_named(
    endpoint, proxy, host, monkeypatch, name, value, mentioned
):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv(name, value)
    assert (
        host.post("chat/completions", json=CHAT_REQUEST).status_code == 200
    )  # loopback needs none
    monkeypatch.setattr("seatrial.clients.wire.forwarder.is_loopback", lambda _: False)
    assert host.post("chat/completions", json=CHAT_REQUEST).status_code == 502
    problem = Conversation(proxy.calls).model_problem
    assert mentioned in problem
    assert "hush" not in problem


def test_the_host_learns_when_to_ask_again_and_nothing_else(endpoint, host):
    endpoint.failure = "busy"
    headers = host.post("chat/completions", json=CHAT_REQUEST).headers
    assert headers["retry-after"] == "7"
    assert headers["retry-after-ms"] == "7000"
    assert headers["x-ratelimit-reset-tokens"] == "7s"
    assert "set-cookie" not in headers
    assert KEY not in headers.values()


def test_a_reply_that_was_cut_short_is_the_model_s_failure(
    tiny_host, user_model, run_case, endpoint
):
    endpoint.script = lambda _: {"content": "Vireo-CSV-3, Okapi Ledger", "finish_reason": "length"}
    result = run_case("hermes__auto__p2")
    assert {step.outcome.cause for step in result.failures} == {"external"}
    assert "token limit" in result.failures[0].outcome.message


@pytest.mark.slow
def test_a_model_that_is_still_streaming_at_the_limit_is_a_timeout(
    tiny_host, user_model, run_case, endpoint
):
    tiny_host.write_text("streams")
    endpoint.resume.clear()
    outcome = run_case("hermes__auto__p1", "hosts.timeout=5").failures[0].outcome
    endpoint.resume.set()
    assert outcome.cause == "external"
    assert "timed out while the model was still answering" in outcome.message


def test_a_model_that_answers_from_memory_is_said_to_have_chosen_so(
    tiny_host, user_model, run_case, endpoint
):
    endpoint.script = lambda _: {"content": "Use camelot."}
    outcomes = [step.outcome for step in run_case(P2).failures]
    assert {outcome.cause for outcome in outcomes} == {"external"}
    assert all("chose not to call skill_search" in outcome.message for outcome in outcomes)


def test_auto_allows_no_call_to_any_tool(tiny_host, user_model, run_case, endpoint):
    reading = {"tool_calls": [tool_call("read_file", path=str(tiny_host))]}
    endpoint.script = lambda body: None if body["messages"][1:] else reading
    [failure] = run_case("hermes__auto__p1").failures
    assert failure.id == "hosts.auto.tool-not-called"
    assert "chose to call read_file" in failure.outcome.message


def test_a_host_may_ignore_a_call_that_was_cut_short(tiny_host, user_model, run_case, endpoint):
    tiny_host.write_text("retries")
    cut = {"tool_calls": [tool_call("skill_search", query="a")], "finish_reason": "length"}
    endpoint.script = lambda _: cut if len(endpoint.requests) == 1 else {"content": "Sunny."}
    assert run_case("hermes__on-demand__p3").verdict is Verdict.PASS


def test_only_requests_to_a_model_are_forwarded(endpoint, proxy, host):
    assert host.get("models").status_code == 404
    assert host.post("files").status_code == 404
    assert endpoint.requests == []
    assert proxy.calls == []


def test_a_run_is_live_and_records_neither_key_nor_address(
    tiny_host, user_model, run_case, endpoint, user
):
    result = run_case(P2, "hosts.model_description=a gateway", "hosts.no_thinking=true")
    assert result.verdict == Verdict.PASS
    assert result.tier_label == "live, probe plugin"
    assert result.build["model"] == f"a gateway, {MODEL}, reasoning off"
    assert [key for _, key, _ in endpoint.requests] == [f"Bearer {KEY}"] * 2
    assert endpoint.requests[0][2]["chat_template_kwargs"] == {"enable_thinking": False}
    written = text_under(user.home.parent)
    assert KEY not in written
    assert endpoint.address not in written


@pytest.mark.parametrize(("failure", "observed"), [("refuses", "HTTP 401"), ("gone", "HTTP 502")])
def test_an_endpoint_s_failure_is_external(
    tiny_host, user_model, run_case, endpoint, user, failure, observed
):
    endpoint.failure = failure
    if failure == "gone":
        endpoint.shutdown()
        endpoint.server_close()
    result = run_case(P2)
    assert {step.outcome.cause for step in result.failures} == {"external"}
    assert observed in result.failures[0].outcome.observed
    written = text_under(user.home.parent)
    assert KEY not in written
    assert endpoint.address not in written


@pytest.mark.parametrize(
    ("name", "value"),
    [("MODEL", ""), ("BASE_URL", ""), ("BASE_URL", "127.0.0.1/v1"), ("API_KEY", "two\nlines")],
)
def test_a_bad_endpoint_is_never_replaced_by_the_scripted_model(
    tiny_host, user_model, run_case, monkeypatch, name, value
):
    monkeypatch.setenv(f"SKILLSEARCH_E2E_{name}", value)
    [blocker] = run_case(P2).blockers
    assert blocker.outcome.reason == "bad-endpoint"
    assert f"SKILLSEARCH_E2E_{name}" in blocker.outcome.message


@pytest.mark.parametrize("scenario", ["codex__mcp__call", "codex__skill__body", "hermes__auto__p1"])
def test_the_tier_is_known_before_any_step_can_fail(scenario, run_case, monkeypatch):
    def planned_tier():
        return Request(selection=[scenario]).plan().scenarios[0].tier

    assert planned_tier() == "wiring"
    monkeypatch.setenv("SKILLSEARCH_E2E_BASE_URL", "http://127.0.0.1:9/v1")
    assert planned_tier() == "live"
