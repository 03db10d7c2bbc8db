"""Reports. Each is made from the journal's fold alone, so it can be made again at any time."""

from .files import is_newest, write_context, write_reports, write_scenario_results

__all__ = ["is_newest", "write_context", "write_reports", "write_scenario_results"]
