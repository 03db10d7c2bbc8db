"""A command or a forwarded port on an SSH connection."""

import select
import socket
import time
from collections.abc import Callable
from contextlib import suppress

from ..errors import TransportError
from ..messages import Stream
from .pipe import CHUNK, Output, Pipe
from .ssh_control import Control

LOGIN_SHELL_SECONDS = 60

_PATIENCE = 0.25
_STREAMS: tuple[Stream, ...] = ("stdout", "stderr")


class Channel(Pipe):
    """Our ends of the sockets that ssh uses as the channel's input and outputs."""

    def __init__(
        self, control: Control, ends: list[socket.socket], require_link: Callable[[], None]
    ) -> None:
        self.is_closed = False
        self._control = control
        self._input, *self._outputs = ends
        self._require_link = require_link

    def await_start(self, greeting: bytes, line: str, require_wanted: Callable[[], None]) -> None:
        """Wait until the user's shell has run its startup files, and `line` prints `greeting`.

        Until then, those files may take what is sent. If they wait for input they get `line`, so
        that another shell which they start in place of the first one runs it.
        """
        stdout = self._outputs[0]
        said = dict.fromkeys(self._outputs, b"")
        poll, still_open = select.poll(), {end.fileno(): end for end in self._outputs}
        for end in self._outputs:
            poll.register(end, select.POLLIN)
        give_up = time.monotonic() + LOGIN_SHELL_SECONDS
        prompt_at = time.monotonic() + _PATIENCE
        while still_open and time.monotonic() < give_up:
            require_wanted()
            for descriptor, _ in poll.poll(_PATIENCE * 1000):
                end = still_open[descriptor]
                if not (chunk := end.recv(CHUNK)):
                    poll.unregister(still_open.pop(descriptor))
                said[end] = said[end][-CHUNK:] + chunk
            if greeting in said[stdout]:
                return
            if time.monotonic() >= prompt_at:
                prompt_at = time.monotonic() + _PATIENCE
                with suppress(OSError):
                    self.send(f" {line}\n".encode())
        self._require_link()
        problem = (
            f"did not start a command in {LOGIN_SHELL_SECONDS} s. "
            "Its startup files may hang, or read stdin to its end"
            if still_open
            else "ended without running the command. "
            "Its startup files may exit, or the account may not run commands"
        )
        printed = b" ".join(said.values()).decode(errors="replace").strip()[-300:]
        raise TransportError(
            f"the user's shell on the target {problem}. It printed: {printed or 'nothing'}"
        )

    def send(self, data: bytes) -> None:
        self._input.sendall(data)

    def end_input(self) -> None:
        self._input.shutdown(socket.SHUT_WR)

    def outputs(self) -> list[Output]:
        return [self._read(*pair) for pair in zip(_STREAMS, self._outputs, strict=False)]

    def close(self) -> None:
        self.is_closed = True
        for end in (self._input, *self._outputs):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()
        self._control.close()

    def _read(self, stream: Stream, end: socket.socket) -> Output:
        with suppress(OSError):
            while chunk := end.recv(CHUNK):
                yield stream, chunk
        if not self.is_closed:
            self._require_link()
