"""Starts a run again, asking for whatever its record does not hold."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ....engine.frontend.stored_options import StoredOptions
from ....engine.journal.results import ScenarioResult
from ...views import labels
from ...views.text import BLANK, paragraph
from ..jobs import RunMonitor, headless_command
from ..targets import are_valid, find_target
from .dialogs import Dialog, Option, Picker

if TYPE_CHECKING:
    from ..app import Console


def rerun(
    console: "Console", monitor: RunMonitor, scenarios: Sequence[ScenarioResult], check: str = ""
) -> None:
    """Run some of a run's scenarios again, or only one check. A checklist is reopened."""
    names = [scenario.id for scenario in scenarios]
    if monitor.result.is_checklist and names:
        if (entry := console.request.catalog.named(names[0])) and entry.manual:
            console.open_checklist(entry)
        else:
            console.toast("No loaded pack has this checklist.", "warning")
        return
    plans = [scenario.plan for scenario in scenarios]
    options, foreign = StoredOptions(monitor.options), monitor.job is None
    options = options.for_check(check) if check else options
    imports, portable = foreign and options.imports_packs, options.for_another_target()

    def start(pool: Sequence[str], given: Sequence[str]) -> None:
        specs = [find_target(console.request, name) for name in pool]
        known = pool in console.pools.values()
        harmless = known and not imports and all(spec and spec.rehearsal for spec in specs)
        console.launch([*names, *given], plans, pool, confirm=not harmless)

    def start_on(label: str | None) -> None:
        if label:
            pool = console.pools[label]
            start(pool, [*(word for name in pool for word in ("--target", name)), *portable.words])

    usable = options.targets and are_valid(console.request, options.targets)
    if foreign and portable.is_redacted:
        text = "Some options were redacted. Fill them in, and run this in a shell:"
        command = headless_command([*names, *options.words])
        blocks = [*paragraph(text), BLANK, *paragraph(command)]
        console.push_screen(Dialog("This cannot be rerun from here", blocks, {"close": "Close"}))
    elif foreign and (options.is_redacted or not usable):
        about = (
            f"The run's target, {monitor.result.target}, is redacted or unknown here. "
            "To use a machine that is not listed, add it in Settings."
        )
        choices = [Option(name, name, about) for name in console.pools]
        picker = Picker(
            "Rerun on which target?", choices, labels.pool_label(console.request.targets)
        )
        console.push_screen(picker, start_on)
    else:
        start(options.targets, options.words)
