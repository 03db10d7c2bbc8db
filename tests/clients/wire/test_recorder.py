"""The recorder, with the scripted model behind it."""

import json
import socket
from contextlib import closing

import httpx
import pytest

from seatrial.clients.targets import LocalTarget
from seatrial.clients.wire import Recorder, ScriptedModel

CHAT = "/v1/chat/completions"


@pytest.fixture
def recorder():
    return Recorder(ScriptedModel("right-key", ["small"]))


@pytest.fixture
def client(recorder):
    with closing(LocalTarget().listen("127.0.0.1", recorder.serve)) as listener:
        url = f"http://127.0.0.1:{listener.port}/{recorder.token}"
        headers = {"Authorization": "Bearer right-key"}
        with httpx.Client(base_url=url, headers=headers, trust_env=False, verify=False) as made:
            yield made


def chat_request(content, **more):
    return {"model": "small", "messages": [{"role": "user", "content": content}], **more}


def test_the_model_adds_and_the_request_is_recorded(client, recorder):
    answer = client.post(CHAT, json=chat_request("What is 310 plus 411?")).json()
    assert answer["choices"][0]["message"]["content"] == "721"
    [exchange] = recorder.exchanges
    request = exchange.request
    assert request.path == CHAT
    assert request.bearer == "right-key"
    assert request.json["model"] == "small"


def test_a_chunked_request_in_parts_gets_a_stream(client):
    body = json.dumps(
        chat_request([{"type": "text", "text": "Reply with exactly: PONG"}], stream=True)
    )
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
        ({"json": chat_request("Hi"), "headers": {"Authorization": "Bearer wrong"}}, 401),
        ({"json": chat_request("Hi", model="other")}, 404),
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
