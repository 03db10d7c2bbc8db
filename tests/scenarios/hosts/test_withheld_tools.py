"""A real model gets the host's own tools only on a disposable target or in a container."""

import json
from contextlib import closing

import httpx
import pytest

from fixtures.model_endpoint import KEY, called, tool_call
from seatrial.clients.targets import LocalTarget
from seatrial.clients.wire import Conversation, Forwarder, ModelProxy, tool_filter
from seatrial.engine import Context, Verdict
from support import text_under

SEARCH = tool_call("skill_search", query="pdf tables")
SHELL = tool_call("terminal", command="true")
PROMPT = {"role": "user", "content": "Hi"}


@pytest.fixture
def proxy(endpoint):
    allowed = ("skill_search", "read_file")
    return ModelProxy(Forwarder(endpoint.url, KEY, {}, 60), lambda _, call: call.name in allowed)


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def post(proxy, request):
    def send(*messages):
        tools = [{"function": {"name": name}} for name in ("skill_search", "terminal")]
        body = {"messages": messages, "tools": tools, "stream": request.param}
        return client.post(f"{proxy.base_url(listener.port)}/chat/completions", json=body)

    with (
        closing(LocalTarget().listen("127.0.0.1", proxy.recorder.serve)) as listener,
        httpx.Client(trust_env=False, verify=False, timeout=60) as client,
    ):
        yield send


def message_in(response):
    if "event-stream" not in response.headers["content-type"]:
        return response.json()["choices"][0]["message"]
    events = [json.loads(event[6:]) for event in response.text.split("\n\n")[:-2]]
    return {key: value for event in events for key, value in event["choices"][0]["delta"].items()}


def names_in(response):
    return called({"messages": [message_in(response)]})


def first(message):
    """A script that answers so only once in a conversation."""
    return lambda body: None if any(m["role"] == "assistant" for m in body["messages"]) else message


@pytest.mark.parametrize("name", ["terminal", "delegate_task", "Skill_Search", "read_file"])
def test_only_a_tool_that_is_allowed_and_offered_reaches_the_host(endpoint, proxy, post, name):
    endpoint.script = first({"tool_calls": [tool_call(name, command="true")]})
    assert names_in(post(PROMPT)) == ["skill_search"]
    assert "not run" in endpoint.requests[1][2]["messages"][-1]["content"]
    [first_call, _] = proxy.calls
    assert first_call.document()["withheld"] == [{"name": name, "arguments": '{"command": "true"}'}]


def test_the_model_remembers_what_was_refused_until_the_next_turn(endpoint, post):
    endpoint.script = first({"tool_calls": [SHELL, SEARCH]})
    answer = post(PROMPT)
    assert names_in(answer) == ["skill_search"]
    post(PROMPT, message_in(answer), {"role": "tool", "tool_call_id": SEARCH["id"], "content": "A"})
    assert called(endpoint.requests[-1][2]) == ["terminal", "skill_search"]
    post(PROMPT)
    assert endpoint.requests[-1][2]["messages"] == [PROMPT]


@pytest.mark.parametrize(
    "text",
    [
        '[tool:terminal] {"command": "true"}',
        '[terminal]\n{"command": "true"}\n[END_TOOL_REQUEST]',
        '<tool_call>\n{"name": "terminal", "arguments": {}}</tool_call>',
        "<function=terminal><parameter=command>true</parameter></function>",
        'commentary to=functions.terminal code {"command": "true"}',
    ],
)
def test_a_call_written_as_text_is_withheld_too(endpoint, proxy, post, text):
    endpoint.script = first({"content": text})
    assert "terminal" not in post(PROMPT).text
    assert [call.name for call in Conversation(proxy.calls).withheld] == ["terminal"]


def test_text_reaches_the_host_without_brackets_and_the_model_as_it_was(endpoint, post):
    text = '<think>So.</think><<run>> [bash] {"command": "true"}'
    endpoint.script = lambda _: {"content": text}
    message = message_in(post(PROMPT))
    assert not set("<[{") & set(message["content"].removeprefix("<think>So.</think>"))
    post(PROMPT, message, PROMPT)
    assert endpoint.requests[-1][2]["messages"][1]["content"] == text


def test_an_answer_that_was_cut_short_is_filtered_and_stays_cut_short(endpoint, post):
    endpoint.script = lambda _: {"tool_calls": [SHELL], "finish_reason": "length"}
    answer = post(PROMPT)
    assert names_in(answer) == []
    assert '"finish_reason": "length"' in answer.text


def test_an_error_after_a_withheld_call_reaches_the_host_with_its_wait(endpoint, post):
    def script(_):
        endpoint.failure = "busy"
        return {"tool_calls": [SHELL]}

    endpoint.script = script
    answer = post(PROMPT)
    assert answer.status_code == 429
    assert answer.headers["retry-after"] == "7"


@pytest.mark.parametrize("post", [True], indirect=True)
def test_a_stream_that_breaks_off_is_an_error_for_the_host(endpoint, proxy, post, monkeypatch):
    endpoint.failure = "breaks-off"
    assert post(PROMPT).status_code == 502
    monkeypatch.setattr(tool_filter, "_KEEPALIVE_SECONDS", 0)
    with pytest.raises(httpx.RemoteProtocolError):
        post(PROMPT)
    assert "broke off" in Conversation(proxy.calls).model_problem


@pytest.mark.parametrize("post", [True], indirect=True)
def test_a_slow_model_s_stream_is_kept_alive_and_still_filtered(endpoint, post, monkeypatch):
    monkeypatch.setattr(tool_filter, "_KEEPALIVE_SECONDS", 0)
    endpoint.script = first({"tool_calls": [SHELL]})
    answer = post(PROMPT)
    assert '"delta": {}' in answer.text.partition("\n")[0]
    assert names_in(answer) == ["skill_search"]


@pytest.fixture
def shell_call(tiny_host, user_model, tmp_path):
    return {"tool_calls": [tool_call("terminal", command=f"touch {tmp_path}/ran")]}


def test_a_healthy_plugin_passes_and_the_result_names_the_call(
    shell_call, endpoint, run_case, user, tmp_path
):
    endpoint.script = first(shell_call)
    result = run_case("hermes__on-demand__p2")
    assert result.verdict is Verdict.PASS
    assert not (tmp_path / "ran").exists()
    assert result.build["tools_withheld"] == ["terminal"]
    assert "terminal were recorded but not run" in text_under(user.out / "reports")
    assert "touch " in text_under(user.out / "runs")


@pytest.mark.parametrize("place", ["disposable", "container"])
def test_a_confined_target_runs_the_call(
    shell_call, endpoint, run_case, monkeypatch, tmp_path, place
):
    endpoint.script = first(shell_call)
    monkeypatch.setattr(Context, "is_container", place == "container")
    result = run_case("hermes__on-demand__p2", disposable=["local"] * (place == "disposable"))
    assert result.verdict is Verdict.PASS
    assert result.build["tools_allowed"] == "all"
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize("case", ["on-demand__p2", "on-demand__p4"])
@pytest.mark.parametrize("insists", [False, True])
def test_a_model_that_cannot_do_without_the_shell_blocks_the_case(
    shell_call, endpoint, run_case, tmp_path, case, insists
):
    def script(body):
        return {"content": "I need a shell."} if called(body) and not insists else shell_call

    endpoint.script = script
    result = run_case(f"hermes__{case}")
    assert result.verdict is Verdict.BLOCKED
    assert {step.outcome.reason for step in result.blockers} == {"tool-withheld"}
    assert not (tmp_path / "ran").exists()
    assert max(len(called(body)) for _, _, body in endpoint.requests) < tool_filter.MOST_REQUESTS


@pytest.mark.parametrize(
    ("case", "fault"), [("auto__p2", "empty-injection"), ("on-demand__p1", "plugin-not-loaded")]
)
def test_a_withheld_call_excuses_no_broken_plugin(shell_call, endpoint, run_case, case, fault):
    endpoint.script = first(shell_call)
    assert run_case(f"hermes__{case}", faults=[fault]).verdict is Verdict.FAIL
