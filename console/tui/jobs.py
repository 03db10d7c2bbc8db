"""The commands that the console starts. Each is the command line itself, in a process of its own.

So a run gives the same result from either face, and neither's crash takes the other with it.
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

from ...engine.enums import Json
from ...engine.errors import UsageError
from ...engine.frontend import Request, new_run_id

# -P: a file in the working folder must not stand in for a module of ours.
_SEATRIAL = (sys.executable, "-P", "-m", "seatrial.console")
_POLL_SECONDS = 0.05


def headless_command(arguments: Sequence[str]) -> str:
    return shlex.join(["seatrial", "run", *arguments, "--headless"])


class RunJob:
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
        code = self._process.poll()
        return code if code is None or code >= 0 else 128 - code

    @property
    def running(self) -> bool:
        return self.exit_code is None

    def errors(self) -> str:
        return _content(self._errors)[-2000:]

    def cancel(self) -> None:
        """Once only, since a second Ctrl-C would skip the cleanup."""
        if not self.cancelled:
            self.cancelled = True
            self._process.send_signal(signal.SIGINT)

    def wait(self) -> None:
        self._process.wait()


async def ask_pool(request: Request) -> list[Json]:
    """Each scenario's diagnosis: ready if one target is, since the pool would pick that one."""
    answers: list[list[Json]] = []
    for target in request.pool:
        one = request.but(targets=[target.name])
        answer = await ask(["doctor", *one.scenario_words, *one.options, "--json"])
        answers.append(answer["scenarios"])
    return [
        {
            "ready": any(item["ready"] for item in found),
            "problems": [problem for item in found for problem in item["problems"]],
        }
        for found in zip(*answers, strict=True)
    ]


async def ask(arguments: Sequence[str]) -> Json:
    """What a command prints as JSON. Raises `UsageError` with whatever kept it from answering."""
    import asyncio  # not at the top, where every headless run would pay for it

    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        process = _start(arguments, stdout, stderr)
        try:
            while process.poll() is None:
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            process.terminate()  # when the question is no longer wanted
        try:
            return json.loads(_content(stdout))
        except ValueError:
            raise UsageError(_content(stderr) or f"{arguments[0]} gave no answer.") from None


def _start(
    arguments: Sequence[str], stdout: IO[bytes] | int, stderr: IO[bytes]
) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [*_SEATRIAL, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
    )


def _content(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace").strip()
