"""Starts a run again, asking for whatever its record does not hold."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...views import labels
from ...views.text import BLANK, paragraph
from ..jobs import RunMonitor, headless_command
from .dialogs import Dialog, Option, Picker

if TYPE_CHECKING:
    from ..app import Console

_REDACTIONS = ("[user]", "[private-host]", "[redacted")


def rerun(console: "Console", monitor: RunMonitor) -> None:
    """Run the scenarios that did not pass again, or reopen the run's checklist."""
    names = [scenario.id for scenario in monitor.to_rerun]
    if monitor.result.is_checklist and names:
        if (entry := console.request.catalog.named(names[0])) and entry.manual:
            console.open_checklist(entry)
        else:
            console.toast("No loaded pack has this checklist.", "warning")
        return
    plans = [scenario.plan for scenario in monitor.to_rerun]
    options = monitor.options
    # A journal from elsewhere could name any target, or any pack to import.
    foreign = monitor.job is None
    imports = foreign and any(word.startswith("--pack") for word in options)
    targets = _targets_in(options)
    # Permission to replace one machine's install does not apply to another.
    portable = _without(options, "--target", "--disposable")

    def start(pool: Sequence[str], given: Sequence[str]) -> None:
        specs = [console.find_target(name) for name in pool]
        known = pool in console.pools.values()
        harmless = known and not imports and all(spec and spec.rehearsal for spec in specs)
        console.launch([*names, *given], plans, pool, confirm=not harmless)

    def start_on(label: str | None) -> None:
        if label:
            pool = console.pools[label]
            start(pool, [*(word for name in pool for word in ("--target", name)), *portable])

    usable = targets and all(map(console.find_target, targets))
    if foreign and _is_redacted(portable):
        text = "Some options were redacted. Fill them in, and run this in a shell:"
        blocks = [*paragraph(text), BLANK, *paragraph(headless_command([*names, *options]))]
        console.push_screen(Dialog("This cannot be rerun from here", blocks, {"close": "Close"}))
    elif foreign and (_is_redacted(options) or not usable):
        about = (
            f"The run's target, {monitor.result.target}, is redacted or unknown here. "
            "To use a machine that is not listed, add it in Settings."
        )
        choices = [Option(name, about) for name in console.pools]
        picker = Picker(
            "Rerun on which target?", choices, labels.pool_label(console.request.targets)
        )
        console.push_screen(picker, start_on)
    else:
        start(targets, options)


def _targets_in(options: Sequence[str]) -> list[str]:
    """The targets, or none unless they all come first, which is how a run records them."""
    found: list[str] = []
    while options[1:] and options[0] == "--target":
        found, options = [*found, options[1]], options[2:]
    return [] if any(word.startswith("--target") for word in options) else found


def _is_redacted(options: Sequence[str]) -> bool:
    return any(mark in word for word in options for mark in _REDACTIONS)


def _without(options: Sequence[str], *unwanted: str) -> list[str]:
    kept: list[str] = []
    words = iter(options)
    for word in words:
        if word in unwanted:
            next(words, None)
        elif word.partition("=")[0] not in unwanted:
            kept.append(word)
    return kept
