"""Public helpers for packs that read a user's files, search for secrets or write reports."""

from .checklists.scrubbing import without_personal_details
from .errors import suggest
from .files.jsonl import require_version
from .files.text import read_text
from .journal.writer import shorten
from .redaction.escaping import escape_markdown
from .redaction.redactor import Redactor, is_secret_variable
from .redaction.secrets import SHORTEST_SECRET, encoded_forms
from .reports.case_tables import case_tables

__all__ = [
    "SHORTEST_SECRET",
    "Redactor",
    "case_tables",
    "encoded_forms",
    "escape_markdown",
    "is_secret_variable",
    "read_text",
    "require_version",
    "shorten",
    "suggest",
    "without_personal_details",
]
