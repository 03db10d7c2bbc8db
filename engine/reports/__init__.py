"""Reports. Each is made from the journal's fold alone, so it can be made again at any time."""

from .folders import create_run_folder, was_refused, withdraw_reports
from .writer import is_newest, write_context, write_reports, write_scenario_results

__all__ = [
    "create_run_folder",
    "is_newest",
    "was_refused",
    "withdraw_reports",
    "write_context",
    "write_reports",
    "write_scenario_results",
]
