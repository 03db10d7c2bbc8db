"""A port forward: the process on the host through which a sandbox's agent is reached."""

from __future__ import annotations

from ..core import world
from ..core.daemon import Daemon, answer_page, serve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from socket import socket


class Forward(Daemon):
    """It answers for the agent while that lives, and otherwise hangs up, as a tunnel would."""

    def __init__(self, folder: str, port: int, path: str = "") -> None:
        super().__init__(f"{folder}/forward-{port}.pid")
        self._folder, self._port, self._path = folder, port, path

    def start(self, listener: socket, sandbox: str) -> None:
        """Serve on this socket."""
        title = f"openshell forward start {self._port} {sandbox}"
        args = (str(listener.fileno()), self._folder, self._path, title)
        self.spawn(world.command("containers forward", *args), [listener])


def main(args: list[str]) -> None:
    from socket import socket

    agent = Daemon(f"{args[1]}/agent.pid")

    def answer(_: socket, connection: socket) -> None:
        if agent.alive:
            answer_page(connection, args[2], "<title>OpenClaw Control</title>")

    serve([socket(fileno=int(args[0]))], answer)
