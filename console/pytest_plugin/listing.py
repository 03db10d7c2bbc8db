"""Lists the checks of a selection, in a process of its own, since that imports the packs."""

import json
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from ...engine.errors import UsageError
from ...engine.frontend.command_line import run_arguments
from ...engine.frontend.commands.checks import ListedCheck, list_checks


@dataclass(frozen=True)
class Listing:
    """The checks that some arguments of `seatrial run` select."""

    checks: list[ListedCheck]
    out: str
    options: list[str]
    """The arguments without those that select scenarios and checks."""
    is_partial: bool
    """The arguments have `--check`."""


def read_listing(arguments: Sequence[str]) -> Listing:
    """Raises `UsageError` for whatever `seatrial run` would refuse."""
    command = [sys.executable, "-P", "-m", __name__, *arguments]
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    try:
        # A pack may have printed something as it was loaded.
        found = json.loads(ended.stdout.splitlines()[-1])
        return Listing([ListedCheck(**each) for each in found.pop("checks")], **found)
    except (IndexError, ValueError, TypeError, KeyError):
        why = ended.stderr.decode(errors="replace").strip() or "The checks could not be listed."
        raise UsageError(f"--seatrial {shlex.join(arguments)}: {why}") from None


def _make_listing(arguments: list[str]) -> Listing:
    from ...engine.frontend import Request
    from ..cli.commands.run import command
    from ..cli.options import make_request

    given = command.make_context("seatrial run", arguments).params
    for name in ("plan_only", "pdb", "run_id"):
        if given[name]:
            raise UsageError(f"--{name.replace('_', '-')} works only with `seatrial run` itself.")
    known = {field.name: given[field.name] for field in fields(Request) if field.name in given}
    request = make_request({**known, "is_for_selection_only": True})
    plan = request.plan()
    request.run_options(plan)
    selecting = ("selection", "everything", "where", "checks", "shard", "rerun_failed")
    unselected = request.with_options(
        **{name: getattr(Request(), name) for name in selecting},
        repeat=request.repeat if request.reuse else None,
    )
    checks = list_checks(plan, request.pack_paths)
    out = str(Path(request.out_folder).resolve())
    return Listing(checks, out, run_arguments(unselected), bool(request.checks))


def _main() -> None:
    import click

    from ..cli.process_exit import exit_with

    try:
        print(f"\n{json.dumps(asdict(_make_listing(sys.argv[1:])))}")
    except (UsageError, click.ClickException) as error:
        is_clicks = isinstance(error, click.ClickException)
        print(error.format_message() if is_clicks else error, file=sys.stderr)
    exit_with(0)


if __name__ == "__main__":
    _main()
