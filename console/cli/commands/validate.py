"""`seatrial validate`"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ....engine.errors import UsageError
from ....engine.files.text import peek_text
from ....engine.frontend import Request
from ....engine.frontend.commands.validate import (
    named_loader,
    own_loader,
    own_onboardings,
    read_profile,
)
from ....engine.journal.exit_code import Exit
from ....onboarding import load_manifest, translate
from ...output.terminal import Terminal
from .. import options

_NEMOCLAW_MARKS = ("nemoclaw.io/", "NemoClawInstance")


@click.command("validate")
@click.argument("files", metavar="[FILE]...", type=options.UserPath(), nargs=-1)
@click.option("--onboarding", metavar="ID", help="Read the files as this onboarding would.")
@options.packs
@options.overrides
def command(files: Sequence[Path], onboarding: str | None, **given: Any) -> int:
    """Check onboarding manifests. With no FILE, check those that your packs name.

    Exits 2 if one is invalid, and 0, with warnings, if one is valid but cannot run as written.
    """
    request, stdout, code = Request(**given), Terminal.stdout(), Exit.PASSED
    named = named_loader(request.catalog, onboarding) if onboarding else None
    files = files or [Path(p.manifest) for p in own_onboardings(request.catalog) if p.manifest]
    if not files:
        raise UsageError("Name a FILE. No pack of your own has a manifest.")
    for file in dict.fromkeys(files):
        is_nemoclaws = any(mark in peek_text(file, 2**16) for mark in _NEMOCLAW_MARKS)
        loader = named or own_loader(request.catalog, file, only_if_named=is_nemoclaws)
        try:
            read = read_profile(loader, file) if loader else translate(load_manifest(file))
        except UsageError as error:
            Terminal.stderr().say(str(error))
            stdout.say(f"{file}: invalid")
            code = Exit.USAGE
            continue
        stdout.say(f"{file}: valid{', but it cannot run as written' if read.lacks else ''}")
        for warning in (*read.lacks, *read.warnings):
            stdout.field("warning:", warning, width=8)
    return code
