"""The Runs page."""

from collections.abc import Iterator
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Container

from ....engine.enums import Verdict
from ....engine.history.comparison import Comparison
from ....engine.history.runs import MAX_RUNS, PastRun
from ...views import labels
from ...views import run as view
from ...views.comparison import comparison_view
from ...views.text import (
    BLANK,
    Block,
    Line,
    Spans,
    error_text,
    fit,
    heading,
    labelled,
    line,
    paragraph,
    spans,
)
from ..keymap import bindings
from ..widgets.form import frame
from ..widgets.pager import Pager
from ..widgets.rows import Rows
from .page import Page

_STARTED, _VERDICT, _TIER = 13, 16, 14
_MOST_SCENARIOS = 20
_MARK = "◂"


class RunsPage(Page):
    """Lists earlier runs, with the summary of one or its comparison with another."""

    HEADING = "Runs"
    AUTO_FOCUS = "#runs"
    BINDINGS = bindings("open_run", "compare_runs", "mark_run", "zoom", "reload", "back")

    def __init__(self) -> None:
        super().__init__()
        self.runs = Rows(self._row, id="runs")
        self.summary = Pager()
        self._comparing = False
        self._marked: Path | None = None
        """The run that others are compared with."""
        titles = ("Started", _STARTED), ("Verdict", _VERDICT), ("Tier", _TIER)
        self.runs.heading = [spans(("".join(fit(*title) for title in titles) + "What", "muted"))]

    def compose_body(self) -> ComposeResult:
        with Container(classes="split"):
            yield frame("Runs", self.runs, id="history", classes="pane master")
            yield frame("", self.summary, id="about", classes="pane detail")

    def help_intro(self) -> Iterator[Line]:
        yield from paragraph(
            f"The newest {MAX_RUNS} runs in the output folder, from the console or the command "
            "line. To see a run from elsewhere, such as a CI artifact, use `seatrial open FOLDER`. "
            f"A {labels.ALTERED} marks one that ran with a fault, or only in part. A comparison is "
            "with the marked run, or else with the previous run that shares a scenario."
        )

    def on_screen_resume(self) -> None:
        self.console.read_history()

    def update(self) -> None:
        before, runs = self.runs.current, self.console.history.runs
        folders = [run.folder for run in runs]
        at_rest = before and self.runs.cursor and before.folder in folders
        self.runs.show(runs, folders.index(before.folder) if before and at_rest else 0)
        self.query_one("#history").border_subtitle = labels.plural(len(runs), "run")
        self.on_moved()

    def on_moved(self) -> None:
        run = self.runs.current
        comparing = self._comparing and run is not None
        self.query_one("#about").border_title = "Comparison" if comparing else "Summary"
        self.summary.show(self._comparison(run) if run and comparing else self._summary(run))

    def _comparison(self, run: PastRun) -> Iterator[Block]:
        runs = self.console.history.runs
        marked = [each for each in runs if each.folder == self._marked]
        older = runs[[each.folder for each in runs].index(run.folder) + 1 :]
        alike = [each for each in older if each.result.scenarios.keys() & run.result.scenarios]
        other = next(iter(marked or alike), None)
        if damage := run.damage or (other.damage if other else ""):
            yield from error_text(damage)
        elif other is None:
            mark = self.console.key("mark_run")
            yield from paragraph(f"No earlier run shares a scenario. Mark one with {mark}.")
        elif other.folder == run.folder:
            yield from paragraph("This run is marked. Move to another to compare them.")
        else:
            pair = sorted((other.result, run.result), key=lambda result: result.order)
            yield from comparison_view(Comparison(*pair))

    def _row(self, run: PastRun, width: int) -> Spans:
        if run.folder != self._marked:
            return _row(run, width)
        (started, _), *rest = _row(run, width)
        return [(started[:-2], "found"), (started[-2:].replace("  ", f"{_MARK} "), "accent"), *rest]

    def _summary(self, run: PastRun | None) -> Iterator[Block]:
        if run is None:
            console = self.console
            yield heading("No runs yet")
            yield from paragraph(
                f"Go to the matrix ({console.key('show_matrix')}) and press {console.key('launch')}"
                f" on a scenario. Runs go to {console.request.out_folder}."
            )
            return
        yield from labelled("run", run.folder.name)
        yield from labelled("damaged", run.damage, Verdict.FAIL)
        if run.result.id and not run.in_progress:
            yield from labelled("ended", view.ending(run.result))
        yield from labelled("target", run.result.target)
        yield from labelled("fault", ", ".join(run.result.faults))
        for scenario in list(run.result.scenarios.values())[:_MOST_SCENARIOS]:
            title = line((scenario.id, "title"), (f"  tier {scenario.tier_label}", "muted"))
            yield from (BLANK, title, *view.layer_table(scenario, run.in_progress))

    def action_open_run(self) -> None:
        if run := self.runs.current:
            self.console.open_run(run.folder)

    on_chosen = action_open_run

    def action_compare_runs(self) -> None:
        self._comparing = not self._comparing
        self.on_moved()

    def action_mark_run(self) -> None:
        if run := self.runs.current:
            self._marked = None if run.folder == self._marked else run.folder
            self._comparing = self._marked is not None
            self.runs.refresh()
            self.on_moved()


def _row(run: PastRun, width: int) -> Spans:
    result = run.result
    if run.damage:
        return spans((f"{run.folder.name} cannot be read", "muted"))
    text, role = labels.IN_PROGRESS if run.in_progress else labels.badge(result.verdict)
    altered = result.faults or any(each.plan.get("altered") for each in result.scenarios.values())
    tier = result.tiers[0] if len(result.tiers) == 1 else "mixed"
    qualified = (labels.short_tier_label(s) for s in result.scenarios.values() if s.qualifier)
    tier = next(qualified, tier)
    what = labels.plural(len(result.scenarios), "scenario")
    family, *others = {name.rpartition("__")[0] for name in result.scenarios} or {""}
    if family and not others:
        what = f"{len(result.scenarios)} of {family}"
    room = width - _STARTED - _VERDICT - _TIER
    if len(result.scenarios) == 1:
        [scenario] = result.scenarios.values()
        names = (scenario.id, *scenario.plan["aliases"])
        what = next((name for name in names if len(name) <= room), min(names, key=len))
    return spans(
        fit(labels.format_time(result.started).partition("-")[2], _STARTED),
        (fit(text, _VERDICT), role),
        fit(tier + (labels.ALTERED if altered else ""), _TIER),
        fit(what, room),
    )
