"""Faults that the diagnostics and documentation suites must catch."""

from .....engine import Fault

FAULTS: list[Fault] = []
