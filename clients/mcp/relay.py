"""Starts a stdio MCP server, and records the lines that pass between it and its client.

A host runs `python relay.py OPTIONS_FILE` in place of the server. It runs on the target, so it
uses only the standard library, and nothing newer than Python 3.8.
"""

from __future__ import annotations

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

_GRACE_SECONDS = 2


def reply_in_place_of_server(line: bytes, tool: str, error: str) -> bytes | None:
    """Return our own reply to a call that must not reach the server, or None to pass it on."""
    try:
        message = json.loads(line)
        id, method, name = message["id"], message["method"], message["params"]["name"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    if method != "tools/call" or (name == tool and not error):
        return None
    text = error if name == tool else f"The tool {name} is not under test, so it was not called."
    result = {
        "resultType": "complete",
        "content": [{"type": "text", "text": text}],
        "isError": True,
    }
    return json.dumps({"jsonrpc": "2.0", "id": id, "result": result}).encode() + b"\n"


class _Relay:
    def __init__(self, options: dict[str, Any], incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._options, self._incoming, self._outgoing = options, incoming, outgoing
        self._log = os.open(options["log"], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        self._sending = threading.Lock()
        self._is_stopping = False

    def run(self) -> int:
        options, pipe = self._options, subprocess.PIPE
        self._record("start", " ".join(os.environ).encode())
        env = {name: value for name, value in os.environ.items() if name not in options["unset"]}
        self._server = server = subprocess.Popen(
            ["/bin/sh", "-c", options["command"]],
            cwd=options["folder"],
            env={**env, **options["set"]},
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
        )
        signal.signal(signal.SIGTERM, lambda number, frame: self._stop())
        jobs = (self._pass_requests, self._pass_replies, self._pass_logs)
        threads = [threading.Thread(target=job, daemon=True) for job in jobs]
        for thread in threads:
            thread.start()
        code = server.wait()
        is_unasked = not self._is_stopping
        for thread in threads[1:]:
            thread.join(_GRACE_SECONDS)
        if is_unasked:
            self._record("exit", str(code).encode())
        return code if code >= 0 else 128 - code

    def _record(self, kind: str, data: bytes) -> None:
        entry = [os.getpid(), time.time(), kind, data.decode(errors="replace")]
        os.write(self._log, json.dumps(entry).encode() + b"\n")

    def _send(self, line: bytes) -> None:
        self._record("server", line)
        with self._sending, suppress(OSError):
            self._outgoing.write(line)
            self._outgoing.flush()

    def _stop(self) -> None:
        self._is_stopping = True
        self._server.terminate()

    def _pass_requests(self) -> None:
        stdin = self._server.stdin
        assert stdin is not None
        with suppress(OSError):
            for line in self._incoming:
                self._record("client", line)
                tool, error = self._options["tool"], self._options["error"]
                if reply := reply_in_place_of_server(line, tool, error):
                    self._send(reply)
                else:
                    stdin.write(line)
                    stdin.flush()
            self._is_stopping = True
            stdin.close()
        time.sleep(_GRACE_SECONDS)
        self._stop()

    def _pass_replies(self) -> None:
        for line in self._server.stdout or ():
            self._send(line)

    def _pass_logs(self) -> None:
        for line in self._server.stderr or ():
            self._record("stderr", line)
            with suppress(OSError):
                os.write(2, line)


def _main() -> None:
    options = json.loads(Path(sys.argv[1]).read_bytes())
    incoming, outgoing = sys.stdin.buffer, sys.stdout.buffer
    if options["port"]:  # the client is seatrial itself, which may be on another machine
        link = socket.create_connection(("127.0.0.1", options["port"]))
        link.sendall(options["token"].encode())
        incoming, outgoing = link.makefile("rb"), link.makefile("wb")
    # A normal exit would wait for the thread that reads stdin.
    os._exit(_Relay(options, incoming, outgoing).run())


if __name__ == "__main__":
    _main()
