"""Lets a wrapped script retry a command. The script runs it, and the engine decides.

Each call of the script's function opens one connection to a loopback port of the target. Every
message is a series of fields that end in NUL. The function introduces itself and its command. The
engine then answers `run` for each attempt, and gets the exit status and the output back.
"""

import secrets
import socket
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ....clients.targets import Cancelled, CommandResult
from ...authoring.retry import MAX_ATTEMPTS, Attempts
from ...authoring.shell_retry import ShellRetry
from ...enums import Cause
from ...outcome import StepEnded

if TYPE_CHECKING:
    from ..context import Context

# The subshell keeps the descriptor and the variables from the script.
_FUNCTION = """\
{name}() (
  exec 9<>/dev/tcp/127.0.0.1/{port} || builtin exit 2
  builtin printf '%s\\0' {key} {name} "{attempts}" "$#" "$@" >&9
  while IFS= builtin read -r -d '' seatrial_order <&9; do
    case $seatrial_order in
    run)
      seatrial_output=$("$@" 2>&1 9>&-) && seatrial_status=0 || seatrial_status=$?
      builtin printf '%s\\0' "$seatrial_status" "$seatrial_output" >&9 ;;
    end) builtin printf '%s\\n' "$seatrial_output"; builtin exit "$seatrial_status" ;;
    *) builtin printf '%s\\n' "$seatrial_order" >&2 ;;
    esac
  done
  builtin exit 2
)
"""
# The trap runs after each `source`, so that a library's function of the same name is replaced.
_DEFINITIONS = """\
seatrial_define() {{
{functions}}}
seatrial_define
trap seatrial_define RETURN
"""


@dataclass
class _Call:
    retry: ShellRetry
    ended: Attempts[CommandResult] | None = None
    problem: str = "the script did not wait for it to end"


class ShellRetries:
    """Serves the retry functions of one run of a script."""

    def __init__(self, ctx: "Context", retries: Sequence[ShellRetry]) -> None:
        self._ctx = ctx
        self._retries = {retry.function: retry for retry in retries}
        self._key = secrets.token_hex(16)  # other users of the target can reach the port too
        self._calls: list[_Call] = []

    def start(self) -> str:
        """Begin to listen, and return the Bash code that defines the functions."""
        if not self._retries:
            return ""
        port = self._ctx.target.listen("127.0.0.1", self._serve).port
        functions = (
            _FUNCTION.format(
                name=name,
                port=port,
                key=self._key,
                attempts=retry.attempts_variable and f"${{{retry.attempts_variable}-}}",
            )
            for name, retry in self._retries.items()
        )
        return _DEFINITIONS.format(functions="".join(functions))

    def conclude(self) -> None:
        """Record every call, and fail the step if one failed, whatever the script made of that."""
        ctx, has_failed = self._ctx, False
        for call in self._calls:
            try:
                if call.ended is None:
                    ctx.fail(f"{call.retry.function}: {call.problem}", cause=Cause.HARNESS)
                ctx.conclude(call.ended, describe=CommandResult.summary)
            except StepEnded:  # the first failure stands, and the later calls are still recorded
                has_failed = True
        if has_failed:
            raise StepEnded
        for name in sorted(self._retries.keys() - {call.retry.function for call in self._calls}):
            ctx.warn(f"The script never called seatrial's {name}, so that policy was not applied.")

    def _serve(self, connection: socket.socket) -> None:
        fields = _fields(connection)
        if next(fields) != self._key or not (retry := self._retries.get(next(fields))):
            return
        self._calls.append(call := _Call(retry))
        chosen, argv = next(fields).strip(), tuple(next(fields) for _ in range(int(next(fields))))
        if problem := _refusal(retry, chosen, argv):
            call.problem = problem
            _send(connection, f"{retry.function}: {problem}")
            return
        earlier: list[CommandResult] = []

        def attempt() -> CommandResult:
            if earlier:
                self._ctx.note(f"The output of attempt {len(earlier)}", earlier[-1].output)
                _send(connection, f"{retry.policy.id}: starting attempt {len(earlier) + 1}")
            _send(connection, "run")
            earlier.append(CommandResult(argv, int(next(fields)), next(fields).encode()))
            return earlier[-1]

        with suppress(Cancelled):  # the step's time is up
            call.ended = self._ctx.attempt(
                retry.policy, attempt, retry.classify, attempts=int(chosen) if chosen else None
            )
            _send(connection, "end")


def _refusal(retry: ShellRetry, attempts: str, argv: Sequence[str]) -> str:
    if attempts and attempts not in map(str, range(1, MAX_ATTEMPTS + 1)):
        return f"{retry.attempts_variable} must be a whole number from 1 to {MAX_ATTEMPTS}"
    words = {word.partition("=")[0] for argument in argv for word in argument.split()}
    if refused := words.intersection(retry.refused_options):
        return f"it runs no command with {min(refused)}"
    return "" if argv else "it needs a command to run"


def _send(connection: socket.socket, field: str) -> None:
    connection.sendall(f"{field}\0".encode())


def _fields(connection: socket.socket) -> Iterator[str]:
    pending = bytearray()
    while chunk := connection.recv(2**16):
        first, *later = chunk.split(b"\0")
        pending += first
        for part in later:
            yield pending.decode(errors="replace")
            pending = bytearray(part)
    raise ConnectionError("the script hung up")
