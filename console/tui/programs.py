"""Hands the terminal to another program: an editor, a pager, a browser, or seatrial itself."""

import os
import shlex
import subprocess
import webbrowser
from collections.abc import Generator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...engine.errors import UsageError
from ...engine.frontend.commands.shell import ignoring_ctrl_c
from ...engine.frontend.packs import source_of_step
from ...engine.redaction.escaping import plain
from .jobs import SEATRIAL

if TYPE_CHECKING:
    from .app import Console

_LINE_AFTER_COLON = {"code": ["--goto"], "codium": ["--goto"], "subl": [], "zed": [], "hx": []}
"""The editors that do not take `+LINE`, with the options that they need instead."""


def edit_step(console: "Console", scenario: str, step_id: str, failed_at: str = "") -> None:
    """Open a step's code in the user's editor, at the `path:line` where it failed if given."""
    try:
        file, line = source_of_step(console.request.catalog, scenario, step_id, failed_at)
        editor = _program("VISUAL") or _program("EDITOR") or ["vi"]
    except UsageError as error:
        console.toast(str(error), "warning")
        return
    options = _LINE_AFTER_COLON.get(Path(editor[0]).name)
    place = [f"+{line}", str(file)] if options is None else [*options, f"{file}:{line}"]
    _run(console, [*editor, *place], "Set EDITOR to your editor.")


def page_files(console: "Console", files: Sequence[Path]) -> None:
    """Show files in the user's pager."""
    try:
        pager = _program("PAGER") or ["less"]
    except UsageError as error:
        console.toast(str(error), "warning")
    else:
        _run(console, [*pager, *(str(file.absolute()) for file in files)], "Set PAGER to a pager.")


def browse(console: "Console", file: Path) -> None:
    """Open a file in the user's web browser, which may be one that needs the terminal."""
    with _terminal(console):
        is_open = webbrowser.open(file.absolute().as_uri())
    if is_open:
        console.toast(f"Opened {file}")
    else:
        console.copy_to_clipboard(str(file.absolute()))
        console.toast(f"No browser was found, so its path was copied: {file}", "warning")


def run_seatrial(console: "Console", words: Sequence[str], *, always_pause: bool = True) -> None:
    """Run one of seatrial's commands in the terminal, and leave time to read its last lines."""
    with _terminal(console):
        print(f"\n$ {plain(shlex.join(['seatrial', *words]))}", flush=True)
        code = subprocess.call([*SEATRIAL, *words])
        if (code or always_pause) and not console.is_headless:
            with suppress(EOFError):
                input("\nPress Enter to go back to the console. ")
    console.reload()


def _program(variable: str) -> list[str]:
    try:
        return shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise UsageError(f"{variable} is not a command: {error}.") from None


def _run(console: "Console", argv: Sequence[str], advice: str) -> None:
    problem = ""
    with _terminal(console):
        try:
            if code := subprocess.call(argv):
                problem = f"{argv[0]} exited with {code}."
        except OSError as error:
            problem = f"Cannot start {argv[0]}: {error.strerror}. {advice}"
    if problem:
        console.toast(problem, "warning")


@contextmanager
def _terminal(console: "Console") -> Generator[None]:
    """Leave the screen for a while. Ctrl-C is then meant for the other program alone."""
    with ignoring_ctrl_c(), nullcontext() if console.is_headless else console.suspend():
        yield
