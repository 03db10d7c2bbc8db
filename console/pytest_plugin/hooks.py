"""What pytest calls when `--seatrial` is given."""

import os
import shlex
from collections.abc import Generator, Sequence
from pathlib import Path

import pytest

from ...engine.enums import Tier, Verdict
from ...engine.errors import UsageError
from ...engine.frontend.commands.checks import ListedCheck
from ...engine.iterables import group_by
from ...engine.reports.layer_table import TIER_MEANINGS
from .items import CheckFile, CheckItem
from .listing import Listing, read_listing
from .runs import Run


class Hooks:
    """Adds the selection's checks to pytest's tests, and runs just those that remain selected."""

    def __init__(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", "seatrial: a check of a seatrial scenario")
        self._config = config
        self._arguments: list[str] = []
        self._listing = Listing([], "", [], False)
        self._named: list[ListedCheck] = []
        self._runs: list[Run] = []
        if config.getoption("dist", "no") != "no" and not config.getoption("collectonly"):
            raise pytest.UsageError(
                "--seatrial cannot be spread over pytest-xdist's workers, which would each set up "
                "every scenario. Add -n0, and give seatrial's own --jobs in the selection."
            )

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> bool:
        config = self._config
        try:
            given: list[str] = config.option.seatrial
            self._arguments = [word for text in given for word in shlex.split(text)]
            self._listing = read_listing(self._arguments)
        except (UsageError, ValueError) as error:
            raise pytest.UsageError(str(error)) from None
        has_paths = config.args_source is pytest.Config.ArgsSource.ARGS
        named = {word: self._named_by(word) for word in config.args if has_paths}
        # Files and node IDs narrow the checks, as they narrow any tests. Folders do not.
        is_narrowed = any(not Path(word).is_dir() for word in named)
        chosen = {check for checks in named.values() for check in checks}
        self._named = [c for c in self._listing.checks if c in chosen or not is_narrowed]
        is_typed = any(word.startswith("--seatrial") for word in config.invocation_params.args)
        others = [word for word in config.args if not named.get(word)]
        session.perform_collect(others if has_paths or not is_typed else [])
        return True

    def _named_by(self, argument: str) -> list[ListedCheck]:
        path, *names = argument.split("::")
        files = {str((f / path).resolve()) for f in (Path.cwd(), self._config.rootpath)}
        return [
            check
            for check in self._listing.checks
            if check.file in files and [check.scenario, check.name][: len(names)] == names
        ]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None]:
        found: dict[ListedCheck, CheckItem] = {}
        for file, checks in group_by(self._named, lambda check: check.file).items():
            nodeid = os.path.relpath(file, self._config.rootpath)
            node = CheckFile.from_parent(session, path=Path(file), nodeid=nodeid)  # pyright: ignore[reportUnknownMemberType]
            node.checks = checks
            found |= {i.check: i for i in session.genitems(node) if isinstance(i, CheckItem)}
        items += [found[check] for check in self._named if check in found]
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        items = [item for item in session.items if isinstance(item, CheckItem)]
        self._runs = self._plan_runs([item.check for item in items])
        run_of = {check: run for run in self._runs for check in run.unasked}

        def open_run(check: ListedCheck) -> Run:
            for other in self._runs:  # a target takes one run at a time
                if other is not run_of[check] and not run_of[check].job:
                    other.wait()
            return run_of[check]

        for item in items:
            item.open_run = open_run

    def _plan_runs(self, checks: Sequence[ListedCheck]) -> list[Run]:
        """One run for the scenarios that are wanted whole, and one for each of the others."""
        listing, out = self._listing, Path(self._listing.out)
        if {*checks} == {*listing.checks}:
            return [Run(self._arguments, out, {*checks})]
        listed = group_by(listing.checks, lambda check: check.scenario)
        wanted = group_by(checks, lambda check: check.scenario)
        whole = [s for s in wanted if {*wanted[s]} == {*listed[s]} and not listing.is_partial]
        runs = [Run([*whole, *listing.options], out, {c for s in whole for c in wanted[s]})]
        for scenario in (each for each in wanted if each not in whole):
            only = ",".join(dict.fromkeys(check.id for check in wanted[scenario]))
            runs.append(
                Run([scenario, "--check", only, *listing.options], out, {*wanted[scenario]})
            )
        return runs

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, CheckItem) and item.result and report.when != "teardown":
            report.duration = item.result[1].seconds if report.when == "call" else 0
            if report.skipped and isinstance(report.longrepr, tuple):
                report.longrepr = (item.check.file, item.check.line, report.longrepr[2])
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        own = dict[str, object](getattr(report, "user_properties", ()))
        if "seatrial" not in getattr(report, "keywords", ()) or "verdict" not in own:
            return None
        if report.when == "setup" and report.failed:
            return "error", "E", f"{own['verdict']} [{own['tier']}]"
        if report.when == "call" and not report.skipped:
            letter = "." if report.passed else "F"
            return report.outcome, letter, f"{report.outcome.upper()} [{own['tier']}]"
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        for run in self._runs:
            run.stop()

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for run in self._runs:
            if run.job and (result := run.result).id:
                title = f"seatrial: {result.verdict} at tier {result.tier_label}"
                terminalreporter.section(title, "-", red=result.verdict is Verdict.FAIL)
                if Tier.REHEARSAL in result.tiers:
                    terminalreporter.line(f"REHEARSAL: {TIER_MEANINGS[Tier.REHEARSAL]}.")
                for scenario in result.scenarios.values():
                    for note in scenario.notes:
                        terminalreporter.line(f"{scenario.id}: {note}")
                terminalreporter.line(f"Reports: {run.job.folder}")
