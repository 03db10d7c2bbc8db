"""The release report: automated and manual results of several runs, as one Markdown page."""

from collections.abc import Mapping, Sequence
from typing import Any

from ....engine import RunResult, Setting
from .grouping import join
from .page import release_page
from .plugin_suites import read_suites

__all__ = ["SETTINGS", "release_report"]

SETTINGS = (
    Setting("hosts.release.tester", "Who ran the automated cases, for the release report."),
    Setting("hosts.release.unit", "JUnit files of the plugin's unit tests.", kind="list"),
    Setting("hosts.release.spawned", "JUnit files of its spawned-process tests.", kind="list"),
)


def release_report(runs: Sequence[RunResult], settings: Mapping[str, Any]) -> str:
    unit, spawned = read_suites(
        settings["hosts.release.unit"] or (), settings["hosts.release.spawned"] or ()
    )
    return release_page(join(runs), unit, spawned, settings["hosts.release.tester"] or "")
