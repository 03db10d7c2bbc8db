"""The State page."""

import asyncio
import time
from collections.abc import Iterator
from pathlib import Path

from textual import work
from textual.app import ComposeResult
from textual.containers import Container

from ...clients.targets import user_path
from ...engine.authoring.checklist import Field
from ...engine.errors import UsageError
from ...scenarios.nemoclaw.state.capture import read_capture
from ...scenarios.nemoclaw.state.difference import compare, group_changes
from ...scenarios.nemoclaw.state.drift import Drift, find_drift
from ..output.files import require_writable, write_capture
from ..tui.jobs import run_for_json
from ..tui.keymap import bindings
from ..tui.screens.dialogs import FieldsDialog
from ..tui.screens.page import Page
from ..tui.widgets.form import frame
from ..tui.widgets.pager import Pager
from ..tui.widgets.rows import Rows
from ..views import labels
from ..views.text import BLANK, Line, Spans, error_text, fit, labelled, paragraph, spans
from . import state_views as view
from .state_files import CAPTURES, StateFile, find_state_files

_FILE, _SANDBOX = Field("file", "File"), Field("sandbox", "Sandbox", "the only one")
_KIND = 9
_MOST_CHANGES = 500


class StatePage(Page):
    """Lists manifests and captures: what each holds, what has drifted, and what differs."""

    HEADING = "State"
    AUTO_FOCUS = "#files"
    BINDINGS = bindings(
        *("mark_capture", "verify_state", "capture_state", "open_file", "next_target"),
        *("zoom", "copy_command", "reload", "back"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.files = Rows(self._row, id="files")
        self.details = Pager()
        self._opened: list[StateFile] = []
        self._marked: StateFile | None = None
        self._verified: tuple[list[str], list[Line]] = [], []
        """The arguments of the last `state verify` on a target, and its result."""

    def compose_body(self) -> ComposeResult:
        with Container(classes="split"):
            yield frame("Manifests and captures", self.files, id="listing", classes="pane master")
            yield frame("Details", self.details, classes="pane detail")

    def help_intro(self) -> Iterator[Line]:
        yield from paragraph(
            "The manifests and captures in this folder and just below it, those of the newest "
            "runs, and the bundled profiles. Mark a capture to see how any other differs from it, "
            "or how it has drifted from any manifest. Verifying and capturing only read the "
            "target. To set a sandbox up, use `seatrial apply`."
        )

    def on_screen_resume(self) -> None:
        self._list_files()

    def update(self) -> None:
        self._show_details(keep_place=True)

    def on_moved(self) -> None:
        self._show_details()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        kind = self.files.current and self.files.current.kind
        return {"mark_capture": "capture", "verify_state": "manifest"}.get(action, kind) == kind

    # Drawing

    @work(exclusive=True, group="files")
    async def _list_files(self, go_to: StateFile | None = None) -> None:
        found = await asyncio.to_thread(find_state_files, self.console.request.out_folder)
        files = [*(file for file in self._opened if file not in found), *found]
        wanted = go_to or self.files.current
        self.files.show(files, files.index(wanted) if wanted in files else 0)
        self.query_one("#listing").border_subtitle = labels.plural(len(files), "file")
        self._show_details(keep_place=go_to is None)

    def _row(self, file: StateFile, width: int) -> Spans:
        mark = ("● " if file == self._marked else "  ", "accent")
        return spans(mark, (fit(file.kind, _KIND), "muted"), fit(file.label, width - _KIND - 2))

    def _show_details(self, *, keep_place: bool = False) -> None:
        lines: list[Line] = []
        try:
            if file := self.files.current:
                show = self._manifest if file.kind == "manifest" else self._capture
                lines.extend(show(file))
        except UsageError as error:
            lines += error_text(error)
        self.details.show(lines, keep_place=keep_place)

    def _manifest(self, file: StateFile) -> Iterator[Line]:
        from ...onboarding import load_manifest, translate
        from ...scenarios.nemoclaw.apply.desired_state import DesiredState

        manifest = load_manifest(file.path)
        choices, (asked, answer) = translate(manifest), self._verified
        if self._marked:
            desired, capture = DesiredState.read(file.path), read_capture(self._marked.path)
            yield from labelled("capture", self._marked.label)
            yield from view.drift_view(find_drift(desired.choices, desired.sandbox, capture))
            yield BLANK
        elif asked == self._arguments(file):
            yield from (*answer, BLANK)
        yield from view.manifest_view(manifest, choices)

    def _capture(self, file: StateFile) -> Iterator[Line]:
        capture = read_capture(file.path)
        if self._marked in (None, file):
            yield from view.capture_view(capture)
        elif self._marked:
            marked = read_capture(self._marked.path)
            yield from labelled("from", self._marked.label, width=_KIND)
            yield from labelled("to", file.label, width=_KIND)
            yield from view.difference_view(group_changes(compare(marked, capture)), _MOST_CHANGES)

    # The equivalent commands

    def _arguments(self, file: StateFile) -> list[str]:
        path, marked = _argument(file.path), self._marked
        if file.kind == "manifest":
            source = ["--capture", _argument(marked.path)] if marked else self._target_options
            return ["state", "verify", path, *source]
        if marked and marked != file:
            return ["state", "diff", _argument(marked.path), path]
        return ["state", "export", "--capture", path]

    @property
    def _target_options(self) -> list[str]:
        request = self.console.request
        return [f"--target={request.pool[0].name}", *(f"--set={s}" for s in request.overrides)]

    # Keys

    def action_mark_capture(self) -> None:
        self._marked = None if self._marked == self.files.current else self.files.current
        self.files.refresh()
        self._show_details()
        if self._marked:
            self.console.toast("Marked. Now go to another capture, or to a manifest.")

    def action_verify_state(self) -> None:
        if file := self.files.current:
            self._marked = None
            self.files.refresh()
            self._verify(self._arguments(file))

    @work(exclusive=True, group="verify")
    async def _verify(self, arguments: list[str]) -> None:
        self._verified = arguments, paragraph("Reading the target…", "muted")
        self._show_details()
        try:
            drift = Drift.of_document(await run_for_json([*arguments, "--json"]))
            answer = [*view.drift_view(drift), *paragraph(time.strftime("Read at %X."), "muted")]
        except UsageError as error:
            answer = error_text(error)
        self._verified = arguments, answer
        self._show_details(keep_place=True)

    def action_capture_state(self) -> None:
        def submit(values: dict[str, str]) -> None:
            require_writable(path := _path_in(values), replaceable=False)
            self._take_capture(path, values[_SANDBOX.key].strip())

        request = self.console.request
        offered = {_FILE.key: str(request.out_folder / CAPTURES / time.strftime("%F-%H%M%S.json"))}
        about = f"This only reads {request.pool[0].name}. A capture holds no secret."
        self.console.push_screen(FieldsDialog("Capture", about, [_SANDBOX, _FILE], offered, submit))

    @work(group="capture")
    async def _take_capture(self, path: Path, sandbox: str) -> None:
        named = [f"--sandbox={sandbox}"] if sandbox else []
        self.console.toast("Capturing…")
        try:
            write_capture(
                path, await run_for_json(["state", "capture", *named, *self._target_options])
            )
        except UsageError as error:
            self.console.toast(str(error), "error")
        else:
            self._open(path)

    def action_open_file(self) -> None:
        def submit(values: dict[str, str]) -> None:
            self._open(_path_in(values))

        about = "A manifest or a capture that is not in the list."
        self.console.push_screen(FieldsDialog("Open a file", about, [_FILE], {}, submit))

    def _open(self, path: Path) -> None:
        file = StateFile.named(path)
        self._opened = list(dict.fromkeys([file, *self._opened]))
        self._list_files(file)

    def action_copy_command(self) -> None:
        if file := self.files.current:
            self.console.copy_command(self._arguments(file))

    def action_reload(self) -> None:
        self._verified = [], []
        self._list_files()


def _path_in(values: dict[str, str]) -> Path:
    if not (text := values[_FILE.key].strip()):
        raise UsageError("Name a file.")
    return user_path(text)


def _argument(path: Path) -> str:
    """The path, written so that it cannot be taken for an option or a home folder."""
    return f"./{path}" if str(path).startswith(("-", "~")) else str(path)
