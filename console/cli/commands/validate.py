"""`seatrial validate`"""

from pathlib import Path

import click

from ....engine.errors import InputError
from ....engine.journal.exit_code import Exit
from ....onboarding import load_manifest, translate
from ...output.terminal import Terminal
from .. import options


@click.command("validate")
@click.argument("files", metavar="FILE...", type=options.UserPath(), nargs=-1, required=True)
def command(files: tuple[Path, ...]) -> int:
    """Check onboarding manifests.

    Exits 2 if one is invalid, and 0, with warnings, if one is valid but cannot run as written.
    """
    stdout, code = Terminal.stdout(), Exit.PASSED
    for file in files:
        try:
            choices = translate(load_manifest(file))
        except InputError as error:
            Terminal.stderr().say(str(error))
            stdout.say(f"{file}: invalid")
            code = Exit.USAGE
            continue
        stdout.say(f"{file}: valid{', but it cannot run as written' if choices.lacks else ''}")
        for warning in (*choices.lacks, *choices.warnings):
            stdout.field("warning:", warning, width=8)
    return code
