"""The target as one step sees it."""

import shlex
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING

from ...clients.targets import (
    Alterations,
    Command,
    CommandResult,
    Effect,
    HttpRequest,
    HttpResponse,
    Listener,
    Process,
    Target,
    TargetError,
    TimedOut,
)
from ...clients.targets.listener import Serve
from ...clients.targets.output import Stream, is_cut
from ..enums import Kind
from ..redaction.leaks import LeakScanner
from ..workers.background_failures import current_step
from .evidence import OutputLog
from .output_tracking import OutputReading, OutputUse
from .session import Session
from .step_state import StepState

if TYPE_CHECKING:
    from docker import APIClient


class GuardedTarget(Target):
    """`ctx.target`: it keeps each call within the step's deadline, and logs it as evidence.

    It refuses calls that the step's kind does not allow, and any call after the step has ended.
    """

    def __init__(self, session: Session, state: StepState) -> None:
        self._session = session
        self._state = state

    @property
    def _target(self) -> Target:
        self._state.require_access()
        return self._session.machine.target

    @property
    def _alterations(self) -> Alterations:
        machine = self._session.machine
        # On a real machine, a cleanup must act on what is really there.
        is_exempt = self._state.step.kind is Kind.CLEANUP and not machine.spec.rehearsal
        return Alterations() if is_exempt else machine.alterations

    @property
    def environment(self) -> Mapping[str, str]:
        return dict(self._session.env)

    def permit(self, effect: Effect, what: str) -> None:
        self._state.permit(effect, what)

    def record(self, title: str, body: str = "") -> None:
        hide = self._state.outputs.without_unkept
        self._state.evidence.note(hide(title), hide(body))

    def execute(self, command: Command) -> CommandResult:
        session, state = self._session, self._state
        if names := session.secrets.credentials.names_in("\n".join(command.argv)):
            state.misuse(
                f"the secret {names[0]} is in a command's arguments, where every user of the "
                "machine can read it; pass it with env= or stdin="
            )
        self.record(self._heading(command))
        log, watch = OutputLog(state.evidence), LeakScanner(session.secrets.credentials)
        shown = command.keep_output and command.log_output and session.keeps_output

        def add(stream: Stream, chunk: bytes) -> None:
            watch.add(stream, chunk)
            if shown:
                log.add(stream, chunk)

        started = time.monotonic()
        timeout = self._budget(command.timeout)
        state.begin_call()
        mark = session.command_started()
        try:
            result = self._run(
                replace(command, timeout=timeout, mark=mark, cancel=state.revoked, on_output=add)
            )
        finally:
            log.close()
            session.command_ended(mark)
            state.end_call()
        if printed := watch.names():
            self._note_secrets(result, printed, shown)
        size = len(result.raw_stdout) + len(result.raw_stderr)
        hidden = "" if shown else f"; {size} bytes of output, not kept"
        if result.still_open:
            self.record("  it left a process running, whose further output is not read")
        self.record(f"  exit {result.exit_code} after {time.monotonic() - started:.2f} s{hidden}")
        state.last_error = result.summary() if shown and result.exit_code else ""
        if not command.keep_output:
            result = replace(result, keep_output=False)
        state.outputs.ran(reading := OutputReading(result, self._output_use))
        return reading.watched()

    def _run(self, command: Command) -> CommandResult:
        target, cache = self._target, self._session.machine.command_cache
        if cache is None:
            return self._alterations.execute(target, command)
        key = (command.argv, tuple(command.env.items()), command.stdin, command.cwd)
        if key not in cache:
            cache[key] = target.execute(command)
        return cache[key]

    def _output_use(self) -> OutputUse:
        """That of the step which reads the result. An earlier step may have shared it."""
        reader = current_step() if self._state.revoked.is_set() else None
        return (reader or self._state).outputs

    def read_file(self, path: str) -> bytes | None:
        content = self._alterations.read_file(self._target, path)
        self._state.outputs.latest = None
        self.record(f"read {path}: {'absent' if content is None else f'{len(content)} bytes'}")
        return content

    def write_file(self, path: str, content: bytes | str, *, mode: int = 0o600) -> None:
        self.permit(Effect.MUTATE, "write_file")
        content = content.encode() if isinstance(content, str) else content
        self._target.write_file(path, content, mode=mode)
        self.record(f"wrote {path}: {len(content)} bytes")

    def request(self, request: HttpRequest) -> HttpResponse:
        title = f"{request.method} {request.url}"
        self._state.outputs.latest = None
        try:
            bounded = replace(request, timeout=self._budget(request.timeout))
            response = self._alterations.request(self._target, bounded)
        except TargetError as error:
            self.record(f"{title}: no answer", str(error))
            self._state.last_error = str(error)
            raise
        self._state.last_error = f"HTTP {response.status}" if response.status >= 500 else ""
        body = response.text if self._session.keeps_output else ""
        self.record(f"{title}: HTTP {response.status}", body)
        return response

    def docker_api(self, host: str, timeout: float) -> AbstractContextManager["APIClient"]:
        return self._target.docker_api(host, self._budget(timeout))

    def port_is_open(self, port: int) -> bool:
        is_open = self._target.port_is_open(port)
        self.record(f"port {port} is {'open' if is_open else 'closed'}")
        return is_open

    def free_ports(self, count: int) -> list[int]:
        return self._target.free_ports(count)

    def listen(self, address: str, serve: Serve, *, port: int = 0, mark: str = "") -> Listener:
        """Listen on a port until the scenario's cleanup has ended."""
        self.permit(Effect.MUTATE, "listen")
        listener = self._target.listen(address, serve, port=port, mark=f"{self._session.mark}0.")
        self._session.listeners.append(listener)
        self.record(f"listening on {address}, port {listener.port}")
        return listener

    def processes(self) -> list[Process]:
        # Not recorded: most of these are the user's, and none of a report's business.
        return self._target.processes()

    def stop_marked(self, mark: str) -> list[Process]:
        self.permit(Effect.MUTATE, "stop_marked")
        if not mark.startswith(self._session.mark):
            self._state.misuse("a run may stop only the processes that it started")
        return self._target.stop_marked(mark)

    def _note_secrets(self, result: CommandResult, names: list[str], shown: bool) -> None:
        if is_cut(result.raw_stdout) or is_cut(result.raw_stderr):
            self._state.in_cut_output.update(names)
        if shown:
            self.record(f"  its output held {', '.join(names)}")
            self._session.secrets.printed[f"{result.label} in {self._state.step.id}"] = names

    def _budget(self, wanted: float) -> float:
        if not wanted > 0:
            raise ValueError(f"a timeout is a number of seconds above 0, not {wanted}")
        if (budget := self._state.deadline.budget(wanted)) <= 0:
            raise TimedOut(f"{self._state.deadline} has passed")
        return budget

    def _heading(self, command: Command) -> str:
        if command.title:
            return f"$ ({command.title})"
        redact = self._state.evidence.redactor.redact
        usual = self._session.env
        added = [
            f"{name}={shlex.quote(redact(value))}"
            for name, value in (command.env.items() if command.env != usual else ())
            if usual.get(name) != value
        ]
        words = [*added, *(shlex.quote(redact(word)) for word in command.argv)]
        folder = f"cd {shlex.quote(command.cwd)} && " if command.cwd else ""
        return f"$ {folder}{' '.join(words)}"
