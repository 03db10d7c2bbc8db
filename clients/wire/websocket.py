"""The server's side of a WebSocket that exchanges short texts."""

from collections.abc import Callable
from http.server import BaseHTTPRequestHandler

from wsproto.connection import SERVER, Connection
from wsproto.events import BytesMessage, CloseConnection, Event, Ping, TextMessage
from wsproto.utilities import generate_accept_token

LARGEST_MESSAGE = 2**20


def serve_websocket(
    http: BaseHTTPRequestHandler, greeting: str, reply: Callable[[str], object], received: list[str]
) -> None:
    """Accept the upgrade, and reply until one side closes or a message is too large."""
    accept = generate_accept_token(http.headers["Sec-WebSocket-Key"].encode())
    http.send_response(101)
    http.send_header("Upgrade", "websocket")
    http.send_header("Connection", "Upgrade")
    http.send_header("Sec-WebSocket-Accept", accept.decode())
    http.end_headers()
    http.close_connection = True
    connection, message = Connection(SERVER), b""

    def send(event: Event) -> None:
        http.wfile.write(connection.send(event))

    send(TextMessage(greeting))
    while data := http.rfile.read1():
        connection.receive_data(data)
        for event in connection.events():
            if isinstance(event, CloseConnection):
                return send(event.response())
            if isinstance(event, Ping):
                send(event.response())
            elif isinstance(event, TextMessage | BytesMessage):
                message += event.data.encode() if isinstance(event.data, str) else event.data
                if len(message) > LARGEST_MESSAGE:
                    return None
                if event.message_finished:
                    received.append(message.decode(errors="replace"))
                    answer, message = reply(received[-1]), b""
                    if isinstance(answer, int):
                        return send(CloseConnection(answer))
                    if isinstance(answer, str):
                        send(TextMessage(answer))
