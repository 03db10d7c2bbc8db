"""Detached processes that hold ports: the two gateways, forwards and the Ollama proxy."""

from __future__ import annotations

import fcntl
import os

from . import world
from .files import read
from .process import Exit, locale_variables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from socket import socket


class Daemon:
    """A process that locks its pid file while it lives, so a reused pid is never taken for it."""

    def __init__(self, pid_file: str) -> None:
        self.pid_file = pid_file

    @property
    def alive(self) -> bool:
        """Whether the process is running."""
        try:
            with open(self.pid_file) as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def start_serving(self, pages: dict[socket, str], *title: str) -> None:
        """Serve one path on each listening socket. `title` is added to the command line."""
        served = ",".join(f"{listener.fileno()}:{path}" for listener, path in pages.items())
        self.spawn(world.command("daemons serve", served, *title), list(pages))

    def spawn(self, command: list[str], sockets: list[socket], **env: str) -> None:
        """Start `command` as the daemon, and hand the sockets over to it."""
        import subprocess

        os.makedirs(os.path.dirname(self.pid_file), exist_ok=True)
        with open(self.pid_file, "w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            process = subprocess.Popen(
                command,
                env=locale_variables() | env,
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[file.fileno(), *(listener.fileno() for listener in sockets)],
                start_new_session=True,
            )
            file.write(f"{process.pid}\n")
        for listener in sockets:
            listener.close()

    def stop(self) -> None:
        """Kill the process, and wait until it is gone."""
        import contextlib
        import signal

        if self.alive and (pid := read(self.pid_file)):
            with contextlib.suppress(ProcessLookupError), open(self.pid_file) as file:
                os.kill(int(pid), signal.SIGKILL)
                fcntl.flock(file, fcntl.LOCK_SH)  # granted once the process is gone


def listen(*ports: int) -> socket:
    """Listen on the first of these ports that is free."""
    from socket import create_server

    for port in ports:
        try:
            return create_server(("127.0.0.1", port))
        except OSError:
            continue
    raise Exit(f"  Port {ports[0]} is not available.")


def serve(listeners: list[socket], answer: Callable[[socket, socket], None]) -> None:
    """Call `answer(listener, connection)` for each client, until the rehearsal is deleted."""
    import contextlib
    import select

    # This file is written once, so it loses its last link only when the root is deleted.
    with open(world.path("secrets.json")) as anchor:
        while os.fstat(anchor.fileno()).st_nlink:
            for listener in select.select(listeners, [], [], 0.25)[0]:
                with contextlib.suppress(OSError, ValueError), listener.accept()[0] as connection:
                    answer(listener, connection)


def serve_pages(args: list[str]) -> None:
    """The main function of a process that `Daemon.start_serving` started."""
    from socket import socket

    entries = (entry.split(":") for entry in args[0].split(",") if entry)
    pages = {socket(fileno=int(number)): path for number, path in entries}
    serve(list(pages), lambda listener, connection: answer_page(connection, pages[listener]))


def answer_page(connection: socket, path: str, front_page: str = "") -> None:
    """Answer one request: 200 for this path and for any front page, and 404 for any other."""
    connection.settimeout(1)
    asked = connection.recv(65536).split()[:2]
    found = asked == [b"GET", path.encode()]
    status, body = ("200 OK", '{"status": "ok"}') if found else ("404 Not Found", "{}")
    kind = "application/json"
    if front_page and asked == [b"GET", b"/"]:
        status, kind, body = "200 OK", "text/html", front_page
    headers = f"Content-Type: {kind}\r\nContent-Length: {len(body)}\r\nConnection: close"
    connection.sendall(f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}".encode())
