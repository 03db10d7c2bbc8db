"""The mock of Discord's gateway, as a WebSocket client sees it."""

import json
import socket
from contextlib import closing, suppress

import pytest
from wsproto import ConnectionType, WSConnection
from wsproto.events import (
    AcceptConnection,
    BytesMessage,
    CloseConnection,
    Ping,
    Pong,
    Request,
    TextMessage,
)

from seatrial.clients.targets import LocalTarget
from seatrial.clients.wire import Recorder
from seatrial.clients.wire.chat_services import ChatServices, tokens_presented
from seatrial.clients.wire.websocket import LARGEST_MESSAGE


class Client:
    def __init__(self, link):
        self.link = link
        self.connection = WSConnection(ConnectionType.CLIENT)

    def send(self, event):
        self.link.sendall(self.connection.send(event))

    def receive(self):
        while (event := next(self.connection.events(), None)) is None:
            self.connection.receive_data(self.link.recv(4096) or None)
        return event


@pytest.fixture
def recorder():
    return Recorder(ChatServices({"DISCORD_BOT_TOKEN": "right"}))


@pytest.fixture
def client(recorder):
    with (
        closing(LocalTarget().listen("127.0.0.1", recorder.serve)) as listener,
        socket.create_connection(("127.0.0.1", listener.port), timeout=30) as link,
    ):
        client = Client(link)
        client.send(Request("127.0.0.1", f"/{recorder.token}/"))
        assert isinstance(client.receive(), AcceptConnection)
        assert json.loads(client.receive().data)["op"] == 10
        yield client


def identify(token):
    return json.dumps({"op": 2, "d": {"token": token}})


def test_a_message_in_fragments_is_recorded_and_answered(client, recorder):
    client.send(TextMessage("not an IDENTIFY"))
    client.send(TextMessage(identify("right")[:9], message_finished=False))
    client.send(Ping(b"there?"))
    client.send(TextMessage(identify("right")[9:]))
    assert client.receive() == Pong(b"there?")
    assert json.loads(client.receive().data)["t"] == "READY"
    assert recorder.exchanges[0].messages == ["not an IDENTIFY", identify("right")]


def test_a_wrong_token_is_recorded_and_closes_the_connection(client, recorder):
    client.send(BytesMessage(identify("wrong").encode()))
    assert client.receive().code == 4004
    assert tokens_presented(recorder.exchanges[0]) == ["wrong"]


def test_a_close_is_acknowledged(client):
    client.send(CloseConnection(1000))
    assert client.receive().code == 1000


def test_an_oversized_message_ends_the_connection(client, recorder):
    with suppress(ConnectionError):
        client.send(TextMessage("x" * (LARGEST_MESSAGE + 1)))
        assert client.receive().code == 1006
    assert recorder.exchanges[0].messages == []
