"""Runs seatrial's own commands as subprocesses of the console, and follows their runs.

A run therefore gives the same result from either front end, and a crash of one process does not end
the other.
"""

import json
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from ...engine.enums import Json, Verdict
from ...engine.errors import InputError, UsageError
from ...engine.frontend import new_run_id
from ...engine.journal.exit_code import Exit
from ...engine.journal.reader import JournalReader
from ...engine.journal.results import RunResult
from ...engine.journal.writer import FILE_NAME

# -P: a file in the working folder must not shadow one of our modules.
SEATRIAL = (sys.executable, "-P", "-m", "seatrial.console")
_POLL_SECONDS = 0.05


def headless_words(arguments: Sequence[str]) -> list[str]:
    """What follows `seatrial` in the command that performs this run."""
    return ["run", *arguments, "--headless"]


def headless_command(arguments: Sequence[str]) -> str:
    """That command as a shell line."""
    return shlex.join(["seatrial", *headless_words(arguments)])


class RunJob:
    """A `seatrial run` process. It starts when the job is created, and writes to `folder`."""

    def __init__(self, arguments: Sequence[str], out: Path) -> None:
        run_id = new_run_id()
        self.arguments = list(arguments)
        self.folder = out / "runs" / run_id
        self.cancelled = False
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the job
        own = ("--headless", "--out", str(out), "--run-id", run_id)
        self._process = _start(["run", *arguments, *own], subprocess.DEVNULL, self._errors)

    @property
    def exit_code(self) -> int | None:
        """The exit code as a shell reports it, or None while the process is running."""
        code = self._process.poll()
        return code if code is None or code >= 0 else 128 - code

    def errors(self) -> str:
        """The end of what the process wrote to stderr."""
        return _content(self._errors)[-2000:]

    def cancel(self) -> None:
        """Interrupt the run, but only once, since a second Ctrl-C would skip the cleanup."""
        if not self.cancelled:
            self.cancelled = True
            self._process.send_signal(signal.SIGINT)

    def wait(self) -> None:
        """Block until the process has exited."""
        self._process.wait()


async def run_for_json(arguments: Sequence[str]) -> Json:
    """Run a command and return its JSON. If it prints none, raise `UsageError` with its stderr."""
    import asyncio  # not at the top, where every headless run would pay for it

    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        process = _start(arguments, stdout, stderr)
        try:
            while process.poll() is None:
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            process.terminate()  # in case this task was cancelled
        try:
            return json.loads(_content(stdout))
        except ValueError:
            raise UsageError(_content(stderr) or f"{arguments[0]} gave no answer.") from None


def _start(
    arguments: Sequence[str], stdout: IO[bytes] | int, stderr: IO[bytes]
) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [*SEATRIAL, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
    )


def _content(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace").strip()


class RunMonitor:
    """Follows a run's journal and, if the console started the run, its process.

    Call `catch_up` regularly. Until the journal appears, `result` is empty and has no ID.
    """

    def __init__(self, folder: Path, job: RunJob | None = None) -> None:
        self.job = job
        self.reader = JournalReader(folder)
        self.problem = ""
        self.version = 0
        """Grows with each change."""
        self.busy = job is not None
        """Whether our process is still running, if only to write the reports."""

    @property
    def result(self) -> RunResult:
        """The run, as far as it has been read."""
        return self.reader.result

    @property
    def in_progress(self) -> bool:
        """Whether the run is starting or running."""
        return self.reader.in_progress if self.result.id else self.busy

    @property
    def cancellable(self) -> bool:
        """Whether it is our own run, still going and not yet cancelled."""
        return self.in_progress and self.job is not None and not self.job.cancelled

    @property
    def options(self) -> list[str]:
        """The run's options: as typed if we started it, and otherwise redacted."""
        given = self.job.arguments if self.job else []
        return given[given.index("--target") :] if "--target" in given else self.result.options

    def catch_up(self) -> bool:
        """Read any new events, and return whether anything changed."""
        was_running = self.busy
        self.busy = self.job is not None and self.job.exit_code is None
        changed = ended = was_running and not self.busy
        begun = self.job is None or (self.reader.folder / FILE_NAME).exists()
        if begun and not self.problem:
            try:
                changed |= self.reader.catch_up()
            except InputError as error:
                self.problem, changed = str(error), True
        if ended and self.job:
            self.problem = self.problem or self._error_of(self.job)
        self.version += changed
        return changed

    def _error_of(self, job: RunJob) -> str:
        if not self.result.id:
            error = "The run was cancelled before it started." if job.cancelled else job.errors()
            return error or "The run did not start."
        unexplained = job.exit_code == Exit.FAILED and self.result.verdict is not Verdict.FAIL
        return job.errors() if unexplained else ""
