"""Background processes that a step starts, such as the server under test."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING

from ...clients.targets import Cancelled, Command, Target, TargetError
from ...clients.targets.models import MARK_VARIABLE, Word, sh_argv, words_of
from ..authoring.steps import cleanup
from ..outcome import StepEnded

if TYPE_CHECKING:
    from .context import Context

Readiness = int | str | Callable[[], object] | None

_START = f"""
files=$1; shift
printf %s "${MARK_VARIABLE}" > "$files.mark"
( "$@" & echo $! > "$files.pid"; wait $!; echo $? > "$files.exit" ) \\
  > "$files.log" 2>&1 < /dev/null &
until [ -s "$files.pid" ]; do sleep 0.01; done
"""
_LAST_LINES = 12
_numbers = count(1)


@dataclass(frozen=True)
class Service:
    """A process that `ctx.start` has left running. It is stopped when the scenario ends."""

    pid: int
    _files: str = field(repr=False)
    _target: Callable[[], Target] = field(repr=False)

    @property
    def output(self) -> str:
        """What it has printed so far, on both streams."""
        return self._target().run(["cat", f"{self._files}.log"], log_output=False).output

    @property
    def exit_code(self) -> int | None:
        """Its exit code if it has ended by itself, and otherwise None."""
        code = self._target().read_text(f"{self._files}.exit")
        return int(code) if code else None

    def stop(self) -> None:
        """End it and its children with SIGTERM, and with SIGKILL after two seconds."""
        _stop(self._target(), self._files)


@cleanup("cleanup.service")
def stop_service(ctx: "Context", files: str) -> None:
    """Stop a background process, and keep its output as evidence."""
    survivors = _stop(ctx.target, files)
    ctx.target.run(["tail", "-c", "1000000", f"{files}.log"])
    ctx.expect(survivors, "the processes that outlived SIGKILL").is_empty()


def _stop(target: Target, files: str) -> list[int]:
    mark = target.read_text(f"{files}.mark")
    return [process.pid for process in target.stop_marked(mark)] if mark else []


def start_service(
    ctx: "Context",
    target: Callable[[], Target],
    argv: Sequence[Word],
    ready: Readiness,
    env: Mapping[str, str | int],
    cwd: str | None,
) -> tuple[Service, Callable[[], object]]:
    """Start it, and give the test for its readiness. `target` gives the running step's target."""
    words = words_of(argv)
    if not ctx.target.which(words[0]) and "/" not in words[0] and "PATH" not in env:
        remedy = "Install it, or add its folder to PATH."
        ctx.block(f"{words[0]} is not installed on the target.", remedy, code="missing-program")
    if isinstance(ready, int) and ctx.target.port_is_open(ready):
        # Whatever listens there would be tested in its place.
        remedy = "Stop what listens there, or use ctx.free_port()."
        ctx.block(f"Port {ready} is in use before {words[0]} starts.", remedy, code="port-in-use")
    files = f"{ctx.scratch()}/service-{os.getpid()}-{next(_numbers)}"
    ctx.defer(f"stop {words[0]}", stop_service, files=files)
    command = Command(
        sh_argv(_START, files, *words),
        {**ctx.target.environment, **{name: str(value) for name, value in env.items()}},
        cwd=cwd,
        title=f"in the background: {shlex.join(map(ctx.redacted, words))}",
    )
    ctx.target.execute(command).succeeded()
    service = Service(int(ctx.target.read_text(f"{files}.pid") or 0), files, target)

    def is_ready() -> object:
        # A server that detaches exits 0 at once.
        if code := service.exit_code:
            message = f"{words[0]} exited with {code} before it was ready"
            ctx.fail(message, expected="it keeps running", observed=last_lines(service))
        if isinstance(ready, int):
            return ctx.target.port_is_open(ready)
        return ready in service.output if isinstance(ready, str) else not ready or ready()

    return service, is_ready


def note_last_output(ctx: "Context", services: Mapping[Service, str]) -> None:
    """Add the end of each one's output to the evidence of a step that has failed."""
    with suppress(TargetError, Cancelled, StepEnded):
        for service, program in list(services.items()):
            ctx.note(f"the last lines of {program}:", last_lines(service))


def last_lines(service: Service) -> str:
    """The end of its output, for a failure's message."""
    return "\n".join(service.output.splitlines()[-_LAST_LINES:]) or "no output"
