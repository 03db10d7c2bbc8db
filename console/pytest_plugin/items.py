"""pytest's nodes: a file, a scenario that has checks in it, and a check."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from ...engine.enums import Verdict
from ...engine.frontend.commands.checks import ListedCheck
from ...engine.iterables import group_by
from ...engine.journal.results import ScenarioResult, StepResult
from .runs import Run


class CheckFile(pytest.File):
    """A file of a pack."""

    checks: Sequence[ListedCheck] = ()

    def collect(self) -> Iterator["ScenarioNode"]:
        for name, checks in group_by(self.checks, lambda check: check.scenario).items():
            node = ScenarioNode.from_parent(self, name=name)  # pyright: ignore[reportUnknownMemberType]
            node.checks = checks
            yield node


class ScenarioNode(pytest.Collector):
    """The checks that one scenario takes from one file."""

    checks: Sequence[ListedCheck] = ()

    def collect(self) -> Iterator["CheckItem"]:
        for check in self.checks:
            yield CheckItem.from_parent(self, name=check.name, check=check)  # pyright: ignore[reportUnknownMemberType]


class CheckItem(pytest.Item):
    """A check. As in pytest, one that could not run is an error, and so is a failed cleanup."""

    open_run: Callable[[ListedCheck], Run]
    """Set when the tests begin."""

    def __init__(self, *, check: ListedCheck, **options: Any) -> None:
        super().__init__(**options)  # pyright: ignore[reportUnknownMemberType]
        self.check = check
        self.run: Run | None = None
        self.result: tuple[ScenarioResult, StepResult] | None = None
        self.add_marker("seatrial")

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.check.line - 1, f"{self.check.scenario}::{self.name}"

    def setup(self) -> None:
        run = self.run = self.open_run(self.check)
        if (step := run.wait_for(self.check)) is None:
            why = run.job and run.job.errors()
            pytest.fail(why or "The run did not have this check. Has its pack changed?", False)
        scenario = run.result.scenarios[self.check.scenario]
        self.result = scenario, step
        self.user_properties += [("tier", scenario.tier_label), ("verdict", step.verdict.value)]
        if step.verdict in (Verdict.BLOCKED, Verdict.NOT_EXECUTED):
            if run.is_excused(scenario, step):
                pytest.skip(f"{step.verdict}: {step.outcome.message}")
            pytest.fail(run.explain(scenario, step), pytrace=False)

    def runtest(self) -> None:
        assert self.run and self.result
        run, (scenario, step) = self.run, self.result
        self.add_report_section("call", "evidence", run.evidence(step))
        if known := run.policy.known_entry(run.result, scenario, step):
            pytest.xfail(f"known failure: {known.issue}")
        if step.verdict is not Verdict.PASS:
            pytest.fail(run.explain(scenario, step), pytrace=False)

    def teardown(self) -> None:
        if self.run and self.run.job and not (self.run.unasked or self.run.job.cancelled):
            self.run.wait()
            if problems := self.run.unreported_problems():
                pytest.fail("\n\n".join(problems), pytrace=False)
