"""`seatrial open`"""

from typing import Any

import click

from ....clients.targets import user_path
from ....engine.errors import InputError, UsageError
from ....engine.history.runs import find_run
from ...tui.jobs import RunMonitor
from ...tui.launcher import has_terminal, open_console
from .. import options


@click.command("open")
@click.argument("run")
@options.project
def command(run: str, **given: Any) -> int:
    """Show a run in the console, whether it has ended or is still going.

    RUN is an ID, a run's folder, a bundle, or an output folder such as a CI artifact.
    """
    request = options.make_request(given)
    monitor = RunMonitor(find_run(run, user_path(run), request.out_folder))
    monitor.catch_up()
    if not monitor.result.id:
        raise InputError(monitor.problem or f"The run in {monitor.reader.folder} never started.")
    if not has_terminal():
        raise UsageError(f"This needs a terminal. The reports are in {monitor.reader.folder}.")
    return open_console(request, monitor)
