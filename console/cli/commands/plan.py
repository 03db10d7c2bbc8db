"""`seatrial plan`"""

import textwrap
from typing import Any

import click

from ....engine.frontend import Request
from ...output.terminal import Terminal
from ...views.plan import overview, phases_view
from ...views.text import BLANK
from .. import options

_WIDTH, _LABEL = 100, 14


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
    """Print the request's plan, as text or as JSON."""
    plan, terminal = request.plan().document(), Terminal.stdout()
    if as_json:
        terminal.json(plan)
        return
    for scenario in plan["scenarios"]:
        terminal.say(scenario["id"], bold=True)
        for label, text in overview(scenario):
            if text:
                terminal.field(label, textwrap.fill(text, _WIDTH - _LABEL - 3), width=_LABEL)
        terminal.lines([*phases_view(scenario), BLANK], _WIDTH)
    terminal.say("This is a preview. Nothing was run, and nothing has passed.")
