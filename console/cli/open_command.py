"""`seatrial open`"""

from typing import Any

import click

from ...engine.errors import InputError, UsageError
from ...engine.history import find_run
from ...engine.machines import user_path
from ..opening import has_terminal, open_console
from ..watched import Watched
from . import options


@click.command("open")
@click.argument("run")
@options.out
@options.packs
@options.overrides
def command(run: str, **given: Any) -> int:
    """Show a run in the console, whether it has ended or is still going.

    RUN is an ID, a run's folder, or an output folder such as a CI artifact.
    """
    request = options.make_request(given)
    watched = Watched(find_run(run, user_path(run), request.out_folder))
    watched.catch_up()
    if not watched.result.id:
        raise InputError(watched.problem or f"The run in {watched.follower.folder} never began.")
    if not has_terminal():
        raise UsageError(f"This needs a terminal. The reports are in {watched.follower.folder}.")
    return open_console(request, watched)
