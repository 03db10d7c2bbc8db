"""`seatrial plan`"""

from typing import Any

import click

from ....engine.frontend import Request
from ...output.plan import show_plan
from ...output.terminal import Terminal
from .. import options


@click.command("plan")
@options.selection
@options.planning
@options.sharding
@options.target
@options.out
@options.as_json
def command(as_json: bool, **given: Any) -> None:
    """Show exactly what a run would do. This touches no target and writes nothing."""
    preview(options.make_request({**given, "is_for_selection_only": True}), as_json)


def preview(request: Request, as_json: bool) -> None:
    document = request.plan().document()
    if as_json:
        Terminal.stdout().json(document)
    else:
        show_plan(Terminal.stdout(), document)
