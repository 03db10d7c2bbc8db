"""Starts a run again, asking for whatever its record does not hold."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..jobs import headless_command
from ..views.text import BLANK, paragraph
from ..watched import Watched
from .dialogs import Dialog
from .picker import Option, Picker

if TYPE_CHECKING:
    from ..app import Console

_REDACTIONS = ("[user]", "[private-host]", "[redacted")


def rerun(console: "Console", watched: Watched) -> None:
    names = [scenario.id for scenario in watched.to_rerun]
    if watched.result.walked and names:
        if (entry := console.request.catalog.named(names[0])) and entry.manual:
            console.walk(entry)
        else:
            console.tell("No loaded pack has this checklist.", "warning")
        return
    plans = [scenario.plan for scenario in watched.to_rerun]
    options = watched.options
    # A journal from elsewhere could name any target, or any pack to import.
    foreign = watched.job is None
    imports = foreign and any(word.startswith("--pack") for word in options)
    target = _target_in(options)
    # Leave to replace one machine's install does not pass to another.
    portable = _without(options, "--target", "--disposable")

    def start(name: str, given: Sequence[str]) -> None:
        spec = console.target_named(name)
        harmless = spec and spec.rehearsal and name in console.targets and not imports
        console.launch([*names, *given], plans, name, confirm=not harmless)

    def start_on(name: str | None) -> None:
        if name:
            start(name, ["--target", name, *portable])

    if foreign and _is_redacted(portable):
        text = "Its record leaves out private values. Fill them in, and run this in a shell:"
        blocks = [*paragraph(text), BLANK, *paragraph(headless_command([*names, *options]))]
        console.push_screen(Dialog("This cannot be rerun from here", blocks, {"close": "Close"}))
    elif foreign and (_is_redacted(options) or not console.target_named(target)):
        about = (
            f"Its record names the target {watched.result.target}, which is hidden or unknown "
            "here. To run on another machine than these, name it in Settings."
        )
        choices = [Option(name, about) for name in console.targets]
        picker = Picker("Rerun on which target?", choices, console.request.target.name)
        console.push_screen(picker, start_on)
    else:
        start(target, options)


def _target_in(options: Sequence[str]) -> str:
    """Empty unless they name one target, in the way that a run records it."""
    match options:
        case ["--target", name, *rest] if not any(word.startswith("--target") for word in rest):
            return name
        case _:
            return ""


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
