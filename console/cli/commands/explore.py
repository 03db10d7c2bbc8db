"""`seatrial explore`"""

import random
from typing import Any

import click

from ..headless import ReportingCommand
from . import run


@click.command("explore", cls=ReportingCommand, params=run.command.params)
def command(**given: Any) -> int:
    """Run a walk: try each command in unusual states, and with things going wrong.

    It runs the walks of the selected scenarios, or for a scenario that has none, the first walk of
    its pack. --seed chooses the order and the points of failure, and is random by default. --steps
    makes the walk longer or shorter than it takes to cover every pair. The other options and the
    exit codes are those of `run`.
    """
    if given["seed"] is None and not (given["replay"] or given["rerun_failed"]):
        given["seed"] = random.randrange(1, 10**6)
    assert run.command.callback is not None
    return run.command.callback(**given)
