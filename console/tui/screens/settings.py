"""The Settings page."""

from collections.abc import Iterator, Sequence
from functools import partial

from textual.app import ComposeResult
from textual.widget import Widget
from textual.widgets import Button, Input

from ....engine.authoring.pack import Pack, Setting
from ....engine.errors import UsageError
from ....engine.frontend import parse_target
from ....engine.frontend.settings import CHOICES, fold_key, user_entries, user_file
from ...views import labels
from ...views.text import BLANK, Line, paragraph
from ..keymap import bindings
from ..settings_file import save_user_settings
from ..widgets.form import Choice, Form, Section, caption, row
from .page import Page

_HINTS = {"target": "local, rehearsal, or a name from below", "out": ".e2e"}
_UNSET = {"theme": "default (dark)", "install": "install from the scenario's source"}


class SettingsForm(Form):
    """The user's own settings file: preferences, named targets, and each pack's settings."""

    def __init__(self, packs: Sequence[Pack]) -> None:
        super().__init__(id="settings", classes="pane")
        self.border_title = "Your settings"
        self.fields: dict[str, Input | Choice] = {}
        self.targets: list[tuple[Input, Input]] = []
        self._packs = packs
        self._saved: dict[str, str] = {}
        self._named: dict[str, str] = {}

    def compose(self) -> ComposeResult:
        self.fields, self.targets = {}, []
        try:
            entries = {key: str(value) for key, value in user_entries().items()}
        except UsageError as error:  # it was edited since the console opened
            yield caption(str(error))
            return
        self._saved = {fold_key(key): value for key, value in entries.items()}
        self._named = {
            key.partition(".")[2]: value
            for key, value in entries.items()
            if fold_key(key).startswith("targets.")
        }
        yield caption("Preferences", "section")
        for key, unset in _UNSET.items():
            options = {"": unset, **{value: value for value in CHOICES[key]}}
            saved = self._saved.get(key, "").casefold().strip()
            self.fields[key] = Choice(options, saved if saved in options else "")
            yield row(key, self.fields[key])
        for key, hint in _HINTS.items():
            yield row(key, self._input(key, hint))
        yield caption("Named targets", "section")
        for name, address in (*self._named.items(), ("", "")):
            pair = (
                Input(name, "a new name", compact=True, classes="label"),
                Input(address, "ssh://HOST, docker://NAME, rehearsal://DIR", compact=True),
            )
            self.targets.append(pair)
            yield row(*pair)
        for pack in self._packs:
            if settings := [setting for setting in pack.settings if setting.kind != "list"]:
                title = f"The {pack.name} pack: {labels.plural(len(settings), 'setting')}"
                yield Section(title, partial(self._pack_rows, settings))
        yield Button("Save", id="save", compact=True)

    def _pack_rows(self, settings: Sequence[Setting]) -> list[Widget]:
        return [row(item.key, self._input(item.key, item.description)) for item in settings]

    def _input(self, key: str, hint: str) -> Input:
        field = self.fields[key] = Input(self._saved.get(fold_key(key), ""), hint, compact=True)
        return field

    def changes(self) -> dict[str, str]:
        """The changed values by key. An empty value removes the key from the file."""
        values = {
            key: field.chosen if isinstance(field, Choice) else field.value.strip()
            for key, field in self.fields.items()
        }
        rows = [(name.value.strip(), address.value.strip()) for name, address in self.targets]
        named = {name: address for name, address in rows if name and address}
        if any(bool(name) != bool(address) for name, address in rows):
            raise UsageError("Not saved: a target needs both a name and an address.")
        if {"local", "rehearsal"} & named.keys():
            raise UsageError("Not saved: the names local and rehearsal are reserved.")
        for name in filter(None, (*named, values.get("target"))):
            parse_target(name, named)
        changed = {k: v for k, v in values.items() if v != self._saved.get(fold_key(k), "")}
        return changed | {f"targets.{n}": named.get(n, "") for n in (*self._named, *named)}


class SettingsPage(Page):
    """Shows the form, and saves all of it or nothing."""

    HEADING = "Settings"
    AUTO_FOCUS = "Choice"
    BINDINGS = bindings("save", "back")

    def compose_body(self) -> ComposeResult:
        self.form = SettingsForm(list(self.console.request.catalog.packs.values()))
        yield self.form

    def help_intro(self) -> Iterator[Line]:
        yield from paragraph(
            f"These are saved in {user_file()}. A seatrial.toml in the working folder, variables "
            "and options override them. An empty field takes the default. Saving keeps the "
            "file's other settings, but not its comments."
        )
        yield BLANK
        yield from paragraph('To rebind a key, give its name under [keys] there: launch = "g".')

    async def action_save(self) -> None:
        console = self.console
        try:
            changes = self.form.changes()
            save_user_settings(console.request.catalog.settings, changes)
            console.settings_saved(changes)
        except UsageError as error:
            console.toast(str(error), "error")
            return
        await self.form.recompose()
        self.focus_next()
        # Otherwise a slow redraw in the new theme would use up the message's time on screen.
        self.call_after_refresh(console.toast, "Saved.")

    on_button_pressed = on_input_submitted = action_save
