"""Faults that the health suites must catch."""

from .....engine import Fault

FAULTS: list[Fault] = []
