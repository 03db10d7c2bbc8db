"""The console. It shows plans and journals, and leaves the running to the command line."""

import asyncio
import signal
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual import work
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.notifications import SeverityLevel
from textual.screen import Screen

from ..engine.catalog import Entry
from ..engine.errors import UsageError
from ..engine.gate import Exit
from ..engine.history import History
from ..engine.inert import one_line, plain
from ..engine.ledger import owed_runs
from ..engine.machines import TargetSpec, parse_target
from ..engine.manual.walk import Walk
from ..engine.vocabulary import Json, Tier, Verdict
from .jobs import RunJob, ask_doctor, headless_command
from .keys import KEYS, bindings, check_keymap
from .request import Request
from .screens.checklists import ChecklistsPage
from .screens.dialogs import Dialog, Help
from .screens.matrix import MatrixPage
from .screens.page import Page
from .screens.run import RunPage
from .screens.runs import RunsPage
from .screens.settings import SettingsPage
from .theme import DARK, THEMES
from .views import words
from .views.plan import Readiness, effects_view
from .views.text import BLANK, Line, Span, Spans, line, paragraph, spans
from .watched import Watched

TICK_SECONDS = 0.2
PAGES: dict[str, type[Page]] = {
    "matrix": MatrixPage,
    "runs": RunsPage,
    "run": RunPage,
    "checklists": ChecklistsPage,
    "settings": SettingsPage,
}


class Console(App[None]):
    TITLE = "seatrial"
    CSS_PATH = "console.tcss"
    MODES: ClassVar[dict[str, Any]] = PAGES
    HORIZONTAL_BREAKPOINTS: ClassVar[Any] = [(0, "narrow"), (130, "broad")]
    BINDINGS: ClassVar[list[BindingType]] = bindings(
        *(f"show_{name}" for name in PAGES), "toggle_theme", "help", "leave"
    )

    def __init__(
        self, request: Request, watched: Watched | None = None, walk: Walk | None = None
    ) -> None:
        """With `watched` it opens on that run, and with `walk` on that checklist."""
        super().__init__()
        check_keymap(request.settings.keys)
        self.request = request.but(targets=[request.target.name])
        self.watched = watched
        self.history = History([])
        self.now: Callable[[], float] = time.time
        self.started = [watched] if watched and watched.job else []
        """The runs that this console started."""
        self.leaves_runs_going = False
        self.crash: Exception | None = None
        self._readiness: dict[tuple[str, ...], Readiness] = {}
        self._leaving = False
        self._first_walk = walk
        for theme in THEMES.values():
            self.register_theme(theme)
        self.theme = request.settings.values["theme"]

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return DARK.variables

    def on_mount(self) -> None:
        self.set_keymap(self.request.settings.keys)
        if self._first_walk:
            self.walk(self._first_walk)
        else:
            self.switch_mode("run" if self.watched else "matrix")
        self.set_interval(TICK_SECONDS, self._tick)
        self.read_history()
        if not self.is_headless:
            for number in (signal.SIGTERM, signal.SIGHUP):
                stop = partial(self.exit, return_code=Exit.TERMINATED)
                asyncio.get_running_loop().add_signal_handler(number, stop)
        for warning in self.request.settings.warnings:
            self.tell(warning, "warning")
        if owed_runs():
            self.tell("An earlier run left cleanup undone. Run `seatrial clean`.", "warning")

    def _handle_exception(self, error: Exception) -> None:
        # Textual would print every local variable of every frame.
        self.crash = self.crash or error
        if self.is_headless:
            super()._handle_exception(error)
        else:
            self.exit(return_code=Exit.FAILED)

    # What the pages show

    @property
    def page(self) -> Page | None:
        return next((s for s in reversed(self.screen_stack) if isinstance(s, Page)), None)

    def show(self, mode: str) -> None:
        self.switch_mode(mode)

    def top_bar(self) -> tuple[dict[str, Spans], Span]:
        tabs = {"": spans((" seatrial ", "title"))}
        for name, page in PAGES.items():
            label, role = f" {self.key(f'show_{name}')} {page.HEADING} ", "muted"
            if name == "run" and any(watched.going for watched in self._all_watched):
                label, role = f"{label}{words.RUNNING} ", "accent"
            tabs[name] = spans((label, "tab" if name == self.current_mode else role))
        target, rehearsal = self.request.target.name, self.request.target.rehearsal
        if self.current_mode == "run" and self.watched and (run := self.watched.result).id:
            target, rehearsal = run.target, Tier.REHEARSAL in run.tiers
        if self.current_mode == "checklists":
            return tabs, ("by hand", "")
        kind = "stand-in" if rehearsal else "real"
        return tabs, (f"target {target} ({kind})", "" if rehearsal else Verdict.BLOCKED)

    def key(self, name: str) -> str:
        """The key that does this, as the operator has bound it."""
        keys = self.request.settings.keys.get(name) or KEYS[name].keys
        return self.get_key_display(Binding(keys.split(",")[0].strip(), ""))

    def tell(self, text: str, severity: SeverityLevel = "information") -> None:
        self.notify(
            plain(text), severity=severity, markup=False, timeout=8 if severity == "error" else 4
        )

    @staticmethod
    def literal(text: str) -> Content:
        return Content(one_line(text))

    def _update_page(self) -> None:
        if page := self._uncovered_page:
            page.update()

    @property
    def _uncovered_page(self) -> Page | None:
        """Drawing behind a dialog repaints the whole screen, so a page catches up afterwards."""
        page = self.page
        return (
            page if self.is_running and page and page.is_mounted and page is self.screen else None
        )

    @property
    def _all_watched(self) -> list[Watched]:
        return list(dict.fromkeys([*self.started, *filter(None, [self.watched])]))

    def _tick(self) -> None:
        for watched in self._all_watched:
            was_active = watched.going or watched.busy
            if watched.catch_up() and watched is self.watched and self.current_mode == "run":
                self._update_page()
            if was_active and not (watched.going or watched.busy):
                self._run_ended(watched)
        if page := self._uncovered_page:
            page.tick()
        if self._leaving and not any(watched.busy for watched in self.started):
            self.exit()

    def _run_ended(self, watched: Watched) -> None:
        self.reload()
        if watched.result.id and not (watched is self.watched and self.current_mode == "run"):
            result = watched.result
            self.tell(f"The run has ended: {result.verdict} at tier {result.standing}.")

    # The target, and earlier runs

    @property
    def targets(self) -> list[str]:
        usable = filter(self.target_named, self.request.settings.targets)
        return list(dict.fromkeys(["local", "rehearsal", *usable, self.request.target.name]))

    def target_named(self, name: str) -> TargetSpec | None:
        try:
            return parse_target(name, self.request.settings.targets)
        except UsageError:
            return None

    def next_target(self) -> None:
        names = self.targets
        self.use_target(names[(names.index(self.request.target.name) + 1) % len(names)])

    def use_target(self, name: str) -> None:
        self.request = self.request.but(targets=[name], faults=[])
        self._update_page()

    def known_readiness(self, request: Request) -> Readiness:
        return self._readiness.get((*request.scenario_words, *request.options))

    async def readiness(self, request: Request) -> Readiness:
        arguments = (*request.scenario_words, *request.options)
        if (found := self._readiness.get(arguments)) is None:
            try:
                found = await ask_doctor(arguments)
            except UsageError as error:
                found = str(error)
            self._readiness[arguments] = found
        return found

    def reload(self) -> None:
        self._readiness.clear()
        self.read_history()

    @work(exclusive=True, group="history")
    async def read_history(self) -> None:
        self.history = await asyncio.to_thread(History.read, self.request.out_folder, self.history)
        self._update_page()

    def settings_saved(self, changes: Mapping[str, str]) -> None:
        request = self.request = self.request.reloaded()
        kept = "target" not in changes and self.target_named(request.targets[0])
        self.request = request if kept else request.but(targets=[])
        self.request = self.request.but(targets=[self.request.target.name])
        if "theme" in changes:
            self.theme = request.settings.values["theme"]
        self.reload()
        self.tell("Saved.")

    # Runs

    def launch(
        self, arguments: Sequence[str], plans: Sequence[Json], target: str, *, confirm: bool
    ) -> None:
        def start(answer: str | None) -> None:
            if answer == "run":
                job = RunJob(arguments, self.request.out_folder)
                self.started.append(Watched(job.folder, job))
                self._watch(self.started[-1])

        if not confirm:
            start("run")
            return
        spec = self.target_named(target)
        # A rehearsal is confirmed only when a journal from elsewhere chose its code or its folder.
        title = (
            "Run what this record names?" if spec and spec.rehearsal else "Run on a real machine?"
        )
        text = [
            line(("Target ", "strong"), (target, Verdict.BLOCKED), hang=7),
            BLANK,
            *effects_view(plans),
            BLANK,
            *paragraph(headless_command(arguments)[:2000], "muted"),
        ]
        buttons = {"back": "Do not run", "run": "Run it"}
        self.push_screen(Dialog(title, text, buttons), start)

    def walk(self, checklist: Entry | Walk) -> None:
        self.show("checklists")
        page = self.screen_stack[0]
        assert isinstance(page, ChecklistsPage)
        page.call_later(page.take_up, checklist)  # once it is mounted

    def open_run(self, folder: Path) -> None:
        own = (watched for watched in self.started if watched.follower.folder == folder)
        watched = next(own, None) or Watched(folder)
        watched.catch_up()
        self._watch(watched)

    def _watch(self, watched: Watched) -> None:
        self.watched = watched
        self.show("run")
        self._update_page()

    def copy_command(self, arguments: Sequence[str]) -> None:
        command = plain(headless_command(arguments))
        self.copy_to_clipboard(command)
        self.tell(f"Copied: {textwrap.shorten(command, 240, placeholder=' …')}")

    # Keys

    def action_show_matrix(self) -> None:
        self.show("matrix")

    def action_show_runs(self) -> None:
        self.show("runs")

    def action_show_run(self) -> None:
        self.show("run")

    def action_show_checklists(self) -> None:
        self.show("checklists")

    def action_show_settings(self) -> None:
        self.show("settings")

    def action_toggle_theme(self) -> None:
        self.theme = "light" if self.theme == "dark" else "dark"

    def action_help(self) -> None:
        if (page := self.page) is self.screen and page:
            self.push_screen(Help(f"{page.HEADING} help", self._help(page), {"close": "Close"}))

    def _help(self, page: Page) -> Iterator[Line]:
        yield from (*page.about(), BLANK)
        yield line(("Keys", "title"), ("  and their names, for [keys] in the settings", "muted"))
        for name in _key_names(page, self):
            key = KEYS[name]
            yield line(
                (self.key(name).ljust(7), "accent"), key.help.ljust(47), (name, "muted"), hang=7
            )
        yield line(("^p".ljust(7), "accent"), "Find a command by its name")

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for owner in (screen, self):
            for name in _key_names(owner):
                if owner.check_action(name, ()):
                    run = partial(self.run_action, name, owner)
                    yield SystemCommand(KEYS[name].help, f"Key: {self.key(name)}", run)

    async def action_quit(self) -> None:
        self.action_leave()

    def action_help_quit(self) -> None:
        """Textual's action for Ctrl-C."""
        self.action_leave()

    def action_leave(self) -> None:
        going = [watched for watched in self.started if watched.going]
        if not going:
            self.exit()
        elif self.screen.id != "leaving":
            text = (
                "Stopping removes what the run made, and writes its reports. A run that is left "
                "goes on by itself, and `seatrial open` shows it again."
            )
            buttons = {"stay": "Stay", "stop": "Stop it and quit", "leave": "Leave it running"}
            question = Dialog("A run is still going", paragraph(text), buttons)
            question.id = "leaving"
            self.push_screen(question, partial(self._answer_leaving, going))

    def _answer_leaving(self, going: list[Watched], answer: str | None) -> None:
        if answer == "leave":
            self.leaves_runs_going = True
            self.exit()
        elif answer == "stop":
            self._leaving = True
            for job in filter(None, (watched.job for watched in going)):
                job.cancel()
            self._watch(going[-1])


def _key_names(*owners: Screen[Any] | App[Any]) -> list[str]:
    declared = (binding for owner in owners for binding in owner.BINDINGS)
    return [binding.id for binding in declared if isinstance(binding, Binding) and binding.id]
