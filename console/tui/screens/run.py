"""The Run page."""

import asyncio
from collections.abc import Hashable, Iterator
from contextlib import suppress
from pathlib import Path

from textual import work
from textual.app import ComposeResult
from textual.containers import Container
from textual.widgets import Input

from ....engine.enums import Kind, Tier
from ....engine.frontend.rerun import worst_scenarios
from ....engine.history.triage import Finding
from ....engine.journal.evidence_search import steps_with_text
from ....engine.journal.results import StepResult
from ...views import labels
from ...views import run as view
from ...views.checklist import BY_HAND
from ...views.history import Group, groups_by_place
from ...views.pair_grid import pairs_view
from ...views.run import OutlineItem, Place
from ...views.run_details import evidence_files, scenario_details, step_details
from ...views.run_status import final_status, live_status
from ...views.tabs import target_label_variants
from ...views.text import BLANK, Line, Span, Spans, error_text, heading, labelled, line, paragraph
from .. import programs
from ..jobs import RunMonitor, headless_words
from ..keymap import KEYS, bindings
from ..widgets.form import SearchBox, frame, set_title
from ..widgets.pager import Note, Pager
from ..widgets.tree import Tree
from .failure_actions import FAILURE_KEYS, FailurePage
from .rerun import rerun

_TYPING_SECONDS = 0.15
_FEW_ROWS = 5
_REPORT = "report.html"


class RunPage(FailurePage):
    """Shows the console's current run: live while it is going, and then its result."""

    HEADING = "Run"
    AUTO_FOCUS = "#steps"
    BINDINGS = bindings(
        *("cancel_run", "follow", "next_match", "unfold", "only_failures", "search", "rerun"),
        *("run_check", "open_shell", *FAILURE_KEYS, "edit_source", "page_evidence", "open_report"),
        *("next_problem", "previous_problem", "previous_match", "zoom", "copy_command", "back"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.status, self.details = Note(id="status"), Pager(id="details")
        self.steps = Tree(self._row, id="steps")
        self._search = SearchBox("search all of this run's evidence", id="search")
        self._monitor: RunMonitor | None = None
        self._following = True
        """Until the user moves it, the cursor follows the run and ends on its first failure."""
        self._only_failures: bool | None = None
        """Until the user chooses, a narrow screen has room only for a finished run's failures."""
        self._found: set[Place] = set()
        """The steps whose evidence has the text that is searched for."""
        self._problems: list[Place] = []
        self._groups: dict[Hashable, Group] = {}
        """The triage's group for each failure's place."""
        self._drawn: tuple[object, object, bool] = None, None, False

    def compose_body(self) -> ComposeResult:
        self._search.display = False
        yield self.status
        with Container(classes="split"):
            yield frame("Steps", self.steps, id="outline-pane", classes="pane master")
            yield frame("Details", self.details, self._search, id="step", classes="pane detail")

    def help_intro(self) -> Iterator[Line]:
        yield from paragraph(
            "During a run, the cursor follows it and the details stream the step's output. When it "
            "ends, the cursor is on the first failure. A scenario's own row has its layer table. "
            "Tab moves between the panes. The run continues while you use other pages."
        )
        yield BLANK
        yield line(*labels.BADGES, labels.IN_PROGRESS)
        yield from labelled(labels.WAITING, "not started, or a step with no verdict", width=2)

    def target_labels(self) -> list[Span]:
        if not (self._monitor and (run := self._monitor.result).id):
            return super().target_labels()
        if Tier.REHEARSAL in run.tiers:  # the status says what that means
            return [(f"target {run.target}", "muted"), (run.target, "muted")]
        return BY_HAND if run.is_checklist else target_label_variants(run.target, rehearsal=False)

    def update(self) -> None:
        if self.console.monitor is None and self.console.history.runs:
            self.console.open_run(self.console.history.runs[0].folder)
        monitor = self.console.monitor
        if monitor is not self._monitor:
            self._monitor, self._following, self._only_failures = monitor, True, None
            self.steps.folded = {}
            self.steps.show_nodes([])
            self.remove_class("zoomed")
            self._close_search()
        self.query_one(".split").display = bool(monitor and monitor.result.id)
        if monitor:
            has_ended = monitor.result.id and not monitor.in_progress
            triage = self.console.triage_of(monitor.reader.folder) if has_ended else None
            self._groups = dict(groups_by_place(triage, self.console.now())) if triage else {}
            self._problems = view.problems(monitor.result)
        self._show_outline()
        if self.focused is None and self.steps.items:
            self.steps.focus()

    def go_to(self, place: Place) -> None:
        """Put the cursor on a step, or on a scenario's first failure."""
        self.update()
        if self._monitor and (scenario := self._monitor.result.scenarios.get(place[0])):
            place = place if place[1] else view.first_problem([scenario])
            self._following = False
            self._only_failures = self._only_failures if place[1] else False
            self._show_outline(place)

    def tick(self) -> None:
        super().tick()
        self.status.say(self._status_lines())
        if self._monitor and self._monitor.in_progress:
            self.steps.refresh()
        self._show_details()

    @property
    def _step(self) -> StepResult | None:
        return self.steps.value.step if self.steps.value else None

    @property
    def finding(self) -> Finding | None:
        return group.finding if (group := self._groups.get(self.steps.key)) else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        monitor, step, item = self._monitor, self._step, self.steps.value
        if action == "back" or action not in KEYS:
            return True
        if monitor is None:
            return False
        match action:
            case "cancel_run":
                return monitor.cancellable
            case "follow":
                return monitor.in_progress
            case "rerun":
                return bool(monitor.result.id) and not monitor.in_progress
            case "run_check":
                is_check = step and step.kind is Kind.CHECK and not step.manual
                # That one probes the state after its suite, so alone it would prove nothing.
                stands_alone = step and step.id != f"{step.suite}.state-intact"
                return bool(is_check and stands_alone) and not monitor.in_progress
            case "next_problem" | "previous_problem" | "only_failures":
                return bool(self._problems)
            case "next_match" | "previous_match":
                return bool(self._search.value)
            case "edit_source":
                return bool(step and not step.manual)
            case "page_evidence":
                return bool(step and (step.evidence or step.writing))
            case "open_report":
                return not monitor.in_progress and (monitor.reader.folder / _REPORT).is_file()
            case "open_shell":
                return bool(item and item.scenario.kept) and not monitor.in_progress
            case _:
                return item is not None and super().check_action(action, parameters)

    def key_labels(self) -> dict[str, str]:
        is_zoomed, is_step = self.has_class("zoomed"), self._step is not None
        return {
            "unfold": "" if is_zoomed else "full screen" if is_step else "fold",
            "only_failures": "all steps" if self._shows_only_failures else "failures only",
            "run_check": "rerun check",
            "next_problem": "next failure" if self._problems[1:] else "",
            "zoom": "",
        }

    # Drawing

    def _row(self, item: OutlineItem, width: int) -> Spans:
        assert self._monitor is not None
        now = self.console.now() if self._monitor.in_progress else None
        return view.outline_row(item, width, self._monitor.result, now)

    def _status_lines(self) -> list[Line]:
        console, monitor = self.console, self._monitor
        if monitor is None:
            start = f"Start one from the matrix ({console.key('show_matrix')})."
            return [BLANK, heading("No runs yet"), *paragraph(start)]
        problem = error_text(monitor.problem)
        if not monitor.result.id:
            return problem or [line((" Starting… ", "tab"))]
        if not monitor.in_progress:
            return final_status(monitor.result, console.now()) + problem
        lines = live_status(
            monitor.result,
            console.history,
            self.steps.value.scenario if self.steps.value else None,
            is_cancelling=bool(monitor.job and monitor.job.cancelled),
            now=console.now(),
            width=console.size.width - 4,
        )
        return [*lines, *problem]

    @property
    def _shows_only_failures(self) -> bool:
        has_ended = bool(self._monitor and not self._monitor.in_progress)
        usual = has_ended and self.is_narrow
        return (usual if self._only_failures is None else self._only_failures) and bool(
            self._problems
        )

    def _show_outline(self, go_to: Place | None = None) -> None:
        """Redraw the tree. The cursor follows the run, goes to that place, or stays."""
        if not (self._monitor and (run := self._monitor.result).id):
            return
        if self._found:
            title = f"Found in {labels.plural(len(self._found), 'step')}"
            nodes = view.outline(run, lambda scenario, s: (scenario.id, s.number) in self._found)
        elif self._shows_only_failures:
            title, nodes = "Failures", view.outline(run, lambda _, step: view.is_problem(step))
        else:
            title, nodes = "Steps", view.outline(run)
        set_title(self.query_one("#outline-pane"), title)
        self.set_class(len(nodes) <= _FEW_ROWS, "few-steps")
        self.steps.show_nodes(
            nodes, self._place_to_follow(self._monitor) if self._following else go_to
        )
        self._show_details()

    def _place_to_follow(self, monitor: RunMonitor) -> Place | None:
        """The running step, staying with one scenario until it ends. Then the first failure."""
        scenarios = list(monitor.result.scenarios.values())
        if not monitor.in_progress:
            return view.first_problem(scenarios)
        before = [self.steps.value.scenario] if self.steps.value else []
        if (scenario := next(filter(view.is_running, [*before, *scenarios]), None)) is None:
            return None
        if self.steps.folded.get((scenario.id, 0), len(scenarios) > 1):
            return scenario.id, 0
        return (scenario.id, step.number) if (step := view.current_step(scenario)) else None

    def _show_details(self) -> None:
        item, monitor = self.steps.value, self._monitor
        if item is None or monitor is None:
            return
        step, reader = item.step, monitor.reader
        if monitor.in_progress and not item.phase and len(monitor.result.scenarios) > 1:
            step = view.current_step(item.scenario)
        row = group.row if (group := self._groups.get(self.steps.key)) else None
        query = self._search.value if self._found else ""
        state = (
            (step.finished, step.started, monitor.in_progress, row, query)
            if step
            else monitor.version
        )
        if is_live := bool(step and monitor.in_progress and view.is_running(step)):
            state = list(map(_size, evidence_files(step, reader))) if step else None
        subject = monitor, item.scenario.id, step and step.number
        if (subject, state, is_live) != self._drawn:
            is_same = (subject, is_live) == self._drawn[::2]
            if step:
                blocks = step_details(step, reader, row, query)
            elif item.phase == view.PAIRS:
                blocks = pairs_view(item.scenario)
            else:
                blocks = scenario_details(item.scenario, reader)
            self.details.show(blocks, keep_place=is_same, tail=is_live)
            self._drawn = subject, state, is_live

    # Moving

    def on_moved(self) -> None:
        self._following = False
        self._show_details()
        if self._found:
            self.action_next_match()

    def action_unfold(self) -> None:
        if self.has_class("zoomed") or not self.steps.toggle():
            self.action_zoom()

    on_chosen = action_unfold

    def action_follow(self) -> None:
        self._following = True
        self.update()

    def action_only_failures(self) -> None:
        self._only_failures, self._following = not self._shows_only_failures, False
        here, problems = self.steps.key, self._problems
        self._show_outline(next((place for place in problems if place == here), problems[0]))

    def action_next_problem(self, direction: int = 1) -> None:
        self._go_to_next(set(self._problems), direction)

    def action_previous_problem(self) -> None:
        self.action_next_problem(-1)

    def _go_to_next(self, places: set[Place], direction: int) -> None:
        keys = [node.key for node in self.steps.nodes]
        cursor = keys.index(self.steps.key)
        around = (keys[(cursor + direction * n) % len(keys)] for n in range(1, len(keys) + 1))
        self._following = False
        self.steps.show_nodes(self.steps.nodes, next(filter(places.__contains__, around), None))
        self._show_details()

    # Searching

    def action_search(self) -> None:
        self._search.display = True
        self.set_focus(self._search)

    def on_input_changed(self, event: Input.Changed) -> None:
        self.details.search(event.value)
        self._search_all(event.value)

    @work(exclusive=True)
    async def _search_all(self, text: str) -> None:
        if not (text and self._monitor):
            self._found = set()
        else:
            await asyncio.sleep(_TYPING_SECONDS)
            found = await asyncio.to_thread(steps_with_text, self._monitor.reader, text)
            self._found, self._following = set(found), False
            self._show_outline(None if self.steps.key in self._found else next(iter(found), None))
        self._show_outline()
        self._show_match(*self.details.step_to_match(1))

    def on_input_submitted(self) -> None:
        self.focus_pane()

    def action_next_match(self, direction: int = 1) -> None:
        if self.details.is_at_last_match(direction) and self._found - {self.steps.key}:
            self._go_to_next(self._found, direction)
        self._show_match(*self.details.step_to_match(direction))

    def action_previous_match(self) -> None:
        self.action_next_match(-1)

    def _show_match(self, number: int, total: int) -> None:
        found = f"match {number} of {total} in this step" if total else "no match"
        self.query_one("#step").border_subtitle = found if self._search.value else ""

    def _close_search(self) -> None:
        self._search.value, self._search.display, self._found = "", False, set()
        self.focus_pane()

    def action_back(self) -> None:
        if self._search.display:
            self._close_search()
        elif self.focused is self.details and not self.has_class("zoomed"):
            self.focus_pane()
        else:
            super().action_back()

    # Acting

    def action_cancel_run(self) -> None:
        if self._monitor and self._monitor.job:
            self._monitor.job.cancel()
            self.action_follow()

    def action_rerun(self) -> None:
        if monitor := self._monitor:
            rerun(self.console, monitor, worst_scenarios(monitor.result))

    def action_run_check(self) -> None:
        if self._monitor and (item := self.steps.value) and item.step:
            rerun(self.console, self._monitor, [item.scenario], item.step.id)

    def action_copy_command(self) -> None:
        if monitor := self._monitor:
            self.console.copy_command(headless_words([*monitor.result.scenarios, *monitor.options]))

    def action_edit_source(self) -> None:
        if (item := self.steps.value) and (step := item.step):
            programs.edit_step(self.console, item.scenario.id, step.id, step.outcome.source)

    def action_page_evidence(self) -> None:
        if self._monitor and self._step:
            programs.page_files(self.console, evidence_files(self._step, self._monitor.reader))

    def action_open_report(self) -> None:
        if self._monitor and (file := self._monitor.reader.evidence_file(_REPORT)):
            programs.browse(self.console, file)

    def action_open_shell(self) -> None:
        if item := self.steps.value:
            words = ["shell", "--", item.scenario.kept, item.scenario.id]
            programs.run_seatrial(self.console, words, always_pause=False)


def _size(file: Path) -> int:
    with suppress(OSError):
        return file.stat().st_size
    return 0
