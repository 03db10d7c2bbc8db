"""The dialog that chooses where and how scenarios run, and shows what that would do."""

import asyncio
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, cast

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import ModalScreen
from textual.widgets import Button, Input

from ....clients.targets import user_path
from ....engine.authoring.pack import Fault
from ....engine.authoring.plan_document import ScenarioDocument
from ....engine.enums import Phase, Verdict
from ....engine.errors import UsageError
from ....engine.frontend import Request
from ....engine.planning.catalog import Catalog, Entry
from ...views import labels
from ...views.plan import Readiness, effects_view, readiness_view
from ...views.text import BLANK, Line, error_text, line, paragraph
from ..jobs import headless_command, headless_words
from ..widgets.form import Choice, Form, PickerField, Toggle, caption, frame, row
from ..widgets.pager import Pager
from .dialogs import Option, Picker

if TYPE_CHECKING:
    from ..app import Console

_DEBOUNCE_SECONDS = 0.2
_MOST_NAMED = 3
_LEAST_HEIGHT, _OTHER_ROWS = 28, 15
_NO_FAULT = "none"
_JOBS = (1, 2, 3, 4, 6, 8)


class LaunchDialog(ModalScreen[Request | None]):
    """The result is a request whose plan is known to compile, or None if the user cancels."""

    AUTO_FOCUS = "#run"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("left", "sideways(-1)"),
        Binding("right", "sideways(1)"),
        Binding("up,down", "to_form"),
    ]

    def __init__(self, request: Request) -> None:
        super().__init__()
        self._given = request
        self.summary = Pager(id="summary")
        self._run = Button("Run", id="run", compact=True)
        self._rehearse = Button("Rehearse instead", id="rehearse", compact=True)
        self._offered = False

    @property
    def console(self) -> "Console":
        return cast("Console", self.app)  # pyright: ignore[reportUnknownMemberType]

    def compose(self) -> ComposeResult:
        given = self._given
        catalog, entries = given.catalog, given.entries()
        self._pools = self.console.pools
        self._target = Choice(
            {name: name for name in self._pools}, labels.pool_label(given.targets)
        )
        counts = {str(number): str(number) for number in sorted({*_JOBS, given.jobs or 1})}
        self._jobs = Choice({"": "default", **counts}, str(given.jobs or ""))
        phases = {"": "the end", **{phase.value: phase.value for phase in list(Phase)[:-1]}}
        self._until = Choice(phases, given.until or "")
        self._fault = PickerField(_NO_FAULT)
        self._faults = {fault.name: (fault, note) for fault, note in _faults_for(catalog, entries)}
        self._manifest = Input(str(given.manifest or ""), "the scenario's own", compact=True)
        self._existing = Toggle("Test the existing install", given.existing_install)
        self._disposable = Toggle("Allow replacing the install")
        self._fail_fast = Toggle("Stop at a failed scenario", given.fail_fast)
        own = {suite.id for entry in entries for suite in entry.suites}
        self._suites = {
            suite.id: Toggle(suite.id.removeprefix("suite."), suite.id in given.suites)
            for suite in catalog.suites_for(entries)
            if not suite.manual and (suite.id in own or _can_run(given, entries[0], suite.id))
        }
        groups = {
            "Run only these suites:": [name for name in self._suites if name in own],
            "Run these suites instead:": [name for name in self._suites if name not in own],
        }
        count = labels.plural(len(given.selection), "scenario")
        with frame(f"Run {count}", classes="dialog wide") as dialog:
            dialog.border_subtitle = "↑↓ options · ←→ buttons · esc cancel"
            dialog.styles.height = max(_LEAST_HEIGHT, len(self._suites) + _OTHER_ROWS)
            with Horizontal(id="choices"):
                with Form(id="form"):
                    yield row("Target", self._target)
                    yield from [row("At once", self._jobs)] if entries[1:] else ()
                    yield row("Until", self._until)
                    if any(entry.onboarding and entry.onboarding.loader for entry in entries):
                        yield row("Manifest", self._manifest)
                    yield row("Fault", self._fault, id="fault")
                    if any(entry.base and entry.base.existing for entry in entries):
                        yield self._existing
                    yield self._disposable
                    yield from [self._fail_fast] if entries[1:] else ()
                    for title, names in groups.items():
                        yield from [caption(title)] if names else ()
                        yield from (self._suites[name] for name in names)
                yield self.summary
            with Horizontal(classes="buttons"):
                yield from (self._run, self._rehearse)
                yield Button("Copy command", id="copy", compact=True)
                yield Button("Cancel", id="cancel", compact=True)

    def on_mount(self) -> None:
        self._changed()

    @property
    def request(self) -> Request:
        """The request that the form describes now."""
        targets, manifest = self._pools[self._target.chosen], self._manifest.value.strip()
        request = self._given.with_options(targets=targets, faults=[], disposable=[])
        real = not request.pool[0].rehearsal
        existing = self._existing.value
        # A setting cannot be unset by leaving an option out.
        unset = ["install="] if not existing and request.settings.values["install"] else []
        return request.with_options(
            until=self._until.chosen or None,
            manifest=user_path(manifest) if manifest else None,
            faults=[name for name in self._usable_faults(real) if name == self._fault.value],
            install="existing" if existing else None,
            overrides=(*request.overrides, *unset),
            disposable=targets if real and self._disposable.value else [],
            jobs=int(self._jobs.chosen or 0) or None,
            fail_fast=self._fail_fast.value,
            suites=[name for name, toggle in self._suites.items() if toggle.value],
        )

    def _usable_faults(self, real: bool) -> list[str]:
        rehearsed = self._given.catalog.is_rehearsed
        return [name for name, (fault, _) in self._faults.items() if rehearsed(fault) != real]

    def action_to_form(self) -> None:
        self.set_focus(self._target)

    def action_sideways(self, by: int) -> None:
        """Move along the buttons, so that they are one key away however long the form is."""
        buttons = [button for button in self.query(Button) if button.display]
        place = buttons.index(self.focused) + by if isinstance(self.focused, Button) else 0
        self.set_focus(buttons[place % len(buttons)])

    def on_picker_field_opened(self) -> None:
        playable = self._usable_faults(not self.request.pool[0].rehearsal)
        options = [
            Option(name, f"{fault.description} {caveat}", "may not show here" if caveat else "")
            for name, (fault, caveat) in self._faults.items()
            if name in playable
        ]
        none = Option(_NO_FAULT, "A fault breaks the stand-in on purpose, to show a check failing.")
        picker = Picker("Fault", [none, *options], self._fault.value)
        self.console.push_screen(picker, self._fault_picked)

    def _fault_picked(self, name: str | None) -> None:
        if name:
            self._fault.value = name
            self._fault.refresh()
            self._changed()

    def on_select_changed(self) -> None:
        self._changed()

    on_toggle_changed = on_input_changed = on_select_changed

    def _changed(self) -> None:
        request = self.request
        rehearsal = request.pool[0].rehearsal
        self.query_one("#fault").display = bool(self._usable_faults(not rehearsal))
        self._disposable.display = not rehearsal
        self._rehearse.display = not rehearsal and _is_rehearsed(request)
        self._run.label = "Run" if rehearsal else "Run…"
        self._describe(request, self.console.known_readiness(request))
        self._ask_target(request)

    @work(exclusive=True)
    async def _ask_target(self, request: Request) -> None:
        await asyncio.sleep(_DEBOUNCE_SECONDS)
        readiness = await self.console.readiness(request)
        self._describe(request, readiness)
        untouched = not self._offered and self.focused is self._run
        if untouched and _all_blocked(readiness) and self._rehearse.display:
            self._offered = True
            self._rehearse.focus()

    def _describe(self, request: Request, readiness: Readiness) -> None:
        try:
            plans = request.plan().document()["scenarios"]
        except UsageError as error:
            self.summary.show(error_text(error))
        else:
            faults = [self._faults[name] for name in request.faults]
            self.summary.show(_summary(request, plans, faults, readiness), keep_place=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button.id == "cancel":
            self.dismiss()
            return
        if event.button.id == "rehearse":
            self._target.value = "rehearsal"
        request = self.request
        try:
            request.plan()
        except UsageError as error:
            self.console.toast(str(error), "error")
            return
        if event.button.id == "copy":
            self.console.copy_command(headless_words(request.run_arguments))
        else:
            self.dismiss(request)


def _faults_for(catalog: Catalog, entries: list[Entry]) -> list[tuple[Fault, str]]:
    """The packs' faults. Those that these scenarios may not catch come last, with a caveat."""
    packs = {pack for entry in entries for pack in catalog.packs_of(entry)}
    names = {name for entry in entries for name in entry.names}

    def caveat(fault: Fault) -> str:
        where = f"{fault.scenario} catches it" if fault.scenario else "No scenario catches it alone"
        return "" if fault.scenario in names else f"{where}; this run may still pass."

    found = [(fault, caveat(fault)) for pack in packs for fault in pack.faults]
    return sorted(found, key=lambda pair: (bool(pair[1]), pair[0].name))


def _can_run(request: Request, entry: Entry, suite: str) -> bool:
    try:
        request.with_options(selection=[entry.id], suites=[suite]).plan()
    except UsageError:
        return False
    return True


def _is_rehearsed(request: Request) -> bool:
    return any(entry.can_be_rehearsed for entry in request.entries())


def _all_blocked(readiness: Readiness) -> bool:
    return isinstance(readiness, list) and not any(item["ready"] for item in readiness)


def _summary(
    request: Request,
    plans: list[ScenarioDocument],
    faults: list[tuple[Fault, str]],
    readiness: Readiness,
) -> Iterator[Line]:
    target, name = request.pool[0], labels.pool_label(request.targets)
    for plan in plans[:_MOST_NAMED]:
        yield line((plan["id"], "title"), hang=2)
    if plans[_MOST_NAMED:]:
        yield line((f"and {len(plans) - _MOST_NAMED} more", "muted"))
    if (target.rehearsal or _all_blocked(readiness)) and _is_rehearsed(request):
        opening = "" if target.rehearsal else f"This cannot run on {name} yet. "
        yield from (BLANK, *paragraph(opening + labels.REHEARSAL))
    for fault, caveat in faults:
        yield from (BLANK, *paragraph(f"Fault: {fault.description}"))
        yield from paragraph(caveat, Verdict.BLOCKED)
    yield BLANK
    yield from readiness_view(name, readiness)
    yield BLANK
    if target.rehearsal:
        places = (
            str(each.folder or "a temporary folder, and then removed") for each in request.pool
        )
        yield from paragraph(f"The stand-in is set up in {' and '.join(places)}.")
    else:
        yield from effects_view(plans)
    yield BLANK
    yield from paragraph(headless_command(request.run_arguments)[:2000], "muted")
