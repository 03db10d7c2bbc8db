"""Expectations and rewritten `assert` statements, and how their values are shown."""
