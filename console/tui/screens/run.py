"""The Run page."""

from collections.abc import Iterator
from contextlib import suppress

from textual.app import ComposeResult
from textual.containers import Container
from textual.widgets import Input

from ....engine.enums import Kind, Tier, Verdict
from ....engine.journal.results import RunResult, ScenarioResult, StepResult
from ...views import labels
from ...views import run as view
from ...views.checklist import BY_HAND
from ...views.run import OutlineItem
from ...views.run_status import status
from ...views.tabs import target_label_variants
from ...views.text import BLANK, Line, Span, Spans, error_text, heading, labelled, line, paragraph
from ..jobs import RunMonitor, headless_words
from ..keymap import KEYS, bindings
from ..widgets.form import SearchBox, frame
from ..widgets.pager import Pager
from ..widgets.rows import Rows
from .page import Page
from .rerun import rerun


class RunPage(Page):
    """Shows the console's current run: live while it is going, and then its result."""

    HEADING = "Run"
    AUTO_FOCUS = "#steps"
    BINDINGS = bindings(
        *("cancel_run", "follow", "rerun", "next_problem", "unfold", "search", "zoom"),
        *("copy_command", "previous_problem", "next_match", "previous_match", "back"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.status = Pager(id="status")
        self.steps = Rows(self._row, id="steps")
        self.details = Pager(id="details")
        self._search = SearchBox("search the evidence", id="search")
        self._monitor: RunMonitor | None = None
        self._following = True
        """Until the user moves it, the cursor follows the run and ends on its first failure."""
        self._unfolded: set[str] = set()
        """The scenarios that show their steps, if the run has several."""
        self._drawn: tuple[object, object] = None, None

    def compose_body(self) -> ComposeResult:
        self.status.can_focus = self._search.display = False
        yield self.status
        with Container(classes="split"):
            yield frame("Steps", self.steps, classes="pane master")
            yield frame("Details", self.details, self._search, id="step", classes="pane detail")

    def help_intro(self) -> Iterator[Line]:
        yield from paragraph(
            "During a run, the cursor follows it and the details stream the step's output. "
            "When it ends, the cursor is on the first failure. A scenario's own row has its "
            "layer table. With several scenarios, each is one row until you unfold it. Tab moves "
            "between the panes. The run continues while you use other pages."
        )
        yield BLANK
        yield from labelled(labels.RUNNING, "running", width=2)
        yield from labelled(labels.WAITING, "not started, or a step with no verdict", width=2)
        yield line(*labels.BADGES)

    def target_labels(self) -> list[Span]:
        if not (self._monitor and (run := self._monitor.result).id):
            return super().target_labels()
        is_rehearsal = Tier.REHEARSAL in run.tiers
        return BY_HAND if run.is_checklist else target_label_variants(run.target, is_rehearsal)

    def update(self) -> None:
        monitor = self.console.monitor
        if monitor is not self._monitor:
            self._monitor, self._following, self._unfolded = monitor, True, set()
            self.steps.show([])
            self._close_search()
        self.query_one(".split").display = bool(monitor and monitor.result.id)
        if monitor and monitor.result.id:
            self._show_outline(monitor)
            if self.focused is None:
                self.steps.focus()
        self.refresh_bindings()

    def tick(self) -> None:
        super().tick()
        self.status.show(self._status_lines(), keep_place=True)
        if self._monitor and self._monitor.in_progress:
            self.steps.refresh()
        self._show_details()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        monitor = self._monitor
        if action == "back" or action not in KEYS:
            return True
        if monitor is None:
            return False
        if action == "cancel_run":
            return monitor.cancellable
        if action == "follow":
            return monitor.in_progress
        if action == "rerun":
            return not monitor.in_progress and bool(monitor.to_rerun)
        if action == "next_problem":
            steps = (step for s in monitor.result.scenarios.values() for step in s.steps.values())
            return not monitor.in_progress and any(map(_is_problem, steps))
        if action == "unfold":
            return len(monitor.result.scenarios) > 1
        return True

    # Drawing

    def _row(self, item: OutlineItem, width: int) -> Spans:
        in_progress = bool(self._monitor and self._monitor.in_progress)
        pooled = bool(self._monitor and view.is_pooled(self._monitor.result))
        return view.outline_row(item, width, in_progress, self.console.now(), pooled=pooled)

    def _status_lines(self) -> list[Line]:
        console, monitor = self.console, self._monitor
        if monitor is None:
            start = f"Start one from the matrix ({console.key('show_matrix')})"
            earlier = f"open an earlier one from Runs ({console.key('show_runs')})"
            return [BLANK, heading("No run is open"), *paragraph(f"{start}, or {earlier}.")]
        problem = error_text(monitor.problem)
        if not monitor.result.id:
            return problem or [line((f"{labels.RUNNING} Starting…", "accent"))]
        cancelling = bool(monitor.job and monitor.job.cancelled)
        chosen = self.steps.current and self.steps.current.scenario
        return status(monitor.reader, console.history, chosen, cancelling, console.now()) + problem

    def _show_outline(self, monitor: RunMonitor, wanted: OutlineItem | None = None) -> None:
        """Redraw the outline. The cursor follows the run, goes to `wanted`, or stays."""
        run, before = monitor.result, self.steps.current
        if self._following:
            wanted = _item_to_follow(run, monitor.in_progress, before, self._unfolded)
        if wanted and wanted.step:
            self._unfolded.add(wanted.scenario.id)
        items = view.outline(run, self._unfolded if len(run.scenarios) > 1 else run.scenarios)
        key = (item := wanted or before) and item.key
        place = next((n for n, item in enumerate(items) if item.key == key), None)
        self.steps.show(items, place if wanted or place != self.steps.cursor else None)
        self._show_details()

    def _show_details(self) -> None:
        item, monitor = self.steps.current, self._monitor
        if item is None or monitor is None:
            return
        if monitor.in_progress and not item.stage and len(monitor.result.scenarios) > 1:
            item = _running_in(item.scenario) or item
        step = item.step
        state: object = (
            (step.finished, step.started, monitor.in_progress) if step else monitor.version
        )
        if live := bool(step and monitor.in_progress and view.is_running(step)):
            state = [_size(monitor, path) for path in step.writing] if step else None
        subject = monitor, item.key
        if (subject, state) != self._drawn:
            same = subject == self._drawn[0]
            was_live = isinstance(self._drawn[1], list)
            lines = view.detail(item, monitor.reader)
            self.details.show(lines, keep_place=same and live == was_live, tail=live)
            self._drawn = subject, state

    # Events and keys

    def on_moved(self) -> None:
        self._following = False
        self._show_details()

    def on_chosen(self) -> None:
        if (here := self.steps.current) and not here.stage and self.check_action("unfold", ()):
            self.action_unfold()
        else:
            self.action_zoom()

    def action_follow(self) -> None:
        self._following = True
        self.update()

    def action_next_problem(self, direction: int = 1) -> None:
        monitor, here = self._monitor, self.steps.current
        if monitor is None or here is None:
            return
        items = view.outline(monitor.result, monitor.result.scenarios)
        cursor = [item.key for item in items].index(here.key)
        around = (items[(cursor + direction * n) % len(items)] for n in range(1, len(items) + 1))
        if found := next((item for item in around if item.step and _is_problem(item.step)), None):
            self._following = False
            self._show_outline(monitor, found)
        else:
            self.console.toast("Nothing failed or was blocked.")

    def action_unfold(self) -> None:
        if self._monitor and (here := self.steps.current):
            self._following = False
            self._unfolded ^= {here.scenario.id}
            self._show_outline(self._monitor, OutlineItem(here.scenario))

    def action_previous_problem(self) -> None:
        self.action_next_problem(-1)

    def action_search(self) -> None:
        self._search.display = True
        self.set_focus(self._search)

    def on_input_changed(self, event: Input.Changed) -> None:
        self.details.search(event.value)
        self.action_next_match()

    def on_input_submitted(self) -> None:
        self.details.focus()

    def action_next_match(self, direction: int = 1) -> None:
        number, total = self.details.step_to_match(direction)
        found = f"match {number} of {total}" if total else "no match"
        self.query_one("#step").border_subtitle = found if self._search.value else ""

    def action_previous_match(self) -> None:
        self.action_next_match(-1)

    def action_back(self) -> None:
        if self._search.display:
            self._close_search()
        else:
            super().action_back()

    def _close_search(self) -> None:
        self._search.value, self._search.display = "", False
        self.focus_pane()

    def action_cancel_run(self) -> None:
        if self._monitor and self._monitor.job:
            self._monitor.job.cancel()
            self.action_follow()

    def action_rerun(self) -> None:
        if self._monitor:
            rerun(self.console, self._monitor)

    def action_copy_command(self) -> None:
        if monitor := self._monitor:
            self.console.copy_command(headless_words([*monitor.result.scenarios, *monitor.options]))


def _size(monitor: RunMonitor, path: str) -> int:
    with suppress(OSError):
        if file := monitor.reader.evidence_file(path):
            return file.stat().st_size
    return 0


def _is_problem(step: StepResult) -> bool:
    if step.kind is Kind.COLLECTOR or step.outcome.follows:
        return False
    return step.verdict in (Verdict.FAIL, Verdict.BLOCKED)


def _running_in(scenario: ScenarioResult) -> OutlineItem | None:
    step = view.current_step(scenario)
    return step and OutlineItem(scenario, step.stage, step)


def _item_to_follow(
    run: RunResult, in_progress: bool, before: OutlineItem | None, unfolded: set[str]
) -> OutlineItem | None:
    """The running step, staying with one scenario until it ends. Afterwards, the first failure."""
    scenarios = list(run.scenarios.values())
    if in_progress:
        running = filter(view.is_running, [before.scenario, *scenarios] if before else scenarios)
        if (scenario := next(running, None)) is None:
            return None
        shows_steps = scenario.id in unfolded or not scenarios[1:]
        return _running_in(scenario) if shows_steps else OutlineItem(scenario)
    for scenario in scenarios:
        if failed := [step for step in scenario.failures if _is_problem(step)]:
            return OutlineItem(scenario, failed[0].stage, failed[0])
    return OutlineItem(next((s for s in scenarios if s.verdict is not Verdict.PASS), scenarios[0]))
