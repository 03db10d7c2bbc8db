"""The text of `nemoclaw NAME status`, which is what a person reads."""

import re

from ....clients.nemoclaw.host.operations import StatusText
from ....engine import Context, FailureClass
from .instance import clients
from .retries import STATUS_PROBE


def expect_status_ready(ctx: Context) -> StatusText:
    """Expect `status` to exit 0 and call the sandbox Ready. The step must declare STATUS_PROBE."""
    status = ctx.retry(STATUS_PROBE, clients(ctx).operations.status, _classify)
    ending = str(status) if status.result.exit_code else "exit 0"
    ctx.expect(ending, "the result of `status`").equals("exit 0")
    ctx.expect(status.fields.get("Phase"), "the phase that `status` shows").equals("Ready")
    ctx.expect(status.result.output, "what `status` shows").lacks_match("(?i)offline")
    return status


def _classify(status: StatusText) -> FailureClass | None:
    outage = re.match("unhealthy|unreachable", status.fields.get("Inference", ""))
    ready = status.fields.get("Phase") == "Ready"
    return FailureClass.TRANSIENT_EXTERNAL if outage and ready else None
