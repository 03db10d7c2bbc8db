"""A command that writes reports takes the older ones away when it is refused."""

from collections.abc import Generator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from ...clients.targets import user_path
from ...engine.errors import UsageError
from ...engine.frontend.settings import out_folder_despite_errors
from ...engine.reports.folders import write_refusal_reports


class ReportingCommand(click.Command):
    """After exit 2, no older PASS stays in `OUT/reports` to pose as this command's result."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[__name__] = list(args)
        with _withdrawing(ctx.meta[__name__]):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _withdrawing(ctx.meta[__name__]):
            return super().invoke(ctx)


@contextmanager
def _withdrawing(arguments: list[str]) -> Generator[None]:
    try:
        yield
    except (UsageError, click.UsageError) as error:
        if "--plan-only" not in arguments:
            write_refusal_reports(_out_folder(arguments), str(error))
        raise


def _out_folder(arguments: list[str]) -> Path:
    """As far as it can be told from a command line that may be wrong anywhere."""
    words = [part for word in arguments for part in _split(word)]
    given = [value for option, value in pairwise(words) if option == "--out" and value]
    overrides = [value for option, value in pairwise(words) if option == "--set"]
    return user_path(given[-1]) if given else out_folder_despite_errors(overrides)


def _split(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]
