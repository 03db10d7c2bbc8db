"""A command or a forwarded port on an SSH connection."""

import select
import socket
from collections.abc import Callable
from contextlib import suppress

from .. import clock
from ..errors import TransportError
from ..output import STREAMS, Stream
from ..remote.pipe import CHUNK, Output, Pipe
from ..remote.shell import GREETING
from .control_socket import MuxClient
from .streams import ForwardedStreams

_PROMPT_SECONDS = 0.25


class NotStarted(TransportError):
    """The user's shell did not get as far as running the command."""

    def __init__(self, problem: str, printed: bytes, *, has_ended: bool) -> None:
        tail = printed.decode(errors="replace").strip()[-300:] or "nothing"
        super().__init__(f"the user's shell on the target {problem}. It printed: {tail}")
        self.has_ended = has_ended


class Channel(Pipe):
    """Our ends of the sockets that ssh uses as the channel's input and outputs."""

    def __init__(
        self, control: MuxClient, ends: list[socket.socket], check_alive: Callable[[], None]
    ) -> None:
        self.is_closed = False
        self._control = control
        self._input, *self._outputs = ends
        self._check_alive = check_alive

    def await_start(
        self, stdin: str | ForwardedStreams, seconds: float, check_cancelled: Callable[[], None]
    ) -> None:
        """Wait until the user's shell has run its startup files, and `READER` has greeted.

        Until then, those files may consume any input. If they wait for some, they are sent the
        command line `stdin`, so that a shell which they start in place of the first one runs it.
        With `ForwardedStreams`, their input is closed instead.
        """
        if isinstance(stdin, ForwardedStreams):
            self.end_input()
        stdout, stderr = self._outputs
        printed = dict.fromkeys(self._outputs, b"")
        poll, still_open = select.poll(), {end.fileno(): end for end in self._outputs}
        for end in self._outputs:
            poll.register(end, select.POLLIN)
        deadline = clock.now() + seconds
        prompt_at = clock.now() + _PROMPT_SECONDS
        while still_open and clock.now() < deadline:
            check_cancelled()
            for descriptor, _ in poll.poll(_PROMPT_SECONDS * 1000):
                end = still_open[descriptor]
                if not (chunk := end.recv(CHUNK)):
                    poll.unregister(still_open.pop(descriptor))
                printed[end] = printed[end][-CHUNK:] + chunk
            if isinstance(stdin, ForwardedStreams) and GREETING in printed[stdout]:
                self._input.close()
                stderr.close()
                self._input, self._outputs[1] = stdin.take(printed[stdout])
                return
            if GREETING in printed[stdout] and GREETING in printed[stderr]:
                return
            if isinstance(stdin, str) and clock.now() >= prompt_at:
                prompt_at = clock.now() + _PROMPT_SECONDS
                with suppress(OSError):
                    self.send(f" {stdin}\n".encode())
        self._check_alive()
        problem = (
            f"did not start a command in {seconds:g} s. Its startup files may hang. "
            "If they read stdin to its end or redirect stderr, "
            "the target needs bash and remote port forwarding"
            if still_open
            else "ended without running the command. "
            "Its startup files may exit, or the account may not run commands"
        )
        raise NotStarted(
            problem, b" ".join(printed.values()).replace(GREETING, b""), has_ended=not still_open
        )

    def send(self, data: bytes) -> None:
        self._input.sendall(data)

    def end_input(self) -> None:
        self._input.shutdown(socket.SHUT_WR)

    def outputs(self) -> list[Output]:
        return [self._read(*pair) for pair in zip(STREAMS, self._outputs, strict=False)]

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
            self._check_alive()
