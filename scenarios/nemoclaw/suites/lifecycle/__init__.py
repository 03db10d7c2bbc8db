"""A sandbox survives what an operator does to it."""

from .....engine import Suite

SUITES: list[Suite] = []
