"""Faults that the messaging suites must catch."""

from .....engine import Fault

FAULTS: list[Fault] = []
