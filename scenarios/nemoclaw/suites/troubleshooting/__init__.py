"""What an operator reaches for when something is wrong."""

from .diagnostics import DIAGNOSTICS
from .docs import DOCS_VALIDATION

SUITES = [DIAGNOSTICS, DOCS_VALIDATION]
