"""The facade through which a front end, such as the command line or the console, acts.

A front end turns its options into a `Request`, which resolves them against the packs and the
settings, and passes that to a function here. The other commands each have a module in `commands`,
so that a run does not load them. Results are read with `journal`, `history` and `reports`.
"""

from ..machine.environment import is_ci, variables_of
from ..machine.ledger import runs_with_pending_cleanup
from ..machine.machine import TargetSpec, parse_target
from ..machine.run_settings import RunSettings
from ..runner.doctor import Diagnosis
from ..runner.query import QueryFailed, query
from ..runner.retry_inventory import retry_inventory
from ..runner.reuse import kept_runs
from ..runner.run import CompletedRun, new_run_id, run_plan
from ..workers.cancellation import Cancellation
from ..workers.debugger import Debugger
from ..workers.descendants import Descendants
from .commands.readiness import diagnose_request
from .request import Request
from .rerun import with_failed_scenarios
from .reuse import with_kept_choices

__all__ = [
    "Cancellation",
    "CompletedRun",
    "Debugger",
    "Descendants",
    "Diagnosis",
    "QueryFailed",
    "Request",
    "RunSettings",
    "TargetSpec",
    "diagnose_request",
    "is_ci",
    "kept_runs",
    "new_run_id",
    "parse_target",
    "query",
    "retry_inventory",
    "run_plan",
    "runs_with_pending_cleanup",
    "variables_of",
    "with_failed_scenarios",
    "with_kept_choices",
]
