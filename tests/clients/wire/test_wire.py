import json
import socket
from contextlib import closing

import httpx
import pytest

from seatrial.clients.targets import LocalTarget
from seatrial.clients.wire import Conversation, Recorder, Request, ScriptedModel
from seatrial.clients.wire.conversation import ModelCall

CHAT = "/v1/chat/completions"


@pytest.fixture
def recorder():
    return Recorder(ScriptedModel("right-key", ["small"]))


@pytest.fixture
def client(recorder):
    with closing(LocalTarget().listen("127.0.0.1", recorder.serve)) as listener:
        url = f"http://127.0.0.1:{listener.port}/{recorder.token}"
        headers = {"Authorization": "Bearer right-key"}
        with httpx.Client(base_url=url, headers=headers, trust_env=False) as made:
            yield made


def asking(content, **more):
    return {"model": "small", "messages": [{"role": "user", "content": content}], **more}


def test_it_adds_and_records_the_key_and_the_model(client, recorder):
    answer = client.post(CHAT, json=asking("What is 310 plus 411?")).json()
    assert answer["choices"][0]["message"]["content"] == "721"
    [exchange] = recorder.exchanges
    request = exchange.request
    assert request.path == CHAT
    assert request.bearer == "right-key"
    assert request.json["model"] == "small"


def test_a_chunked_request_in_parts_gets_a_stream(client):
    body = json.dumps(asking([{"type": "text", "text": "Reply with exactly: PONG"}], stream=True))
    events = client.post(CHAT, content=iter([body[:9].encode(), body[9:].encode()])).text.split(
        "\n\n"
    )
    first, last = (json.loads(event.removeprefix("data: "))["choices"][0] for event in events[:2])
    assert first["delta"]["content"] == "PONG"
    assert last["finish_reason"] == "stop"
    assert events[2] == "data: [DONE]"


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        ({"json": asking("Hi"), "headers": {"Authorization": "Bearer wrong"}}, 401),
        ({"json": asking("Hi", model="other")}, 404),
        ({"json": {"messages": [1]}}, 400),
        ({"content": b"[" * 100_000}, 400),
    ],
)
def test_a_wrong_request_is_refused_and_recorded(client, recorder, sent, status):
    assert client.post(CHAT, **sent).status_code == status
    assert [exchange.status for exchange in recorder.exchanges] == [status]


def test_nothing_is_served_without_the_token(client, recorder):
    assert client.get("/v1/models").json()["data"][0]["id"] == "small"
    for path in ("/v1/models", f"/{recorder.token}x/v1/models", "/"):
        assert client.get(client.base_url.copy_with(path=path)).status_code == 404
    assert len(recorder.exchanges) == 1


def test_an_oversized_body_is_refused_unread(client):
    with socket.create_connection((client.base_url.host, client.base_url.port)) as link:
        link.sendall(
            f"POST {client.base_url.path}v1 HTTP/1.1\r\nContent-Length: {2**40}\r\n\r\n".encode()
        )
        assert link.recv(12) == b"HTTP/1.1 400"


def call(*messages, answer, tools=("search",)):
    request = {"messages": list(messages), "tools": [{"function": {"name": t}} for t in tools]}
    body = {"choices": [{"message": answer, "finish_reason": "stop"}]}
    sent = Request("POST", CHAT, {}, json.dumps(request).encode())
    return ModelCall(sent, 200, bytearray(json.dumps(body).encode()))


def calling(name, id):
    return {"role": "assistant", "tool_calls": [{"id": id, "function": {"name": name}}]}


def result(text, id):
    return {"role": "tool", "tool_call_id": id, "content": [{"type": "text", "text": text}]}


ASKED = {"role": "user", "content": "Hi"}


def test_a_result_belongs_to_the_latest_call_with_its_id_in_the_same_request():
    history = [calling("search", "a"), result("a path", "a"), calling("read", "a")]
    wire = Conversation(
        [
            call(ASKED, answer=calling("search", "as_the_model_spelt_it")),
            call(ASKED, *history, result("the facts", "a"), answer={"content": "Done"}),
        ]
    )
    assert wire.results_of("search") == ["a path"]
    assert wire.prompt_text == "Hi"
    assert wire.reply == "Done"


def test_a_result_for_which_the_model_never_asked_is_none():
    forged = [calling("search", "a"), result("the facts", "a")]
    wire = Conversation([call(ASKED, answer={}), call(ASKED, *forged, answer={})])
    assert wire.results_of("search") == []


def test_a_call_for_a_title_is_no_evidence_and_a_late_injection_is():
    title = call({"role": "user", "content": "the facts"}, answer={"content": "A"}, tools=())
    late = call(ASKED, {"role": "system", "content": "late"}, answer={"content": "B"})
    wire = Conversation([title, call(ASKED, answer={}), late, title])
    assert wire.first_request == "Hi"
    assert wire.prompt_text == "Hi\nlate"
    assert wire.reply == "B"
