"""`seatrial new`"""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ....engine.errors import UsageError
from ....engine.planning.loader import load_installed_packs
from ...ci.workflow import plan_workflow
from ...output.files import require_writable, write_file
from ...output.terminal import Terminal
from .. import options
from ..templates import MANIFEST, PACK


@click.group("new")
def command() -> None:
    """Start a pack, a manifest or a CI workflow from a working example."""


@command.command("pack")
@click.argument("name", type=options.UserPath())
@options.force
def pack_command(name: Path, force: bool) -> None:
    """Write NAME.py: a pack with a base, an onboarding, a suite, cleanup and faults."""
    path, word = _path_and_id(name, (".py",))
    if word in (pack.name for pack in load_installed_packs()):
        raise UsageError(f"An installed pack is called {word}. Choose another name.")
    where = f"--pack {shlex.quote(str(path))}"
    commands = [f"run {word}__smoke {where}", f"prove --where pack={word} {where}"]
    _write(path, PACK.replace("NAME", word), commands, force)


@command.command("manifest")
@click.argument("name", type=options.UserPath())
@options.force
def manifest_command(name: Path, force: bool) -> None:
    """Write NAME.yaml: OpenClaw on NVIDIA's hosted models, with the other choices as comments."""
    path, word = _path_and_id(name, (".yaml", ".yml"))
    file = shlex.quote(str(path))
    commands = [f"validate {file}", f"apply {file} --target rehearsal"]
    _write(path, MANIFEST.replace("NAME", word), commands, force)


@command.command("ci")
@options.selection
@click.option(
    "--from",
    "source",
    metavar="SOURCE",
    help="Where CI gets seatrial: a git URL or a pip requirement.  [where this one came from]",
)
@options.force
def ci_command(source: str | None, force: bool, **given: Any) -> None:
    """Write a GitHub Actions workflow that runs nightly and on pull requests.

    It runs the SELECTION. With none, it runs the packs of your own that the settings list.
    """
    if given["overrides"]:
        raise UsageError("Put the settings in seatrial.toml, which the workflow reads.")
    workflow, terminal = plan_workflow(options.make_request(given), source), Terminal.stdout()
    for path in workflow.files:
        require_writable(path, replaceable=force)
    for path, text in workflow.files.items():
        write_file(path, text)
        terminal.say(f"Wrote {os.path.relpath(path)}.")
    for note in workflow.notes:
        terminal.say(note)


def _path_and_id(name: Path, suffixes: Sequence[str]) -> tuple[Path, str]:
    """The file to write, and the name that the pack or manifest in it gets."""
    has_suffix = name.suffix.lower() in suffixes
    stem = name.stem if has_suffix else name.name
    word = re.sub("[^a-z0-9]+", "-", stem.lower()).strip("-")
    if not re.fullmatch("[a-z].{0,59}", word):
        raise UsageError(
            f"{stem!r} cannot be a name. Start with a letter; use up to 60 characters."
        )
    return name if has_suffix else name.with_name(name.name + suffixes[0]), word


def _write(path: Path, text: str, commands: Sequence[str], force: bool) -> None:
    require_writable(path, replaceable=force)
    write_file(path, text)
    terminal = Terminal.stdout()
    terminal.say(f"Wrote {path}. Try:")
    for words in commands:
        terminal.say(f"  seatrial {words}")
