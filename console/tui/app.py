"""The Textual app. It shows plans and journals, and starts runs through the command line."""

import asyncio
import shlex
import signal
import textwrap
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar

from textual import events, work
from textual.app import App
from textual.binding import Binding
from textual.notifications import SeverityLevel

from ...engine.authoring.plan_document import ScenarioDocument
from ...engine.checklists.session import ChecklistSession
from ...engine.errors import UsageError
from ...engine.frontend import Request, runs_with_pending_cleanup
from ...engine.frontend.packs import PackWatcher
from ...engine.history.runs import RunHistory
from ...engine.history.triage import Triage
from ...engine.journal.exit_code import Exit
from ...engine.planning.catalog import Entry
from ...engine.redaction.escaping import plain
from ..views.run import Place
from ..views.tabs import Tab
from . import programs
from .jobs import RunJob, RunMonitor
from .key_queue import KeyQueue
from .keymap import KEYS, bindings, check_keymap
from .palette import Command, help_lines, palette_options
from .readiness import ReadinessCache
from .screens.checklists import ChecklistsPage
from .screens.coverage import CoveragePage
from .screens.dialogs import Help, Picker, leaving_question
from .screens.history import HistoryPage
from .screens.launch import confirmation
from .screens.matrix import MatrixPage
from .screens.page import BROAD, Page
from .screens.run import RunPage
from .screens.settings import SettingsPage
from .targets import are_valid, pin_targets, pools_on_offer
from .theme import DARK, THEMES
from .triages import Triages

TICK_SECONDS, _WATCH_SECONDS = 0.2, 2
PAGES: dict[str, type[Page]] = {
    "matrix": MatrixPage,
    "runs": HistoryPage,
    "run": RunPage,
    "coverage": CoveragePage,
    "checklists": ChecklistsPage,
    "state": resolve_name("seatrial.console.nemoclaw.state_screen:StatePage"),
    "settings": SettingsPage,
}


class Console(App[None]):
    """Holds what the pages share: the request, the history and the runs being followed.

    A timer reads new events from each run's journal and updates the visible page. `open_console`
    runs the app, and deals with the runs that are still going when it exits.
    """

    TITLE = "seatrial"
    CSS_PATH = "app.tcss"
    MODES: ClassVar[dict[str, Any]] = PAGES
    HORIZONTAL_BREAKPOINTS: ClassVar[Any] = [(0, "narrow"), (BROAD, "broad")]
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = bindings(*(f"show_{n}" for n in PAGES), "find", "toggle_theme", "help", "leave")

    def __init__(
        self,
        request: Request,
        monitor: RunMonitor | None = None,
        session: ChecklistSession | None = None,
    ) -> None:
        """With `monitor` it opens on that run, and with `session` on that checklist."""
        super().__init__()
        check_keymap(request.settings.keys)
        self.request = pin_targets(request)
        self._given_targets = self.request.targets
        self.monitor = monitor
        self.history = RunHistory([])
        self.now: Callable[[], float] = time.time
        self.started = [monitor] if monitor and monitor.job else []
        """The runs that this console started."""
        self.leaves_runs_going = False
        self.crash: Exception | None = None
        self.readiness = ReadinessCache()
        self.triages: Triages | None = None
        self._packs = PackWatcher()
        self._visited: list[str] = []
        """The pages that Escape goes back through."""
        self._is_quitting = False
        self._first_session = session
        self.key_queue = KeyQueue(self, super().on_event, self._show_keys)
        for theme in THEMES.values():
            self.register_theme(theme)
        self.theme = request.settings.values["theme"]

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return DARK.variables

    def on_mount(self) -> None:
        self.set_keymap(self.request.settings.keys)
        if self._first_session:
            self.open_checklist(self._first_session)
        else:
            self.action_show_page("run" if self.monitor else "matrix")
        self.run_worker(self.key_queue.serve(), group="keys")
        self.set_interval(TICK_SECONDS, self._tick)
        self.set_interval(_WATCH_SECONDS, self._watch_packs)
        self.read_history()
        if not self.is_headless:
            for number in (signal.SIGTERM, signal.SIGHUP):
                stop = partial(self.exit, return_code=Exit.TERMINATED)
                asyncio.get_running_loop().add_signal_handler(number, stop)
        for warning in self.request.settings.warnings:
            self.toast(warning, "warning")
        if runs_with_pending_cleanup():
            self.toast("An earlier run left cleanup undone. Run `seatrial clean`.", "warning")

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, (events.Key, events.Paste)) and not event.is_forwarded:
            self.key_queue.waiting.put_nowait(event)
        else:
            await super().on_event(event)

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
        """The current page, even if a dialog covers it."""
        return next((s for s in reversed(self.screen_stack) if isinstance(s, Page)), None)

    @property
    def tabs(self) -> list[Tab]:
        """The pages, for the top bar."""
        in_progress = any(monitor.in_progress for monitor in self._monitors)
        return [
            Tab(
                name,
                self.key(f"show_{name}"),
                page.HEADING,
                current=name == self.current_mode,
                running=in_progress and name == "run",
            )
            for name, page in PAGES.items()
        ]

    def key(self, name: str) -> str:
        """The key that is bound to this name, as it is displayed."""
        keys = self.request.settings.keys.get(name) or KEYS[name].keys
        return self.get_key_display(Binding(keys.split(",")[0].strip(), ""))

    def get_key_display(self, binding: Binding) -> str:
        return super().get_key_display(binding).replace("⏎", "enter")  # many fonts lack the sign

    def toast(self, text: str, severity: SeverityLevel = "information") -> None:
        """Show a message for a few seconds. It is never read as markup."""
        self.notify(
            plain(text), severity=severity, markup=False, timeout=8 if severity == "error" else 4
        )

    def _show_keys(self) -> None:
        if page := self._visible_page:
            page.show_keys()

    def _update_page(self) -> None:
        if page := self._visible_page:
            page.update()

    @property
    def _visible_page(self) -> Page | None:
        """None behind a dialog, since drawing there repaints the whole screen."""
        page = self.screen if self.is_running and self.screen_stack else None
        return page if isinstance(page, Page) and page.is_mounted else None

    @property
    def _monitors(self) -> list[RunMonitor]:
        return list(dict.fromkeys([*self.started, *filter(None, [self.monitor])]))

    def _tick(self) -> None:
        for monitor in self._monitors:
            was_active = monitor.in_progress or monitor.busy
            if monitor.catch_up() and monitor is self.monitor and self.current_mode == "run":
                self._update_page()
            if was_active and not (monitor.in_progress or monitor.busy):
                self._run_ended(monitor)
        if page := self._visible_page:
            page.tick()
        if self._is_quitting and not any(monitor.busy for monitor in self.started):
            self.exit()

    def _run_ended(self, monitor: RunMonitor) -> None:
        self.reload()
        if monitor.result.id and not (monitor is self.monitor and self.current_mode == "run"):
            result = monitor.result
            self.toast(f"The run has ended: {result.verdict} at tier {result.tier_label}.")

    # The target, and earlier runs

    @property
    def pools(self) -> dict[str, Sequence[str]]:
        """The targets on offer, by label: each known one, and the pool given at the start."""
        return pools_on_offer(self.request, self._given_targets)

    def next_target(self) -> None:
        """Switch to the next of `pools`."""
        pools = list(self.pools.values())
        self.use_targets(pools[(pools.index(self.request.targets) + 1) % len(pools)])

    def use_targets(self, names: Sequence[str]) -> None:
        """Switch to these targets."""
        self.request = self.request.with_options(targets=names, faults=[])
        self._update_page()

    def reload(self) -> None:
        """Forget the diagnoses, and read the history again."""
        self.readiness.clear()
        self.read_history()

    def _watch_packs(self) -> None:
        if self._visible_page and self._packs.has_changed():
            self.reload_packs("A pack has changed, and was loaded again.")

    def reload_packs(self, message: str = "Refreshed.") -> None:
        """Load the packs and the settings again. If that fails, the old ones stay in use."""
        try:
            request = self._packs.reload(self.request)
            _ = request.pool
        except UsageError as error:
            self.toast(str(error), "error")
        else:
            self.request = request
            self.toast(message)
        self.reload()

    @work(exclusive=True, group="history")
    async def read_history(self) -> None:
        """Read the earlier runs in the background, and then update the page."""
        history = await asyncio.to_thread(RunHistory.read, self.request.out_folder, self.history)
        self.triages, self.history = await asyncio.to_thread(Triages, self.request), history
        self._update_page()

    @property
    def is_reading_history(self) -> bool:
        """Whether the first reading is still going on, so that an empty history means nothing."""
        return self.triages is None

    def triage_of(self, folder: Path) -> Triage | None:
        """The triage of a run that has ended, once the history has been read."""
        return self.triages.of(folder) if self.triages else None

    def settings_saved(self, changes: Mapping[str, str]) -> None:
        """Apply the settings that the user has just saved."""
        request = self.request = self.request.reloaded()
        kept = "target" not in changes and are_valid(request, request.targets)
        self.request = pin_targets(request if kept else request.with_options(targets=[]))
        if "theme" in changes:
            self.theme = request.settings.values["theme"]
        self.reload()

    # Runs

    def launch(
        self,
        arguments: Sequence[str],
        plans: Sequence[ScenarioDocument],
        targets: Sequence[str],
        *,
        confirm: bool,
    ) -> None:
        """Start `seatrial run` with these arguments. With `confirm`, ask the user first."""

        def start(answer: str | None) -> None:
            if answer == "run" and "--pdb" in arguments:
                words = ["run", *arguments, "--out", str(self.request.out_folder)]
                self.call_later(programs.run_seatrial, self, words)
            elif answer == "run":
                job = RunJob(arguments, self.request.out_folder)
                self.started.append(RunMonitor(job.folder, job))
                self._watch(self.started[-1])

        if confirm:
            self.push_screen(confirmation(self, arguments, plans, targets), start)
        else:
            start("run")

    def open_checklist(self, checklist: Entry | ChecklistSession) -> None:
        """Switch to the Checklists page, and open this checklist there."""
        self.action_show_page("checklists")
        page = self.screen_stack[0]
        assert isinstance(page, ChecklistsPage)
        page.call_later(page.open_checklist, checklist)  # once it is mounted

    def show_scenario(self, entry: Entry, step_id: str = "") -> None:
        """Switch to the matrix, with the cursor on this scenario or on a step of its plan."""
        self.action_show_page("matrix")
        page = self.screen_stack[0]
        assert isinstance(page, MatrixPage)
        page.call_later(page.go_to, entry, step_id)

    def open_run(self, folder: Path, place: Place | None = None) -> None:
        """Show the run in this folder, with the cursor at that place if one is given."""
        own = (monitor for monitor in self.started if monitor.reader.folder == folder)
        monitor = next(own, None) or RunMonitor(folder)
        monitor.catch_up()
        self._watch(monitor)
        if place and isinstance(page := self.screen_stack[0], RunPage):
            page.call_later(page.go_to, place)

    def _watch(self, monitor: RunMonitor) -> None:
        self.monitor = monitor
        self.action_show_page("run")
        self._update_page()

    def copy_command(self, words: Sequence[str]) -> None:
        """Copy `seatrial` with these arguments to the clipboard."""
        command = plain(shlex.join(["seatrial", *words]))
        self.copy_to_clipboard(command)
        self.toast(f"Copied: {textwrap.shorten(command, 240, placeholder=' …')}")

    # Keys

    def action_show_page(self, name: str) -> None:
        self._visited = [*(each for each in self._visited if each != name), name]
        self.switch_mode(name)

    @property
    def can_go_back(self) -> bool:
        """Whether there is a page to go back to. Before the first one comes the matrix."""
        return self._visited != ["matrix"]

    def go_back(self) -> None:
        """Show the page that was shown before this one."""
        self._visited.pop()
        self.action_show_page(self._visited[-1] if self._visited else "matrix")

    def action_find(self) -> None:
        def run(command: Command | None) -> None:
            if command:
                self.call_later(command)

        if page := self._visible_page:
            title = "Find a scenario, check, run or command"
            self.push_screen(Picker(title, list(palette_options(self, page))), run)

    def action_toggle_theme(self) -> None:
        self.theme = "light" if self.theme == "dark" else "dark"

    def action_help(self) -> None:
        if (page := self.page) is self.screen and page:
            self.push_screen(
                Help(f"{page.HEADING} help", help_lines(self, page), {"close": "Close"})
            )

    async def action_quit(self) -> None:
        self.action_leave()

    def action_help_quit(self) -> None:
        """Textual's action for Ctrl-C."""
        self.action_leave()

    def action_leave(self) -> None:
        in_progress = [monitor for monitor in self.started if monitor.in_progress]
        if not in_progress:
            self.exit()
        elif self.screen.id != "leaving":
            self.push_screen(leaving_question(), partial(self._on_quit_answer, in_progress))

    def _on_quit_answer(self, in_progress: list[RunMonitor], answer: str | None) -> None:
        if answer == "leave":
            self.leaves_runs_going = True
            self.exit()
        elif answer == "stop":
            self._is_quitting = True
            for job in filter(None, (monitor.job for monitor in in_progress)):
                job.cancel()
            self._watch(in_progress[-1])
