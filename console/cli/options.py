"""The options that several commands share. Each fills the `Request` field of its name."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from ...clients.targets import user_path
from ...engine.enums import Phase, Tier
from ...engine.frontend import Request, with_failed_scenarios, with_kept_choices
from ..output.terminal import warn
from . import shell_completion

F = TypeVar("F", bound=Callable[..., Any])


class UserPath(click.ParamType[Path]):
    """A path in which `~` is expanded, because rerun commands write the home folder that way."""

    name = "path"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        if value == "":
            self.fail("the path is empty", param, ctx)
        return user_path(value)

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        return [CompletionItem(incomplete, type="file")]


def choice(*values: str) -> click.Choice[str]:
    """A choice in which letter case does not matter."""
    return click.Choice([str(value) for value in values], case_sensitive=False)


def _combine(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return apply


def file_option(*names: str, help: str, metavar: str = "FILE", **more: Any) -> Callable[[F], F]:
    """An option that takes a path."""
    return click.option(*names, type=UserPath(), metavar=metavar, help=help, **more)


def list_option(*names: str, metavar: str, help: str, **more: Any) -> Callable[[F], F]:
    """An option that can be repeated."""
    return click.option(*names, metavar=metavar, multiple=True, help=help, **more)


def target_option(help: str) -> Callable[[F], F]:
    """`--target`, with this command's own help."""
    complete = shell_completion.targets
    return list_option("--target", "targets", metavar="TARGET", help=help, shell_complete=complete)


def make_request(options: dict[str, Any]) -> Request:
    """Resolve a command's options, and print any warnings about the settings."""
    request = with_kept_choices(with_failed_scenarios(Request(**options)))
    for warning in request.settings.warnings:
        warn(warning)
    return request


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON alone on stdout.")

packs = file_option(
    "--pack", "packs", metavar="PATH", multiple=True, help="Add the pack in this file or package."
)
overrides = list_option("--set", "overrides", metavar="KEY=VALUE", help="Override a setting.")
out = file_option("--out", metavar="DIR", help="Where runs are kept.  [$E2E_CONTEXT_DIR, .e2e]")
project = _combine(out, packs, overrides)
output = file_option("-o", "--output", help="Write to this file; - is stdout.")
force = click.option("--force", is_flag=True, help="Replace the file, whatever it holds.")
parity_map = file_option("--parity-map", help="Count this map's legacy assertions.")
timings = file_option("--timings", help="Balance the shards by the durations in this result.yaml.")

selection = _combine(
    click.argument("selection", nargs=-1, shell_complete=shell_completion.scenarios),
    click.option("--all", "everything", is_flag=True, help="Select every scenario."),
    list_option(
        "--where", metavar="KEY=VALUE", help="Narrow by pack, base, agent, suite and so on."
    ),
    packs,
    overrides,
)

target = _combine(
    target_option(
        "local, rehearsal, rehearsal://DIR, ssh://[user@]host[:port], docker://CONTAINER, "
        "or a name from the settings.  [local]"
    ),
    list_option("--disposable", metavar="TARGET", help="Allow replacing this target's install."),
)

sharding = _combine(
    click.option("--shard", metavar="I/N", help="Only this shard of the selection."), timings
)

ignore_known = click.option(
    "--ignore-known", is_flag=True, help="Treat known failures as any other."
)

exit_policy = _combine(
    ignore_known,
    list_option(
        "--allow-blocked",
        metavar="PATTERN",
        help="Accept a gap, by scenario, check or reason code.",
    ),
    click.option("--require-tier", type=choice(*reversed(Tier)), help="Exit 3 below this tier."),
)

planning = _combine(
    click.option(
        "--install", type=choice("existing"), help="Test the product that is already installed."
    ),
    file_option("--manifest", help="Onboard from this manifest instead."),
    list_option(
        "--suite",
        "suites",
        metavar="ID",
        shell_complete=shell_completion.suites,
        help="Run these suites instead.  [$E2E_SUITE_FILTER]",
    ),
    list_option(
        "--add-suite",
        "added_suites",
        metavar="ID",
        shell_complete=shell_completion.suites,
        help="Run this suite as well.",
    ),
    list_option(
        "--check", "checks", metavar="GLOB", help="Run only these checks, with their set-up."
    ),
    click.option(
        "--repeat", type=click.IntRange(1, 1000), metavar="N", help="Run each scenario N times."
    ),
    click.option("--seed", type=click.IntRange(0), metavar="N", help="Explore with this seed."),
    click.option(
        "--steps", type=click.IntRange(1, 20_000), metavar="N", help="Explore for this many steps."
    ),
    file_option("--replay", help="Repeat the failing sequence of a walk from this file."),
    click.option("--until", type=choice(*Phase), help="Stop after this phase."),
    list_option(
        "--fault",
        "faults",
        metavar="NAME",
        shell_complete=shell_completion.faults,
        help="Break the rehearsal product, the probe plugin or the scripted model in this way.",
    ),
)
