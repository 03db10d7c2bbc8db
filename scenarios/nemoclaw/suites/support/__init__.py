"""What an operator reaches for when something is wrong."""

from .....engine import Suite

SUITES: list[Suite] = []
