"""Suites for what a user turns to when something is wrong: diagnostics and documentation."""

from .diagnostics import DIAGNOSTICS, FULL_DIAGNOSTICS
from .docs import DOCS_VALIDATION

SUITES = [DIAGNOSTICS, FULL_DIAGNOSTICS, DOCS_VALIDATION]
