"""`shell`: finds the kept instance that the user means."""

from collections.abc import Sequence

from ...errors import UsageError
from ...runner.shell import ignoring_ctrl_c, run_on_kept
from ..request import Request

__all__ = ["ignoring_ctrl_c", "open_shell"]


def open_shell(request: Request, argv: Sequence[str] = ()) -> int:
    """Open a shell on the instance of a request that `with_kept_choices` has completed."""
    assert request.reuse is not None
    first, *others = (entry.id for entry in request.entries())
    if others:
        raise UsageError(f"The run {request.reuse} kept {', '.join([first, *others])}. Name one.")
    return run_on_kept(request.catalog, request.run_settings, request.reuse, first, argv)
