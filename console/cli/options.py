"""The options that several commands share. Each fills the `Request` field of its name."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from ...clients.targets import user_path
from ...engine.enums import Phase, Tier
from ...engine.frontend import Request, with_failed_scenarios, with_kept_choices
from ..output.terminal import Terminal
from . import shell_completion

F = TypeVar("F", bound=Callable[..., Any])


class UserPath(click.ParamType[Path]):
    """Expands `~`, which a rerun command holds in place of the home folder."""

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
    return click.Choice([str(value) for value in values], case_sensitive=False)


def _together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return apply


def make_request(options: dict[str, Any]) -> Request:
    request = with_kept_choices(with_failed_scenarios(Request(**options)))
    for warning in request.settings.warnings:
        Terminal.stderr().say(f"Warning: {warning}")
    return request


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON alone on stdout.")

packs = click.option(
    "--pack",
    "packs",
    type=UserPath(),
    multiple=True,
    help="Add a Python file or package that defines `pack`.",
)

overrides = click.option(
    "--set", "overrides", metavar="KEY=VALUE", multiple=True, help="Override a setting."
)

out = click.option(
    "--out", type=UserPath(), metavar="DIR", help="For runs and reports.  [$E2E_CONTEXT_DIR, .e2e]"
)

parity_map = click.option(
    "--parity-map", type=UserPath(), metavar="FILE", help="Count this map's legacy assertions."
)

selection = _together(
    click.argument("selection", nargs=-1, shell_complete=shell_completion.scenarios),
    click.option("--all", "everything", is_flag=True, help="Select every scenario."),
    click.option(
        "--where",
        metavar="KEY=VALUE",
        multiple=True,
        help="Narrow by pack, base, platform, agent, provider, suite and so on.",
    ),
    packs,
    overrides,
)

target = _together(
    click.option(
        "--target",
        "targets",
        metavar="TARGET",
        multiple=True,
        shell_complete=shell_completion.targets,
        help="local, rehearsal, rehearsal://DIR, ssh://[user@]host[:port], docker://CONTAINER, "
        "or a name from the settings.  [local]",
    ),
    click.option(
        "--disposable",
        metavar="TARGET",
        multiple=True,
        help="That target's own install may be replaced.",
    ),
)

timings = click.option(
    "--timings",
    type=UserPath(),
    metavar="FILE",
    help="Balance the shares by the seconds in this result.yaml.",
)

sharding = _together(
    click.option("--shard", metavar="I/N", help="Only this share of the selection."), timings
)

gating = _together(
    click.option(
        "--allow-blocked",
        metavar="PATTERN",
        multiple=True,
        help="An expected gap, by scenario, check or reason code.",
    ),
    click.option("--require-tier", type=choice(*reversed(Tier)), help="Exit 3 for a weaker pass."),
)

planning = _together(
    click.option(
        "--install", type=choice("existing"), help="Test the product that is already installed."
    ),
    click.option(
        "--manifest", type=UserPath(), metavar="FILE", help="Onboard from this manifest instead."
    ),
    click.option(
        "--suite",
        "suites",
        metavar="ID",
        multiple=True,
        shell_complete=shell_completion.suites,
        help="Run these suites instead.  [$E2E_SUITE_FILTER]",
    ),
    click.option("--until", type=choice(*Phase), help="Stop after this phase."),
    click.option(
        "--fault",
        "faults",
        metavar="NAME",
        multiple=True,
        shell_complete=shell_completion.faults,
        help="Break the rehearsal product, the probe plugin or the scripted model in this way.",
    ),
)
