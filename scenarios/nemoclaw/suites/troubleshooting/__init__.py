"""Suites for what a user turns to when something is wrong: diagnostics and documentation."""

from .diagnostics import DIAGNOSTICS
from .docs import DOCS_VALIDATION

SUITES = [DIAGNOSTICS, DOCS_VALIDATION]
