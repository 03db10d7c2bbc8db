"""The History page."""

from collections.abc import Iterator
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widget import Widget

from ....engine.enums import Verdict
from ....engine.history.comparison import Comparison
from ....engine.history.groups import step_of
from ....engine.history.runs import MAX_RUNS, PastRun
from ....engine.history.triage import Finding, Triage
from ....engine.journal.reader import JournalReader
from ...views import history as view
from ...views import labels
from ...views.comparison import comparison_view
from ...views.run import ending
from ...views.run_details import evidence_view, layer_table
from ...views.text import BLANK, Block, Line, Spans, error_text, heading, labelled, line, paragraph
from ..keymap import bindings
from ..widgets.form import frame, set_title
from ..widgets.pager import Note, Pager
from ..widgets.rows import Cards, Moved, Rows
from .failure_actions import FAILURE_KEYS, FailurePage

_MOST_SCENARIOS = 40


class HistoryPage(FailurePage):
    """Lists earlier runs, with the triage of one, and its summary or a comparison."""

    HEADING = "History"
    AUTO_FOCUS = "#runs"
    BINDINGS = bindings(
        *("open_run", "next_pane", *FAILURE_KEYS, "compare_runs", "mark_run"),
        *("zoom", "reload", "back"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.runs = Rows(self._row, id="runs")
        self.runs.make_heading = view.runs_heading
        self.groups = Cards(view.group_card, height=view.CARD_HEIGHT, id="groups")
        self.summary, self._intro = Pager(), Note()
        self._comparing = False
        self._zoomed_from: Widget | None = None
        self._rows: dict[object, Spans] = {}
        """Those drawn since the last update, as counting a large run's checks is slow."""
        self._marked: Path | None = None
        """The run that others are compared with."""

    def compose_body(self) -> ComposeResult:
        yield frame("Runs", self.runs, id="history", classes="pane master")
        with Horizontal(id="below"):
            yield frame("Triage", self._intro, self.groups, id="triage", classes="pane master")
            yield frame("", self.summary, id="about", classes="pane detail")

    def help_intro(self) -> Iterator[Line]:
        yield from paragraph(
            f"The newest {MAX_RUNS} runs in the output folder. Below them is the triage of the run "
            "under the cursor: its failures, grouped by cause and judged against the earlier runs "
            "on its target. A group is new, ongoing, flaky or known. A comparison is with the "
            "marked run, or else with the previous run that shares a scenario."
        )

    def on_screen_resume(self) -> None:
        self.console.read_history()

    def update(self) -> None:
        self._rows = {}
        before, runs = self.runs.current, self.console.history.runs
        folders = [run.folder for run in runs]
        at_rest = before and (self.runs.cursor or self._in_groups) and before.folder in folders
        self.runs.show(runs, folders.index(before.folder) if before and at_rest else 0)
        self.query_one("#history").border_subtitle = labels.plural(len(runs), "run")
        group = self.groups.current
        self._show_triage(group.row.summary if group and at_rest else "")

    @property
    def _in_groups(self) -> bool:
        return self.focused is self.groups

    @property
    def finding(self) -> Finding | None:
        return self.groups.current.finding if self.groups.current and not self._comparing else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "next_pane":
            return bool(self.groups.items) and not (self._comparing or self.has_class("zoomed"))
        if action in ("open_run", "compare_runs", "mark_run"):
            return bool(self.runs.items)
        return super().check_action(action, parameters)

    def key_labels(self) -> dict[str, str]:
        return {
            "next_pane": "runs" if self._in_groups else "failures",
            "zoom": "details",
        }

    # Drawing

    def _triage_of(self, run: PastRun | None) -> Triage | None:
        has_ended = run and not (run.damage or run.in_progress)
        return self.console.triage_of(run.folder) if run and has_ended else None

    def _row(self, run: PastRun, width: int) -> Spans:
        is_marked = run.folder == self._marked
        if (key := (run.folder, width, is_marked)) not in self._rows:
            triage = self._triage_of(run) if run.result.verdict is Verdict.FAIL else None
            self._rows[key] = view.run_row(run, triage, width, self.console.now(), is_marked)
        return self._rows[key]

    def _show_triage(self, summary: str = "") -> None:
        """The cursor goes to the group that has this summary, or else to the first."""
        run = self.runs.current
        groups = (
            view.groups_of(triage, self.console.now()) if (triage := self._triage_of(run)) else []
        )
        places = (place for place, group in enumerate(groups) if group.row.summary == summary)
        self.groups.show(groups, next(places, 0))
        if run and triage:
            set_title(self.query_one("#triage"), view.triage_title(triage))
            self._intro.say([view.triage_intro(run.result, triage)])
        self.set_class(self._comparing or not groups, "no-triage")
        if self.has_class("no-triage") and self._in_groups:
            self.set_focus(self.runs)
        self._show_details()

    def _show_details(self) -> None:
        run, group = self.runs.current, self.groups.current
        if run and self._comparing:
            title, blocks = "Comparison", self._comparison(run)
        elif run and group and self._in_groups:
            title, blocks = "Details", _group_details(run, group)
        else:
            title, blocks = "Summary", self._summary(run)
        set_title(self.query_one("#about"), title)
        self.summary.show(blocks)

    def on_moved(self, event: Moved) -> None:
        if event.rows is self.runs:
            self._show_triage()
        else:
            self._show_details()

    def on_descendant_focus(self) -> None:
        if self.focused is not self.summary:
            self._show_details()

    def _comparison(self, run: PastRun) -> Iterator[Block]:
        runs = self.runs.items
        marked = [each for each in runs if each.folder == self._marked]
        older = runs[self.runs.cursor + 1 :]
        alike = [each for each in older if each.result.scenarios.keys() & run.result.scenarios]
        other = next(iter(marked or alike), None)
        if damage := run.damage or (other.damage if other else ""):
            yield from error_text(damage)
        elif other is None:
            mark = self.console.key("mark_run")
            yield from paragraph(f"No earlier run shares a scenario. Choose one with {mark}.")
        elif other.folder == run.folder:
            yield from paragraph("Move to another run to compare it with this one.")
        else:
            pair = sorted((other.result, run.result), key=lambda result: result.order)
            yield from comparison_view(Comparison(*pair))

    def _summary(self, run: PastRun | None) -> Iterator[Block]:
        if run is None and self.console.is_reading_history:
            yield from paragraph(labels.READING, "muted")
            return
        if run is None:
            console = self.console
            yield heading("No runs yet")
            yield from paragraph(
                f"Go to the matrix ({console.key('show_matrix')}) and press {console.key('launch')}"
                f" on a scenario. Runs go to {console.request.out_folder}."
            )
            return
        has_ended = run.result.id and not run.in_progress
        yield from labelled(
            "run", run.folder.name + (f", {ending(run.result)}" if has_ended else "")
        )
        yield from labelled("damaged", run.damage, Verdict.FAIL)
        yield from labelled("target", run.result.target)
        yield from view.notes_view(self._triage_of(run))
        scenarios = sorted(run.result.scenarios.values(), key=lambda s: s.verdict is Verdict.PASS)
        for scenario in scenarios[:_MOST_SCENARIOS]:
            title = line((scenario.id, "title"), (f"  tier {scenario.tier_label}", "muted"))
            yield from (BLANK, title, *layer_table(scenario, run.in_progress))

    # Keys

    def action_next_pane(self) -> None:
        self.set_focus(self.runs if self._in_groups else self.groups)

    def action_open_run(self) -> None:
        if self._in_groups and (finding := self.finding):
            last = finding.trend.streaks[-1][-1]
            assert last.failure is not None
            self.console.open_run(last.run.folder, (last.failure.scenario, last.failure.number))
        elif run := self.runs.current:
            self.console.open_run(run.folder)

    on_chosen = action_open_run

    def action_compare_runs(self) -> None:
        self._comparing = not self._comparing
        self._show_triage()

    def action_mark_run(self) -> None:
        if run := self.runs.current:
            self._marked = None if run.folder == self._marked else run.folder
            self._comparing = self._marked is not None
            self.runs.refresh()
            self._show_triage()

    def action_zoom(self) -> None:
        is_leaving = self.has_class("zoomed")
        if not is_leaving:
            self._zoomed_from = self.focused
        self.toggle_class("zoomed")
        self.set_focus(self._zoomed_from if is_leaving else self.summary)

    def action_back(self) -> None:
        if self.has_class("zoomed"):
            self.action_zoom()
        elif self.focused is not self.runs:
            self.set_focus(self.runs)
        elif self._comparing:
            self._comparing, self._marked = False, None
            self.runs.refresh()
            self._show_triage()
        else:
            self.console.go_back()


def _group_details(run: PastRun, group: view.Group) -> Iterator[Line]:
    yield from view.group_details(group)
    if (finding := group.finding) and finding.in_this_run:
        yield from evidence_view(
            step_of(run.result, finding.group.first), JournalReader(run.folder)
        )
