"""The help of a page, and the palette that finds a command, a scenario, a check or a run."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from textual.app import App
from textual.binding import Binding
from textual.screen import Screen

from ..views import labels
from ..views.history import run_subject
from ..views.text import BLANK, Line, line
from .keymap import KEYS, action_of
from .screens.dialogs import Option
from .screens.page import Page

if TYPE_CHECKING:
    from .app import Console

Command = Callable[[], object]


def help_lines(console: "Console", page: Page) -> Iterator[Line]:
    """What a page shows, and all of its keys."""
    yield from (*page.help_intro(), BLANK)
    yield line(("Keys", "title"), ("  and their names, for [keys] in the settings", "muted"))
    for name in (*_key_names(page), *_key_names(console)):
        key = console.key(name).ljust(7), "accent"
        yield line(key, KEYS[name].help.ljust(49), (name, "muted"), hang=7)


def palette_options(console: "Console", page: Page) -> Iterator[Option[Command]]:
    """The commands that apply now, and then every scenario, check and run."""
    for owner in (page, console):
        for name in _key_names(owner):
            if name != "find" and owner.check_action(name, ()):
                run = partial(console.run_action, action_of(name), owner)
                yield Option(KEYS[name].help, run, aside=f"key {console.key(name)}")
    entries = console.request.catalog.entries
    for entry in entries:
        about = " ".join([entry.scenario.description, *entry.scenario.aliases])
        kind = "checklist" if entry.manual else "scenario"
        yield Option(entry.id, partial(console.show_scenario, entry), about, kind)
    checks = {s.id: (e, s) for e in reversed(entries) for s in e.steps if s.kind == "check"}
    for name, (entry, step) in sorted(checks.items()):
        yield Option(name, partial(console.show_scenario, entry, name), step.description, "check")
    for run in console.history.runs:
        result = run.result
        title = f"{run.folder.name}  {result.verdict}, {labels.age(result.started, console.now())}"
        about = " ".join([run_subject(result), *result.faults, *labels.commits(result)])
        yield Option(title, partial(console.open_run, run.folder), about, "run")


def _key_names(owner: Screen[Any] | App[Any]) -> list[str]:
    return [binding.id for binding in owner.BINDINGS if isinstance(binding, Binding) and binding.id]
