"""Faults that the lifecycle suites must catch."""

from .....engine import Fault

FAULTS: list[Fault] = []
