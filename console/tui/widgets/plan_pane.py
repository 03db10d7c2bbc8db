"""The plan of one scenario, beside the matrix."""

from collections.abc import Callable, Iterable, Iterator

from textual.app import ComposeResult
from textual.containers import Vertical

from ....engine.authoring.plan_document import ScenarioDocument, steps_in
from ....engine.enums import Verdict
from ....engine.history.runs import LastResult
from ...views.plan_tree import PlanRow, plan_nodes, plan_row, row_details, wrapped_rows
from ...views.text import Line
from ...views.tree import Node
from .form import frame, set_title
from .pager import Note, Pager
from .rows import Moved
from .tree import Tree


class PlanTree(Tree[PlanRow]):
    """The plan's rows. While it `wraps`, a long text goes on below its step."""

    wraps = False

    def toggle_wrap(self) -> None:
        """Switch between whole texts and one row for each step."""
        self.wraps = not self.wraps
        self.show_nodes(self.nodes)

    def on_resize(self) -> None:
        if self.wraps:
            self.measure()
            self.show_nodes(self.nodes)

    def action_move(self, by: int) -> None:
        """The cursor rests only on a step's first row."""
        stops = [n for n, node in enumerate(self.items) if not node.value.is_continuation] or [0]
        goal = self.cursor + by
        before = max((n for n in stops if n <= goal), default=0)
        after = min((n for n in stops if n >= goal), default=before)
        super().action_move((after if before == self.cursor and by == 1 else before) - self.cursor)

    def _unfolded(self) -> Iterator[Node[PlanRow]]:
        for node in super()._unfolded():
            # Two columns are for a scrollbar, which the added rows may bring.
            width = self.room - self._indent * node.depth - 2
            rows = wrapped_rows(node.value, width) if self.wraps else [node.value]
            yield from (node._replace(value=row) for row in rows)


class PlanPane(Vertical):
    """A few lines of status, the plan as a tree, and the details of the row under its cursor."""

    def __init__(self) -> None:
        super().__init__(classes="detail")
        self.status, self.details = Note(), Pager()
        self.steps = PlanTree(lambda row, width: plan_row(row, width, self._verdicts), id="plan")
        self._frame = frame("Plan", self.status, self.steps, classes="pane", id="plan-frame")
        self.plan: ScenarioDocument | None = None
        self._verdicts: dict[str, Verdict] = {}
        self._about: Callable[[], Iterable[Line]] = list

    def compose(self) -> ComposeResult:
        self.details.can_focus = False
        yield self._frame
        yield frame("Details", self.details, classes="pane", id="plan-details")

    def show_plan(
        self,
        plan: ScenarioDocument,
        status: Iterable[Line],
        about: Callable[[], Iterable[Line]],
        last: LastResult | None,
    ) -> None:
        """Show a plan. `about` gives the details of the scenario as a whole."""
        steps = last.scenario.counted_steps if last else ()
        self._verdicts, self._about = {step.id: step.verdict for step in steps}, about
        self.status.say(status)
        if plan != self.plan:
            is_same = self.plan is not None and self.plan["id"] == plan["id"]
            self.plan, self.steps.folded = plan, self.steps.folded if is_same else {}
            self.steps.show_nodes(plan_nodes(plan), None if is_same else "about")
            set_title(self._frame, plan["id"])
        self.steps.refresh()
        self._show_details()

    def show_text(self, title: str, lines: Iterable[Line]) -> None:
        """Show a text where there is no plan."""
        self.plan, self._about = None, list
        set_title(self._frame, title)
        self.status.say(lines)
        self.steps.show_nodes([])
        self._show_details()

    def go_to(self, step_id: str) -> None:
        """Move the cursor to a step."""
        numbers = (
            s["number"] for s in (steps_in(self.plan) if self.plan else ()) if s["id"] == step_id
        )
        self.steps.show_nodes(self.steps.nodes, next(numbers, None))
        self._show_details()

    @property
    def detail_lines(self) -> Iterable[Line]:
        """The details of the row under the cursor."""
        row = self.steps.value
        return row_details(row) if row and (row.step or row.steps) else self._about()

    def _show_details(self) -> None:
        self.details.show(self.detail_lines)

    def on_moved(self, event: Moved) -> None:
        event.stop()
        self._show_details()
