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


as_json = click.option("--json", "as_json", is_flag=True, help="Print only JSON on stdout.")

packs = file_option(
    "--pack", "packs", metavar="PATH", multiple=True, help="Load the pack in this file or package."
)
overrides = list_option("--set", "overrides", metavar="KEY=VALUE", help="Override a setting.")
out = file_option(
    "--out", metavar="DIR", help="The folder for runs and reports.  [$E2E_CONTEXT_DIR, .e2e]"
)
project = _combine(out, packs, overrides)
output = file_option("-o", "--output", help="Write to this file; - is stdout.")
force = click.option("--force", is_flag=True, help="Replace the file, whatever it holds.")
parity_map = file_option("--parity-map", help="Count this parity map's assertions in the reports.")
timings = file_option(
    "--timings", help="Balance the shards by an earlier result.yaml, or by a map of IDs to seconds."
)

selection = _combine(
    click.argument("selection", nargs=-1, shell_complete=shell_completion.scenarios),
    click.option("--all", "everything", is_flag=True, help="Select every scenario."),
    list_option(
        "--where",
        metavar="KEY=VALUE",
        help="Keep the scenarios that match, by pack, base, onboarding, expected_state, assertion, "
        "suite, runner, owner or a pack's own key. KEY!=VALUE leaves them out.",
    ),
    packs,
    overrides,
)

target = _combine(
    target_option(
        "local, rehearsal, rehearsal://DIR, ssh://[user@]host[:port], docker://CONTAINER, "
        "or a name from the settings.  [local]"
    ),
    list_option(
        "--disposable",
        metavar="TARGET",
        help="Mark this target as expendable. The run may replace its installed product and "
        "restart its services. In skill and plugin tests, a real model may run any command on it.",
    ),
)

sharding = _combine(
    click.option(
        "--shard", metavar="I/N", help="Split the selection into N shards, and take shard I."
    ),
    timings,
)

ignore_known = click.option("--ignore-known", is_flag=True, help="Let known failures fail the run.")

exit_policy = _combine(
    ignore_known,
    list_option(
        "--allow-blocked",
        metavar="PATTERN",
        help="Do not exit 3 for blocked or unexecuted steps whose scenario, ID or reason code "
        "matches this glob.",
    ),
    click.option(
        "--require-tier",
        type=choice(*reversed(Tier)),
        help="Exit 3 for a pass at a weaker tier than this, or with the probe plugin.",
    ),
)

planning = _combine(
    click.option(
        "--install", type=choice("existing"), help="Test the product that is already installed."
    ),
    file_option("--manifest", help="Onboard from this manifest, in place of the scenario's own."),
    list_option(
        "--suite",
        "suites",
        metavar="ID",
        shell_complete=shell_completion.suites,
        help="Run this suite in place of the scenario's own.  [$E2E_SUITE_FILTER]",
    ),
    list_option(
        "--add-suite",
        "added_suites",
        metavar="ID",
        shell_complete=shell_completion.suites,
        help="Run this suite as well as the scenario's own.",
    ),
    list_option(
        "--check",
        "checks",
        metavar="GLOB",
        help="Run only the checks that match, and the set-up that they need.",
    ),
    click.option(
        "--repeat",
        type=click.IntRange(1, 1000),
        metavar="N",
        help="Run each scenario N times. The later ones are called ID.repeat-2 and so on.",
    ),
    click.option(
        "--seed",
        type=click.IntRange(0),
        metavar="N",
        help="Run only a walk, planned with this seed.",
    ),
    click.option(
        "--steps",
        type=click.IntRange(1, 20_000),
        metavar="N",
        help="Run only a walk, of this many steps.",
    ),
    file_option("--replay", help="Repeat the failing sequence of a walk from this file."),
    click.option("--until", type=choice(*Phase), help="Stop after this phase."),
    list_option(
        "--fault",
        "faults",
        metavar="NAME",
        shell_complete=shell_completion.faults,
        help="Inject this fault. With no selection, take the fault's own scenario.",
    ),
)
