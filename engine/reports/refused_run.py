"""What `OUT/reports` holds after a run was refused, so that no older PASS stays there."""

import os
from contextlib import suppress
from html import escape
from pathlib import Path

from ..enums import Verdict
from ..files.ownership import REPORTS, is_our_report
from ..journal.reader import has_live_process
from ..journal.writer import shorten
from ..redaction.escaping import fenced, plain
from ..redaction.redactor import Redactor
from .documents import SCHEMA_VERSION
from .folders import REFUSED, reported_run_id, store_reports
from .formats import as_yaml
from .html import short_page
from .junit import refusal_xml
from .summary import HEADING

_NOTICE = "The run was refused, so nothing was tested."


def write_refusal_reports(out: Path, why: str) -> None:
    """Replace an older run's reports, unless it is still running. Never raises an error."""
    reports = out / "reports"
    with suppress(OSError, ValueError):
        ours = {name for name in REPORTS if is_our_report(reports / name)}
        run_id = reported_run_id(out)
        if not ours or (run_id and has_live_process(out / "runs" / run_id)):
            return
        files = _refusal_files(why)
        store_reports(reports, files)
        for name in ours - files.keys():
            (reports / name).unlink(missing_ok=True)


def _refusal_files(why: str) -> dict[str, str]:
    redactor = Redactor()
    redactor.learn_secrets(os.environ)
    why, verdict = shorten(plain(redactor.redact(why))), Verdict.NOT_EXECUTED
    result = {"schema_version": SCHEMA_VERSION, "run_id": None, "verdict": verdict}
    return {
        "result.yaml": as_yaml({**result, "status": REFUSED, "message": why, "scenarios": []}),
        "summary.md": f"{HEADING}\n\n**{verdict}** {_NOTICE}\n\n{fenced(why)}\n",
        "junit.xml": refusal_xml(_NOTICE, why),
        "report.html": short_page(verdict, f"<p>{_NOTICE}</p>\n<pre>{escape(why)}</pre>"),
    }
