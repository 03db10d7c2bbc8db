"""`seatrial shell`"""

import click

from ....engine.frontend.commands.shell import open_shell
from ...output.terminal import Terminal
from .. import options


@click.command("shell")
@click.argument("run")
@click.argument("scenario", required=False)
@click.option("-c", "script", metavar="COMMAND", help="Run this with sh, and exit with its code.")
def command(run: str, scenario: str | None, script: str | None) -> int:
    """Open a shell on an instance that `run --keep` or `--keep-on-failure` left up.

    RUN is an ID, a run's folder, or an output folder for the newest run there. Name the SCENARIO if
    the run kept several.

    The shell has the variables that the scenario's steps had. On a remote target, it lacks those
    that hold a secret. What it prints is not redacted.
    """
    request = options.make_request({"reuse": run, "selection": [scenario] if scenario else []})
    if script is not None:
        return open_shell(request, ["sh", "-c", script])
    if len(request.selection) == 1:
        Terminal.stderr().say(f"A shell on {request.selection[0]}. Leave it with `exit`.")
    return open_shell(request)
