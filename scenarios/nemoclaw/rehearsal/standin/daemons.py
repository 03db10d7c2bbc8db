"""Detached processes that hold ports: the OpenShell gateway and the agent's own."""

from __future__ import annotations

import fcntl
import os

from .world import Exit, World, locale_variables, read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from socket import socket


class Daemon:
    """It holds a lock on its pid file while it lives, so a reused pid is never taken for it."""

    def __init__(self, pid_file: str) -> None:
        self.pid_file = pid_file

    @property
    def alive(self) -> bool:
        try:
            with open(self.pid_file) as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def start(self, world: World, pages: dict[socket, str], *title: str) -> None:
        """Hand over sockets that already listen, each with the one path that it serves."""
        import subprocess

        served = ",".join(f"{listener.fileno()}:{path}" for listener, path in pages.items())
        os.makedirs(os.path.dirname(self.pid_file), exist_ok=True)
        with open(self.pid_file, "w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            process = subprocess.Popen(
                world.command("daemons", "serve", served, *title),
                env=locale_variables(),
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[file.fileno(), *(listener.fileno() for listener in pages)],
                start_new_session=True,
            )
            file.write(f"{process.pid}\n")
        for listener in pages:
            listener.close()

    def stop(self) -> None:
        import contextlib
        import signal

        if self.alive and (pid := read(self.pid_file)):
            with contextlib.suppress(ProcessLookupError), open(self.pid_file) as file:
                os.kill(int(pid), signal.SIGKILL)
                fcntl.flock(file, fcntl.LOCK_SH)  # granted once the process is gone


def listen(*ports: int) -> socket:
    """Take the first free port of these."""
    from socket import create_server

    for port in ports:
        try:
            return create_server(("127.0.0.1", port))
        except OSError:
            continue
    raise Exit(f"  Port {ports[0]} is not available.")


def serve(world: World, args: list[str]) -> None:
    import contextlib
    import select
    from socket import socket

    entries = (entry.split(":") for entry in args[0].split(","))
    pages = {socket(fileno=int(number)): path for number, path in entries}
    # This file is written once, so it loses its last link only when the root is deleted.
    with open(world.path("secrets.json")) as anchor:
        while os.fstat(anchor.fileno()).st_nlink:
            for listener in select.select(list(pages), [], [], 0.25)[0]:
                with contextlib.suppress(OSError), listener.accept()[0] as connection:
                    _answer(connection, pages[listener])


def _answer(connection: socket, path: str) -> None:
    connection.settimeout(1)
    found = connection.recv(65536).split()[:2] == [b"GET", path.encode()]
    status, body = ("200 OK", '{"status": "ok"}') if found else ("404 Not Found", "{}")
    headers = f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\nConnection: close"
    connection.sendall(f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}".encode())
