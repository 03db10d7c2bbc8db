"""The dialog that chooses where and how scenarios run, and shows what that would do."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import ModalScreen
from textual.widgets import Button

from ....engine.authoring.faults import Fault
from ....engine.authoring.plan_document import ScenarioDocument, steps_in
from ....engine.enums import Kind, Verdict
from ....engine.errors import UsageError
from ....engine.frontend import Request
from ....engine.frontend.command_line import run_arguments
from ...views import labels
from ...views.plan import Readiness, effects_view, readiness_view
from ...views.text import BLANK, Line, error_text, line, paragraph
from ..jobs import headless_command, headless_words
from ..targets import find_target
from ..widgets.form import frame
from ..widgets.pager import Pager
from .dialogs import Dialog, Option, Picker
from .launch_form import NO_FAULT, LaunchForm

if TYPE_CHECKING:
    from ..app import Console

_DEBOUNCE_SECONDS = 0.2
_MOST_NAMED = 3


def open_launch(console: "Console", request: Request) -> None:
    """Let the user choose how to run the request's scenarios, and then start the run."""

    def launch(chosen: Request | None) -> None:
        if chosen:
            if not chosen.reuse:
                console.use_targets(chosen.targets)
            plans, is_real = chosen.plan().document()["scenarios"], not chosen.pool[0].rehearsal
            console.launch(dialog.arguments(chosen), plans, chosen.targets, confirm=is_real)

    console.push_screen(dialog := LaunchDialog(console, request), launch)


def confirmation(
    console: "Console",
    arguments: Sequence[str],
    plans: Sequence[ScenarioDocument],
    targets: Sequence[str],
) -> Dialog:
    """Says what a run would change. Its result is "run" if the user agrees."""
    specs = [find_target(console.request, name) for name in targets]
    rehearsal = specs and all(spec and spec.rehearsal for spec in specs)
    # A rehearsal is confirmed only when a journal from elsewhere chose its code or its folder.
    title = "Run with this record's pack or folder?" if rehearsal else "Run on a real machine?"
    text = [
        line(("Target ", "strong"), (labels.pool_label(targets), Verdict.BLOCKED), hang=7),
        BLANK,
        *effects_view(plans),
        BLANK,
        *paragraph(headless_command(arguments)[:2000], "muted"),
    ]
    return Dialog(title, text, {"back": "Do not run", "run": "Run it"})


class LaunchDialog(ModalScreen[Request | None]):
    """The result is a request whose plan is known to compile, or None if the user cancels."""

    AUTO_FOCUS = "#run"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("left", "sideways(-1)"),
        Binding("right", "sideways(1)"),
        Binding("up,down", "to_form"),
    ]

    def __init__(self, console: "Console", request: Request) -> None:
        super().__init__()
        self.console, self._count = console, len(request.selection)
        self.form, self.summary = LaunchForm(request, console.pools), Pager(id="summary")
        self._run = Button("Run", id="run", compact=True)
        self._rehearse = Button("Rehearse instead", id="rehearse", compact=True)
        self._offered = self._is_blocked = False

    def compose(self) -> ComposeResult:
        with frame(
            f"Run {labels.plural(self._count, 'scenario')}", classes="dialog wide"
        ) as dialog:
            dialog.border_subtitle = "↑↓ options · ←→ buttons · enter press the button · esc cancel"
            yield Horizontal(self.form, self.summary, id="choices")
            with Horizontal(classes="buttons"):
                yield from (self._run, self._rehearse)
                yield Button("Copy command", id="copy", compact=True)
                yield Button("Cancel", id="cancel", compact=True)

    def on_mount(self) -> None:
        self._changed()

    def arguments(self, request: Request) -> list[str]:
        """What follows `seatrial run`."""
        return [*run_arguments(request), *(["--pdb"] if self.form.debugs.value else [])]

    def action_to_form(self) -> None:
        self.set_focus(self.form.target)

    def action_sideways(self, by: int) -> None:
        """Move along the buttons, so that they are one key away however long the form is."""
        buttons = [button for button in self.query(Button) if button.display]
        place = buttons.index(self.focused) + by if isinstance(self.focused, Button) else None
        self.set_focus(self._usual_button if place is None else buttons[place % len(buttons)])

    @property
    def _usual_button(self) -> Button:
        """Run, unless the target can run nothing and the rehearsal can."""
        return self._rehearse if self._is_blocked and self._rehearse.display else self._run

    def on_input_submitted(self) -> None:
        self.set_focus(self._usual_button)

    def on_picker_field_opened(self) -> None:
        usable = self.form.usable_faults
        options = [
            Option(name, name, f"{fault.description} {note}", "may not show here" if note else "")
            for name, (fault, note) in self.form.faults.items()
            if name in usable
        ]
        about = "A fault breaks the stand-in on purpose, to show a check failing."
        picker = Picker(
            "Fault", [Option(NO_FAULT, NO_FAULT, about), *options], self.form.fault.value
        )
        self.console.push_screen(picker, self._fault_picked)

    def _fault_picked(self, name: str | None) -> None:
        if name:
            self.form.fault.value = name
            self.form.fault.refresh()
            self._changed()

    def on_select_changed(self) -> None:
        self._changed()

    on_toggle_changed = on_input_changed = on_select_changed

    def _changed(self) -> None:
        form = self.form
        rehearsal = form.on_target.pool[0].rehearsal
        self.query_one("#fault").display = bool(form.usable_faults)
        form.disposable.display = not rehearsal
        self._rehearse.display = not rehearsal and _is_rehearsed(form.on_target)
        self._run.label = "Run" if rehearsal else "Run…"
        if (request := self._describe()) and self.console.readiness.of(request) is None:
            self._ask_target(request)

    @work(exclusive=True)
    async def _ask_target(self, request: Request) -> None:
        await asyncio.sleep(_DEBOUNCE_SECONDS)
        await self.console.readiness.ask(request)
        self._describe()

    def _describe(self) -> Request | None:
        """Show what the form's request would do, or else what is wrong with it."""
        try:
            request = self.form.request()
            plans = request.plan().document()["scenarios"]
        except UsageError as error:
            self.summary.show(error_text(error))
            return None
        readiness = self.console.readiness.of(request)
        faults = [self.form.faults[name] for name in request.faults]
        command = paragraph(headless_command(self.arguments(request))[:2000], "muted")
        self.summary.show([*_summary(request, plans, faults, readiness), *command], keep_place=True)
        if readiness is not None:
            self._is_blocked = _all_blocked(readiness)
        is_untouched = not self._offered and self.focused in (self._run, None)
        if is_untouched and self._usual_button is self._rehearse:
            self._offered = True
            self.set_focus(self._rehearse)
        return request

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button.id == "cancel":
            self.dismiss()
            return
        if event.button.id == "rehearse":
            self.form.target.value = "rehearsal"
        if (request := self._describe()) is None:
            self.console.toast("Correct the options first.", "error")
        elif event.button.id == "copy":
            self.console.copy_command(headless_words(self.arguments(request)))
        else:
            self.dismiss(request)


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
    more = f"and {len(plans) - _MOST_NAMED} more; " if plans[_MOST_NAMED:] else ""
    checks = sum(step["kind"] == Kind.CHECK for plan in plans for step in steps_in(plan))
    yield line((more + labels.plural(checks, "check"), "muted"))
    if (target.rehearsal or _all_blocked(readiness)) and _is_rehearsed(request):
        opening = "" if target.rehearsal else f"This cannot run on {name} yet. "
        yield from (BLANK, *paragraph(opening + labels.REHEARSAL))
    for fault, caveat in faults:
        yield from (BLANK, *paragraph(f"Fault: {fault.description}"))
        yield from paragraph(caveat, Verdict.BLOCKED)
    yield from (BLANK, *readiness_view(name, readiness), BLANK)
    if not target.rehearsal:
        yield from (*effects_view(plans), BLANK)
    elif folders := [str(each.folder) for each in request.pool if each.folder]:
        yield from (*paragraph(f"It is set up in {' and '.join(folders)}."), BLANK)
