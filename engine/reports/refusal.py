"""What `OUT/reports` holds after a run that was refused."""

import os
from html import escape

from ..enums import Verdict
from ..journal.writer import shorten
from ..redaction.escaping import fenced, plain
from ..redaction.redactor import Redactor
from .documents import SCHEMA_VERSION
from .formats import as_yaml

STATUS = "refused"
_NOTICE = "The run was refused, so nothing was tested."


def refusal_files(why: str) -> dict[str, str]:
    """By name. No program or viewer can read them as a pass."""
    redactor = Redactor()
    redactor.learn_secrets(os.environ)
    why, verdict = shorten(plain(redactor.redact(why))), Verdict.NOT_EXECUTED.value
    result = {"schema_version": SCHEMA_VERSION, "run_id": None, "verdict": verdict}
    counts = 'tests="1" failures="0" errors="1" skipped="0"'
    return {
        "result.yaml": as_yaml({**result, "status": STATUS, "message": why, "scenarios": []}),
        "summary.md": f"## E2E Layered Plan Summary\n\n**{verdict}** {_NOTICE}\n\n{fenced(why)}\n",
        "junit.xml": (
            f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="seatrial" {counts}>\n'
            f'  <testsuite name="seatrial" {counts}>\n'
            '    <testcase classname="seatrial" name="run.started">\n'
            f'      <error type="{STATUS}" message="{_NOTICE}">{escape(why)}</error>\n'
            "    </testcase>\n  </testsuite>\n</testsuites>\n"
        ),
        "report.html": (
            '<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>seatrial</title>\n'
            f"<h1>{verdict}</h1>\n<p>{_NOTICE}</p>\n<pre>{escape(why)}</pre></html>\n"
        ),
    }
