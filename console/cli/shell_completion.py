"""Shell completion of arguments. If a pack or a setting is broken, nothing is offered."""

import io
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout

import click

from ...engine.errors import UsageError
from ...engine.frontend import Request

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def _completer(names_of: Callable[[Request], Iterable[str]]) -> Completer:
    def complete(ctx: click.Context, _param: click.Parameter, incomplete: str) -> list[str]:
        try:
            with redirect_stdout(io.StringIO()):  # the shell would offer what a pack prints
                names = set(names_of(Request(packs=ctx.params.get("packs") or ())))
        except UsageError:
            return []
        return sorted(name for name in names if name.casefold().startswith(incomplete.casefold()))

    return complete


scenarios = _completer(lambda request: (n for each in request.catalog.entries for n in each.names))
suites = _completer(
    lambda request: (s.id for s in request.catalog.suites_for(request.catalog.entries))
)
faults = _completer(lambda request: request.catalog.faults)
targets = _completer(lambda request: ("local", "rehearsal", *request.settings.targets))
